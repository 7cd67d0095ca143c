/* Reports for a terminal: a short line for each variation, and then each model's summary. */
#include "report/formats/table.h"

#include <inttypes.h>
#include <string.h>

enum { LINE_WIDTH = 120, SHAPES_WIDTH = 54, DETAIL_INDENT = 6, SUMMARY_INDENT = 17 };

/* Continues a line that is `column` long, and breaks it at spaces. Nothing that is written can
 * steer the terminal. Returns the length of the last line. */
static int write_wrapped(tg_text *text, int column, int indent, const char *words) {
  for (const char *at = words; *at;) {
    int length = 0;
    while ((unsigned char)at[length] > ' ' && at[length] != 0x7F) length++;
    if (at != words && column + 1 + length > LINE_WIDTH) {
      tg_print(text, "\n%*s", indent, "");
      column = indent;
    } else if (at != words) {
      tg_print(text, " ");
      column++;
    }
    tg_write(text, at, length);
    column += length;
    at += length + (at[length] != 0);
  }
  return column;
}

static void write_detail(tg_text *text, const char *label, const char *words) {
  if (!words) return;
  tg_print(text, "%*s%s", DETAIL_INDENT, "", label);
  write_wrapped(text, DETAIL_INDENT + (int)strlen(label), DETAIL_INDENT + 2, words);
  tg_print(text, "\n");
}

/* Shapes that overrun their column have the line to themselves. */
static void write_shapes(tg_text *text, const char *shapes) {
  tg_print(text, "  ");
  int column = write_wrapped(text, 2, 4, shapes);
  bool fits = column <= 2 + SHAPES_WIDTH;
  tg_print(text, "%s%*s", fits ? "" : "\n", 2 + SHAPES_WIDTH - (fits ? column : 0), "");
}

static void write_figures(tg_text *text, tg_accuracy accuracy, const tg_tally *tally) {
  tg_cell pcc = {nullptr, accuracy.pcc, accuracy.is_measured};
  tg_cell atol = {nullptr, accuracy.atol, accuracy.is_measured};
  tg_print(text, "  %-10s  %-8s  %5" PRId64 "\n", tg_cell_text(text->scope, TG_PCC, pcc),
           tg_cell_text(text->scope, TG_ERROR, atol), tally->count);
}

static void write_heading(tg_text *text, const char *op, const char *more) {
  tg_print(text, "%-*s%s  %-10s  %-8s  %5s\n", 2 + SHAPES_WIDTH, op, more, "PCC", "ATOL", "Count");
}

static void write_ttnn_op(tg_text *text, const tg_report *report, const char *op) {
  write_heading(text, op, "");
  TG_EACH(item, report->ttnn_rows) {
    const tg_ttnn_row *row = *item;
    if (strcmp(row->name, op) != 0) continue;
    write_shapes(text, row->brief);
    write_figures(text, row->accuracy, &row->tally);
    write_detail(text, "", row->attributes);
  }
  tg_print(text, "\n");
}

static void write_stablehlo_op(tg_text *text, const tg_report *report, const char *op) {
  static const char format[] = "  %-20s  %-11s";
  write_heading(text, op, tg_format(text->scope, format, "ttnn op", "Status"));
  TG_EACH(item, report->stablehlo_rows) {
    const tg_stablehlo_row *row = *item;
    if (strcmp(row->name, op) != 0) continue;
    write_shapes(text, row->brief);
    tg_print(text, format, row->ttnn_ops ? row->ttnn_ops : "",
             tg_status_text(row->outcome.reached));
    write_figures(text, row->outcome.accuracy, &row->tally);
    const char *from = row->torch_name, *attributes = row->attributes;
    write_detail(text, "",
                 from && attributes ? tg_format(text->scope, "%s; %s", from, attributes)
                 : from             ? from
                                    : attributes);
    write_detail(text, "on a card: ", row->card_limit);
    write_detail(text, "problem: ", row->outcome.problem);
    if (report->models.count > 1) write_detail(text, "in: ", row->tally.models);
  }
  tg_print(text, "\n");
}

void tg_write_text(tg_text *text, const tg_report *report, const tg_table *tables) {
  tg_strings names = tg_op_names(text->scope, &tables[TG_TTNN_TABLE]);
  TG_EACH(name, names) write_ttnn_op(text, report, *name);
  names = tg_op_names(text->scope, &tables[TG_STABLEHLO_TABLE]);
  TG_EACH(name, names) write_stablehlo_op(text, report, *name);
  const tg_table *models = &tables[TG_MODEL_TABLE];
  TG_EACH(row, models->rows) {
    if (row != models->rows.items) tg_print(text, "\n");
    for (int c = 0; c < models->column_count; c++) {
      const char *value = tg_cell_text(text->scope, models->columns[c].kind, (*row)[c]);
      if (!*value) continue;
      tg_print(text, "%-*s", SUMMARY_INDENT, models->columns[c].title);
      write_wrapped(text, SUMMARY_INDENT, SUMMARY_INDENT, value);
      tg_print(text, "\n");
    }
  }
}
