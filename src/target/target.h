/* Tenstorrent cards, as a model built from public documents: docs/targets.md says what it covers.
 *
 * tg_place_on_card gives a TTNN module the card's types and layouts. That is the program to print
 * and to weigh. tg_model_card then rewrites it as ops that the scheduler runs with the card's
 * numbers. Both keep the entry's signature and the ops' locations. */
#pragma once

#include "ir/graph.h"

/* ---- Targets ---- */

/* A value for the ops of one module of the user's model, or for all if `module` is NULL. */
typedef struct tg_choice {
  const char *module;
  int value;
} tg_choice;

typedef TG_LIST(tg_choice) tg_choices;

typedef enum tg_weight_format {
  TG_WEIGHTS_AS_GIVEN,
  TG_WEIGHTS_BF16,
  TG_WEIGHTS_BFLOAT8_B,
  TG_WEIGHTS_BFLOAT4_B
} tg_weight_format;

typedef struct tg_target {
  const char *name;
  int64_t dram_bytes, row_alignment;
  bool collapses; /* tiles span the leading dimensions, as in old reports and on no card */
  bool never_guesses_weights; /* even with no frozen argument; see tg_place_on_card */
  tg_choices weight_formats, passes, sums_in_f32;
} tg_target;

/* NULL for "cpu". Raises TG_BAD_ARGUMENT for any other name that is no card's. */
tg_target *tg_new_target(tg_scope *scope, const char *name);
/* Applies "tiling", "dtype", "fidelity" or "accumulate". `target` may be NULL, which takes none. */
void tg_apply_setting(tg_scope *scope, tg_target *target, const char *name, const char *value);
/* The last choice whose module is part of the op's name, or else the last general one. */
int tg_choice_for(tg_choices choices, const tg_op *op);

/* ---- Layouts ---- */

/* All zeros is row-major in the host's memory. */
typedef struct tg_layout {
  bool on_device, is_tiled;
  int8_t magnitude_bits; /* 7 for bfloat8_b, 3 for bfloat4_b; 0 when elements are as typed */
} tg_layout;

/* What the card narrows a type to. Types that it cannot hold stay as they are. */
tg_dtype tg_card_dtype(tg_dtype dtype);
int64_t tg_logical_bytes(const tg_type *type, tg_layout layout);

int64_t tg_allocated_bytes(const tg_target *target, const tg_type *type, tg_layout layout);
/* "mapping_from: (d0), mapping_to: (0, d0), memory_config: (1, 2, 'tile<32x32, f32>', 'dram')" */
const char *tg_layout_text(tg_scope *scope, const tg_target *target, const tg_type *type,
                           tg_layout layout);
/* "#ttnn.ttnn_layout<...>", which uses the aliases #dram and #system_memory. */
const char *tg_layout_encoding(tg_scope *scope, const tg_target *target, const tg_type *type,
                               tg_layout layout);

/* ---- Programs ---- */

typedef struct tg_residence {
  tg_layout layout;
  bool is_weight; /* it is the same in every run, and is prepared before the first */
} tg_residence;

/* Arguments, results and the values of host ops are on the host, in their own types. ttnn.to_layout
 * moves tensors between there and the card. */
typedef struct tg_card_program {
  const tg_target *target;
  const tg_module *module;
  const tg_residence *residences; /* by value id */
} tg_card_program;

static inline tg_layout tg_layout_of(const tg_card_program *program, const tg_value *value) {
  return program->residences[value->id].layout;
}

/* Weights are the constants and frozen arguments. With no frozen argument, they are also the
 * arguments that only serve as weights do: a product's matrix, a kernel or a table. */
tg_card_program tg_place_on_card(tg_scope *scope, const tg_target *target, const tg_module *module);

/* By id, for the first result of each op of a lowered module and for its arguments: whether the
 * value must be exact for a loop to end as it would on the CPU. */
const bool *tg_find_loop_ends(tg_scope *scope, const tg_module *module);

tg_module *tg_model_card(tg_scope *scope, const tg_card_program *program);

/* What an op of a lowered module, not yet placed, loses or cannot do on a card. NULL if nothing. */
const char *tg_card_limit(tg_scope *scope, const tg_op *op);

/* DRAM in use when ops run one at a time. Weights are there throughout, and L1 is not modelled. */
typedef struct tg_card_memory {
  int64_t *live_bytes; /* during each op of the entry's body */
  int64_t peak_bytes, weight_bytes;
  const tg_value *worst_padded; /* the tensor that padding adds most bytes to; may be NULL */
} tg_card_memory;

tg_card_memory tg_weigh_on_card(tg_scope *scope, const tg_card_program *program);
