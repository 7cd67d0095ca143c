#include "report/formats/table.h"

#include <ctype.h>
#include <string.h>

/* Escapes only what could take effect, so that the source stays readable. */
static bool is_markup(const char *start, const char *at) {
  switch (*at) {
  case '<': return isalpha((unsigned char)at[1]) || (at[1] && strchr("/!?", at[1]));
  case '(': return at > start && at[-1] == ']';
  case '*': return at == start || at[-1] != ' ' || at[1] != ' ';
  case '_': return at == start || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
  default: return strchr("\\`|&~$", *at) != nullptr;
  }
}

static void write_escaped(tg_text *text, const char *words) {
  for (const char *at = words; *at; at++)
    if ((unsigned char)*at < ' ')
      tg_print(text, *at == '\n' ? "<br>" : " ");
    else
      tg_print(text, is_markup(words, at) ? "\\%c" : "%c", *at);
}

static void write_cell(tg_text *text, const tg_table *table, const tg_cell *row, int c) {
  tg_print(text, " ");
  write_escaped(text, tg_cell_text(text->scope, table->columns[c].kind, row[c]));
  tg_print(text, " |");
}

/* A StableHLO op's rows are numbered in place of its name. */
static void write_rows_of(tg_text *text, const tg_table *table, const char *op, bool numbered) {
  int count = 0;
  TG_EACH(row, table->rows) {
    if (strcmp((*row)->words, op) != 0) continue;
    if (!count) {
      tg_print(text, "\n|");
      for (int c = 0; c < table->column_count; c++)
        tg_print(text, " %s |", numbered && !c ? "" : table->columns[c].title);
      tg_print(text, "\n|");
      for (int c = 0; c < table->column_count; c++) tg_print(text, "---|");
      tg_print(text, "\n");
    }
    tg_print(text, numbered ? "| %d |" : "|", count++);
    for (int c = numbered; c < table->column_count; c++) write_cell(text, table, *row, c);
    tg_print(text, "\n");
  }
}

void tg_write_markdown_page(tg_text *text, const tg_table *tables, const char *op) {
  tg_print(text, "# %s\n", op);
  write_rows_of(text, &tables[TG_STABLEHLO_TABLE], op, true);
  write_rows_of(text, &tables[TG_TTNN_TABLE], op, false);
}

tg_strings tg_page_names(tg_scope *scope, const tg_table *tables) {
  tg_table both = {};
  for (int t = TG_STABLEHLO_TABLE; t <= TG_TTNN_TABLE; t++)
    TG_EACH(row, tables[t].rows) TG_PUSH(scope, both.rows, *row);
  return tg_op_names(scope, &both);
}

static void write_models(tg_text *text, const tg_table *models) {
  tg_print(text, "# Report\n");
  TG_EACH(row, models->rows) {
    tg_print(text, "\n");
    for (int c = 0; c < models->column_count; c++) {
      if (!(*row)[c].words && !(*row)[c].has_number) continue;
      tg_print(text, "| %s |", models->columns[c].title);
      write_cell(text, models, *row, c);
      tg_print(text, c ? "\n" : "\n|---|---|\n");
    }
  }
}

void tg_write_markdown_index(tg_text *text, const tg_table *tables) {
  tg_strings names = tg_page_names(text->scope, tables);
  write_models(text, &tables[TG_MODEL_TABLE]);
  tg_print(text, "\n");
  TG_EACH(name, names) tg_print(text, "- [%s](%s.md)\n", *name, *name);
}

void tg_write_markdown(tg_text *text, const tg_table *tables) {
  tg_strings names = tg_page_names(text->scope, tables);
  write_models(text, &tables[TG_MODEL_TABLE]);
  TG_EACH(name, names) {
    tg_print(text, "\n");
    tg_write_markdown_page(text, tables, *name);
  }
}
