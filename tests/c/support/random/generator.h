/* What the parts of the generator share. */
#pragma once

#include "simplify/emit.h"
#include "support/random/program.h"

typedef struct generator {
  tg_builder builder;
  uint64_t state;
  test_program program;
  tg_values pool;    /* the values in reach, oldest first */
  tg_value *counter; /* of the innermost loop, or NULL */
  tg_dtype usual_dtype;
  int64_t most_elements;
  int depth; /* of loops and branches */
  bool portable, whole_numbers, has_extremes;
} generator;

/* Both ends are included. */
int64_t between(generator *g, int64_t low, int64_t high);
static inline bool one_in(generator *g, int64_t n) { return between(g, 1, n) == 1; }
#define ANY_OF(g, ...) any_of(g, TG_INTS(__VA_ARGS__))
static inline int64_t any_of(generator *g, tg_ints choices) {
  return choices.at[between(g, 0, choices.count - 1)];
}

/* A list of sizes or of dimensions. */
typedef struct dim_list {
  int64_t at[TG_MAX_RANK];
  int count;
} dim_list;

#define INTS(list) ((tg_ints){(list).at, (list).count})
static inline void append(dim_list *list, int64_t item) { list->at[list->count++] = item; }
void insert(dim_list *list, int64_t position, int64_t item);
dim_list dims_of(const tg_value *value);
/* 0 to count - 1, in order half of the time. */
dim_list any_order(generator *g, int count);
/* A size that multiplies `elements` without passing the limit. */
int64_t any_size(generator *g, int64_t elements);
tg_dtype any_dtype(generator *g);

const tg_type *type_of(generator *g, tg_dtype dtype, tg_ints dims);
/* A value of this type: from the pool, adapted from one there, or new. */
tg_value *value_of(generator *g, const tg_type *type);
static inline tg_value *shaped_like(generator *g, const tg_value *x, tg_ints dims) {
  return value_of(g, type_of(g, x->type->dtype, dims));
}
/* Integers that mostly lie from 0 to `most`. */
tg_value *indices_of(generator *g, tg_dtype dtype, tg_ints dims, int64_t most);
/* A recent value of the pool, as a rule. */
tg_value *any_value(generator *g);
void add_random_ops(generator *g, int64_t count);

/* Each makes a value from `x`, or returns NULL if it does not apply. */
typedef tg_value *op_maker(generator *g, tg_value *x);

/* elementwise.c */
op_maker make_unary, make_binary, make_compare, make_select, make_clamp, make_convert;
/* movement.c */
op_maker make_broadcast, make_reshape, make_transpose, make_reverse, make_slice, make_pad,
    make_concatenate, make_dynamic_slice, make_dynamic_update_slice, make_gather, make_scatter;
/* reductions.c */
op_maker make_reduce, make_normalisation, make_layer, make_argmax, make_sort;
/* products.c */
op_maker make_window, make_scan, make_dot, make_convolution;
/* control.c */
op_maker make_loop, make_branch;

/* An op that commutes and associates on this type. */
tg_opcode any_combiner(generator *g, tg_dtype dtype);
/* Gives `op` a region that applies `code`, or that returns its second argument for TG_OP_COUNT. */
void add_combiner(tg_builder *b, tg_op *op, tg_opcode code, tg_dtype dtype);
/* A reduce or a reduce_window that applies `code`, with no attributes yet. */
tg_value *emit_fold(generator *g, tg_opcode kind, tg_opcode code, tg_value *x, dim_list dims);
