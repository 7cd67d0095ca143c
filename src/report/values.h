/* A model's intermediate values, each held only until its last use. */
#pragma once

#include "ir/graph.h"

/* A value twice over. The two are one block while they are equal. */
typedef struct tg_held {
  void *reference, *ours;
  size_t bytes;
  int uses_left;
  bool is_owned;
} tg_held;

/* By id. Releasing `scope` frees whatever they still own. */
tg_held *tg_new_held_values(tg_scope *scope, const tg_module *module);

/* Keeps copies. `ours` may be `reference`. */
void tg_hold(tg_scope *scope, tg_held *held, const tg_type *type, const void *reference,
             const void *ours);
void tg_use_held(tg_held *held);
