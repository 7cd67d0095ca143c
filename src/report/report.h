/* What a report records. survey.h fills it in, and formats/ prints it. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "report/accuracy.h"

/* How far an op got. The numbers are those of Tenstorrent's tables. */
typedef enum tg_progress {
  TG_REACHED_STABLEHLO = 4,
  TG_REACHED_LOWERED,
  TG_REACHED_EXECUTED,
  TG_REACHED_MATCH
} tg_progress;

/* What became of one op, or the worst of many. */
typedef struct tg_outcome {
  tg_progress reached;
  const char *problem; /* why it got no further; NULL if nothing went wrong */
  tg_accuracy accuracy;
} tg_outcome;

/* How often a row's op occurs, and where. */
typedef struct tg_tally {
  int64_t count;
  const char *models;
  int latest_model; /* counting from 1 */
} tg_tally;

/* In all of these, a string with nothing to say is NULL. */

typedef struct tg_stablehlo_row {
  const char *name, *inputs, *types, *ttnn_ops, *torch_name, *card_limit;
  const char *brief, *attributes; /* its inputs and types again, for a terminal */
  tg_outcome outcome;
  tg_tally tally;
} tg_stablehlo_row;

/* Its accuracy is that of the StableHLO op that it is part of. */
typedef struct tg_ttnn_row {
  const char *name, *input_shapes, *input_layouts, *attributes, *output_shapes, *output_layouts;
  const char *brief;                  /* its shapes and layouts again, for a terminal */
  double logical_bytes, padded_bytes; /* of its outputs; padded_bytes is 0 off a card */
  tg_accuracy accuracy;
  tg_tally tally;
} tg_ttnn_row;

/* One op of a model, in order. */
typedef struct tg_model_step {
  const tg_stablehlo_row *row;
  const char *module, *source;
  tg_outcome own;          /* on the reference's operands */
  tg_accuracy accumulated; /* on operands that Tegula has computed all the way */
  const char *problem;     /* with either */
  double live_bytes;       /* 0 if later passes merged it into another op */
} tg_model_step;

typedef struct tg_model {
  const char *name, *target, *values;
  TG_LIST(tg_model_step) steps;
  int first_bad; /* the first step with a problem, or -1 */
  int host_ops;
  tg_outcome whole; /* the model compiled as one, at its worst output */
  double peak_bytes, dram_bytes;
  const char *worst_padding;
} tg_model;

typedef struct tg_report {
  tg_scope scope; /* holds it all; its parent is where errors go */
  TG_LIST(tg_model) models;
  TG_LIST(tg_stablehlo_row *) stablehlo_rows;
  TG_LIST(tg_ttnn_row *) ttnn_rows;
  tg_map strings, rows_by_key;
} tg_report;

/* A copy that lasts as long as the report. Equal strings share one. */
const char *tg_report_keep(tg_report *report, const char *text);

/* These find the row that reads the same, or add one, and count one more use by the latest model.
 * `detail` tells apart ops that the row's own words do not. */
tg_stablehlo_row *tg_count_stablehlo_row(tg_report *report, tg_stablehlo_row row,
                                         const char *detail);
tg_ttnn_row *tg_count_ttnn_row(tg_report *report, tg_ttnn_row row);

/* Keeps the worse of the two in `outcome`. */
void tg_merge_outcome(tg_outcome *outcome, tg_outcome other);
