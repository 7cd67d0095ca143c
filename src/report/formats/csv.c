#include "report/formats/table.h"

#include <string.h>

/* A leading quote keeps a spreadsheet from running a name as a formula. */
static void write_words(tg_text *text, const char *words) {
  tg_print(text, *words && strchr("=+-@\t\r", *words) ? "\"'" : "\"");
  for (const char *at = words; *at; at++) {
    if (*at == '"') tg_write(text, at, 1);
    tg_write(text, at, 1);
  }
  tg_print(text, "\"");
}

void tg_write_csv(tg_text *text, const tg_table *table) {
  for (int c = 0; c < table->column_count; c++)
    tg_print(text, "%s%s", c ? "," : "", table->columns[c].title);
  TG_EACH(row, table->rows)
    for (int c = 0; c < table->column_count; c++) {
      tg_print(text, c ? "," : "\n");
      if ((*row)[c].words) write_words(text, (*row)[c].words);
      if ((*row)[c].has_number) tg_print(text, "%.17g", (*row)[c].number);
    }
  tg_print(text, "\n");
}
