/* A report as plain tables, which every format prints in its own way. */
#pragma once

#include "report/report.h"

typedef enum tg_column_kind { TG_WORDS, TG_COUNT, TG_BYTES, TG_PCC, TG_ERROR } tg_column_kind;

typedef struct tg_column {
  const char *title, *key;
  tg_column_kind kind;
} tg_column;

typedef struct tg_cell {
  const char *words; /* may hold several lines */
  double number;
  bool has_number;
} tg_cell;

typedef struct tg_table {
  const char *key;
  const tg_column *columns;
  int column_count;
  TG_LIST(tg_cell *) rows;
} tg_table;

/* In the two tables of ops, the first column has the op's name. */
enum { TG_MODEL_TABLE, TG_STABLEHLO_TABLE, TG_TTNN_TABLE, TG_STEP_TABLE, TG_TABLE_COUNT };

const tg_table *tg_tabulate(tg_scope *scope, const tg_report *report);

/* As people read it: rounded, and with units. Empty for an empty cell. */
const char *tg_cell_text(tg_scope *scope, tg_column_kind kind, tg_cell cell);

/* "7 matches" */
const char *tg_status_text(tg_progress reached);

typedef TG_LIST(const char *) tg_strings;

/* The different names in a table of ops, sorted. */
tg_strings tg_op_names(tg_scope *scope, const tg_table *table);

typedef void tg_writer(tg_text *text, const tg_table *tables);
tg_writer tg_write_markdown, tg_write_tables_as_json, tg_write_html;

void tg_write_text(tg_text *text, const tg_report *report, const tg_table *tables);
void tg_write_csv(tg_text *text, const tg_table *table);

/* Markdown as separate pages: one that links to the rest, and one for each op. */
void tg_write_markdown_index(tg_text *text, const tg_table *tables);
void tg_write_markdown_page(tg_text *text, const tg_table *tables, const char *op);
/* The ops that have a page. */
tg_strings tg_page_names(tg_scope *scope, const tg_table *tables);
