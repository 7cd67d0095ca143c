/* Reports for a terminal: each op's variations, and then each model's summary. */
#include "report/formats/table.h"

#include <string.h>

enum { WIDEST_PADDED = 64 };

/* On one line, and with nothing that could steer the terminal. */
static const char *plain(tg_scope *scope, const tg_table *table, const tg_cell *row, int c) {
  const char *words = tg_cell_text(scope, table->columns[c].kind, row[c]);
  char *copy = tg_copy_string(scope, words, strlen(words));
  for (char *at = copy; *at; at++)
    if ((unsigned char)*at < ' ' || *at == 0x7F) *at = ' ';
  return copy;
}

/* A column's width among the rows of `op`, or 0 if it is empty or adds nothing there. */
static int width_of(tg_scope *scope, const tg_table *table, const char *op, int c, int models) {
  int64_t width = 0;
  if (!strcmp(table->columns[c].key, "models") && models < 2) return 0;
  TG_EACH(row, table->rows)
    if (!strcmp((*row)->words, op))
      width = tg_max(width, (int64_t)strlen(plain(scope, table, *row, c)));
  if (!width) return 0;
  return (int)tg_max(tg_min(width, WIDEST_PADDED), (int64_t)strlen(table->columns[c].title));
}

/* A NULL row gives the titles. The variation goes last, since it has no bound on its length. */
static void write_row(tg_text *text, const tg_table *table, const tg_cell *row, const int *widths) {
  for (int i = 2; i <= table->column_count; i++) {
    int c = i < table->column_count ? i : 1;
    if (!widths[c] && c != 1) continue;
    tg_print(text, "  %-*s", c == 1 ? 0 : widths[c],
             row ? plain(text->scope, table, row, c) : table->columns[c].title);
  }
  tg_print(text, "\n");
}

static void write_op(tg_text *text, const tg_table *table, const char *op, int models) {
  int *widths = TG_NEW_ARRAY(text->scope, int, table->column_count);
  for (int c = 1; c < table->column_count; c++)
    widths[c] = width_of(text->scope, table, op, c, models);
  tg_print(text, "%s\n", op);
  write_row(text, table, NULL, widths);
  TG_EACH(row, table->rows)
    if (!strcmp((*row)->words, op)) write_row(text, table, *row, widths);
  tg_print(text, "\n");
}

void tg_write_text(tg_text *text, const tg_table *tables) {
  const tg_table *models = &tables[TG_MODEL_TABLE];
  for (int t = TG_TTNN_TABLE; t >= TG_STABLEHLO_TABLE; t--) {
    tg_strings names = tg_op_names(text->scope, &tables[t]);
    TG_EACH(name, names) write_op(text, &tables[t], *name, models->rows.count);
  }
  TG_EACH(row, models->rows) {
    if (row != models->rows.items) tg_print(text, "\n");
    for (int c = 0; c < models->column_count; c++) {
      const char *value = plain(text->scope, models, *row, c);
      if (*value) tg_print(text, "%-16s %s\n", models->columns[c].title, value);
    }
  }
}
