#include "report/formats/table.h"

#include "report/notation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static tg_cell words(const char *text) { return (tg_cell){.words = text}; }
static tg_cell number_if(bool known, double x) {
  return (tg_cell){.number = x, .has_number = known};
}
static tg_cell number(double x) { return number_if(true, x); }
static tg_cell pcc(tg_accuracy a) { return number_if(a.is_measured, a.pcc); }
static tg_cell atol_of(tg_accuracy a) { return number_if(a.is_measured, a.atol); }
static tg_cell relative(tg_accuracy a) { return number_if(a.is_measured, a.relative); }

const char *tg_status_text(tg_progress reached) {
  static const char *const names[] = {"4 StableHLO", "5 lowered", "6 executed", "7 matches"};
  return names[reached - TG_REACHED_STABLEHLO];
}

static tg_cell status(tg_progress reached) { return words(tg_status_text(reached)); }

/* A column with its cell in one row, so that the two are written side by side. */
typedef struct field {
  tg_column column;
  tg_cell cell;
} field;

static void add_row(tg_scope *scope, tg_table *table, const field *fields, int count) {
  tg_cell *row = TG_NEW_ARRAY(scope, tg_cell, count);
  for (int c = 0; c < count; c++) row[c] = fields[c].cell;
  TG_PUSH(scope, table->rows, row);
  if (table->columns) return;
  tg_column *columns = TG_NEW_ARRAY(scope, tg_column, count);
  for (int c = 0; c < count; c++) columns[c] = fields[c].column;
  table->columns = columns;
  table->column_count = count;
}

static const char *first_bad_text(tg_scope *scope, const tg_model *model) {
  if (model->first_bad < 0) return nullptr;
  const tg_model_step *step = &model->steps.items[model->first_bad];
  tg_text text = {.scope = scope};
  tg_print(&text, "op %d, %s", model->first_bad, step->row->name);
  if (step->row->torch_name) tg_print(&text, " (%s)", step->row->torch_name);
  if (step->module) tg_print(&text, " in %s", step->module);
  if (step->source) tg_print(&text, " at %s", step->source);
  tg_print(&text, ": %s", step->problem);
  return text.data;
}

static void add_model(tg_scope *scope, tg_table *table, const tg_model *model) {
  int matching = 0;
  TG_EACH(step, model->steps) matching += step->own.reached == TG_REACHED_MATCH;
  const char *fits = model->peak_bytes <= model->dram_bytes ? "yes" : "no";
  const field fields[] = {
      {{"Model", "name", TG_WORDS}, words(model->name)},
      {{"Target", "target", TG_WORDS}, words(model->target)},
      {{"Values", "values", TG_WORDS}, words(model->values)},
      {{"Ops", "ops", TG_COUNT}, number(model->steps.count)},
      {{"Matching ops", "matching_ops", TG_COUNT}, number_if(model->values, matching)},
      {{"Host ops", "host_ops", TG_COUNT}, number(model->host_ops)},
      {{"End-to-end PCC", "pcc", TG_PCC}, pcc(model->whole.accuracy)},
      {{"End-to-end ATOL", "atol", TG_ERROR}, atol_of(model->whole.accuracy)},
      {{"Peak memory", "peak_bytes", TG_BYTES}, number(model->peak_bytes)},
      {{"DRAM", "dram_bytes", TG_BYTES}, number_if(model->dram_bytes > 0, model->dram_bytes)},
      {{"Fits", "fits", TG_WORDS}, words(model->dram_bytes > 0 ? fits : nullptr)},
      {{"Worst padding", "worst_padding", TG_WORDS}, words(model->worst_padding)},
      {{"Problem", "problem", TG_WORDS}, words(model->whole.problem)},
      {{"First bad op", "first_bad_op", TG_WORDS}, words(first_bad_text(scope, model))},
  };
  add_row(scope, table, fields, TG_COUNT_OF(fields));
}

static void add_stablehlo_row(tg_scope *scope, tg_table *table, const tg_stablehlo_row *row) {
  const field fields[] = {
      {{"Op", "op", TG_WORDS}, words(row->name)},
      {{"STABLE HLO Input Variations", "inputs", TG_WORDS}, words(row->inputs)},
      {{"ttnn op", "ttnn_ops", TG_WORDS}, words(row->ttnn_ops)},
      {{"Torch Name", "torch_name", TG_WORDS}, words(row->torch_name)},
      {{"Status", "status", TG_WORDS}, status(row->outcome.reached)},
      {{"PCC", "pcc", TG_PCC}, pcc(row->outcome.accuracy)},
      {{"ATOL", "atol", TG_ERROR}, atol_of(row->outcome.accuracy)},
      {{"Types", "types", TG_WORDS}, words(row->types)},
      {{"Count", "count", TG_COUNT}, number((double)row->tally.count)},
      {{"Limit on a card", "card_limit", TG_WORDS}, words(row->card_limit)},
      {{"Problem", "problem", TG_WORDS}, words(row->outcome.problem)},
      {{"Models", "models", TG_WORDS}, words(row->tally.models)},
  };
  add_row(scope, table, fields, TG_COUNT_OF(fields));
}

static void add_ttnn_row(tg_scope *scope, tg_table *table, const tg_ttnn_row *row) {
  const field fields[] = {
      {{"Name", "op", TG_WORDS}, words(row->name)},
      {{"Input Shapes", "input_shapes", TG_WORDS}, words(row->input_shapes)},
      {{"Input Layouts", "input_layouts", TG_WORDS}, words(row->input_layouts)},
      {{"Attributes", "attributes", TG_WORDS}, words(row->attributes)},
      {{"Output Shapes", "output_shapes", TG_WORDS}, words(row->output_shapes)},
      {{"Output Layouts", "output_layouts", TG_WORDS}, words(row->output_layouts)},
      {{"PCC", "pcc", TG_PCC}, pcc(row->accuracy)},
      {{"ATOL", "atol", TG_ERROR}, atol_of(row->accuracy)},
      {{"Output bytes", "logical_bytes", TG_BYTES}, number(row->logical_bytes)},
      {{"Padded bytes", "padded_bytes", TG_BYTES},
       number_if(row->padded_bytes > 0, row->padded_bytes)},
      {{"Count", "count", TG_COUNT}, number((double)row->tally.count)},
      {{"Models", "models", TG_WORDS}, words(row->tally.models)},
  };
  add_row(scope, table, fields, TG_COUNT_OF(fields));
}

static void add_step(tg_scope *scope, tg_table *table, const tg_model *model, int index) {
  const tg_model_step *step = &model->steps.items[index];
  const field fields[] = {
      {{"Model", "model", TG_WORDS}, words(model->name)},
      {{"Index", "index", TG_COUNT}, number(index)},
      {{"Op", "op", TG_WORDS}, words(step->row->name)},
      {{"Torch Name", "torch_name", TG_WORDS}, words(step->row->torch_name)},
      {{"Module", "module", TG_WORDS}, words(step->module)},
      {{"Status", "status", TG_WORDS}, status(step->own.reached)},
      {{"PCC", "pcc", TG_PCC}, pcc(step->own.accuracy)},
      {{"ATOL", "atol", TG_ERROR}, atol_of(step->own.accuracy)},
      {{"Relative error", "relative_error", TG_ERROR}, relative(step->own.accuracy)},
      {{"PCC so far", "accumulated_pcc", TG_PCC}, pcc(step->accumulated)},
      {{"ATOL so far", "accumulated_atol", TG_ERROR}, atol_of(step->accumulated)},
      {{"Error so far", "accumulated_relative_error", TG_ERROR}, relative(step->accumulated)},
      {{"Live memory", "live_bytes", TG_BYTES}, number_if(step->live_bytes > 0, step->live_bytes)},
      {{"Types", "types", TG_WORDS}, words(step->row->types)},
      {{"Source", "source", TG_WORDS}, words(step->source)},
      {{"Problem", "problem", TG_WORDS}, words(step->problem)},
  };
  add_row(scope, table, fields, TG_COUNT_OF(fields));
}

const tg_table *tg_tabulate(tg_scope *scope, const tg_report *report) {
  static const tg_table empty[TG_TABLE_COUNT] = {
      {.key = "models"}, {.key = "stablehlo"}, {.key = "ttnn"}, {.key = "steps"}};
  tg_table *tables = tg_duplicate(scope, empty, 1, sizeof empty);
  TG_EACH(row, report->stablehlo_rows) add_stablehlo_row(scope, &tables[TG_STABLEHLO_TABLE], *row);
  TG_EACH(row, report->ttnn_rows) add_ttnn_row(scope, &tables[TG_TTNN_TABLE], *row);
  TG_EACH(model, report->models) {
    add_model(scope, &tables[TG_MODEL_TABLE], model);
    for (int i = 0; i < model->steps.count; i++) add_step(scope, &tables[TG_STEP_TABLE], model, i);
  }
  return tables;
}

const char *tg_cell_text(tg_scope *scope, tg_column_kind kind, tg_cell cell) {
  if (!cell.has_number) return cell.words ? cell.words : "";
  if (isnan(cell.number)) return "nan";
  if (kind == TG_BYTES) return tg_bytes_text(scope, cell.number);
  return tg_format(scope, "%.*g", kind == TG_ERROR ? 3 : kind == TG_PCC ? 8 : 17, cell.number);
}

static int by_spelling(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

tg_strings tg_op_names(tg_scope *scope, const tg_table *table) {
  tg_strings names = {};
  tg_map seen = {};
  TG_EACH(row, table->rows) {
    void **slot = tg_map_slot(scope, &seen, (*row)->words, strlen((*row)->words));
    if (!*slot) TG_PUSH(scope, names, (*row)->words);
    *slot = *row;
  }
  if (names.count) qsort(names.items, names.count, sizeof *names.items, by_spelling);
  return names;
}
