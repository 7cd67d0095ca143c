#include "report/report.h"

#include <string.h>

const char *tg_report_keep(tg_report *report, const char *text) {
  if (!text || !*text) return nullptr;
  void **kept = tg_map_slot(&report->scope, &report->strings, text, strlen(text));
  if (!*kept) *kept = tg_copy_string(&report->scope, text, strlen(text));
  return *kept;
}

/* The slot of the row with these strings. They are replaced with lasting copies. */
static void **slot_of(tg_report *report, const char **const *strings, size_t count) {
  uint64_t key[10] = {count};
  for (size_t i = 0; i < count; i++) {
    *strings[i] = tg_report_keep(report, *strings[i]);
    key[i + 1] = (uintptr_t)*strings[i];
  }
  return tg_map_slot(&report->scope, &report->rows_by_key, key, sizeof key);
}

static void count_use(tg_report *report, tg_tally *tally) {
  const char *name = report->models.items[report->models.count - 1].name;
  tally->count++;
  if (tally->latest_model == report->models.count) return;
  tally->latest_model = report->models.count;
  tally->models = tally->models ? tg_format(&report->scope, "%s\n%s", tally->models, name) : name;
}

tg_stablehlo_row *tg_count_stablehlo_row(tg_report *report, tg_stablehlo_row row,
                                         const char *detail) {
  const char **strings[] = {&row.name,     &row.inputs,     &row.types,
                            &row.ttnn_ops, &row.torch_name, &row.card_limit,
                            &row.brief,    &row.attributes, &detail};
  void **slot = slot_of(report, strings, TG_COUNT_OF(strings));
  if (!*slot) {
    *slot = tg_duplicate(&report->scope, &row, 1, sizeof row);
    TG_PUSH(&report->scope, report->stablehlo_rows, *slot);
  }
  count_use(report, &((tg_stablehlo_row *)*slot)->tally);
  return *slot;
}

tg_ttnn_row *tg_count_ttnn_row(tg_report *report, tg_ttnn_row row) {
  const char **strings[] = {&row.name,       &row.input_shapes,  &row.input_layouts,
                            &row.attributes, &row.output_shapes, &row.output_layouts,
                            &row.brief};
  void **slot = slot_of(report, strings, TG_COUNT_OF(strings));
  if (!*slot) {
    *slot = tg_duplicate(&report->scope, &row, 1, sizeof row);
    TG_PUSH(&report->scope, report->ttnn_rows, *slot);
  }
  count_use(report, &((tg_ttnn_row *)*slot)->tally);
  return *slot;
}

void tg_merge_outcome(tg_outcome *outcome, tg_outcome other) {
  tg_accuracy accuracy = tg_worse(outcome->accuracy, other.accuracy);
  bool is_worse = other.problem ? !outcome->problem || other.reached < outcome->reached
                                : !outcome->problem && other.reached > outcome->reached;
  if (is_worse) *outcome = other;
  outcome->accuracy = accuracy;
}
