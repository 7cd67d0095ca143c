/* Steps: what the scheduler makes and the runtime runs. They are plain, immutable data. */
#pragma once

#include "base/list.h"
#include "plan/buffer.h"

/* X(ID, name). plan/<name>.h holds the kind's `detail`, plan/<name>.c defines tg_print_<name>, and
 * the runtime defines tg_run_<name>. */
#define TG_STEP_KINDS(X)      \
  X(NEST, nest)               \
  X(COPY, copy)               \
  X(WINDOW, window)           \
  X(PACK, pack)               \
  X(MATMUL, matmul)           \
  X(ATTENTION, attention)     \
  X(FILTER, filter)           \
  X(CONVOLUTION, convolution) \
  X(POOLING, pooling)         \
  X(SCAN, scan)               \
  X(ARGMAX, argmax)           \
  X(SORT, sort)               \
  X(SCATTER, scatter)         \
  X(FFT, fft)                 \
  X(TRIANGULAR, triangular)   \
  X(CARD, card)               \
  X(LOOP, loop)               \
  X(SCALAR_LOOP, scalar_loop) \
  X(BRANCH, branch)           \
  X(HOST, host)

#define TG_STEP_KIND(id, name) TG_STEP_##id,
typedef enum tg_step_kind { TG_STEP_KINDS(TG_STEP_KIND) TG_STEP_KIND_COUNT } tg_step_kind;
#undef TG_STEP_KIND

typedef TG_LIST(tg_buffer *) tg_buffers;

typedef struct tg_step {
  tg_step_kind kind;
  int id; /* set by placement: its place in the plan's all_steps */
  void *detail;
  const tg_location *location;
  const char *source_op;
  /* Every buffer that it touches. One that it updates is in both lists. */
  tg_buffers reads, writes;
  int64_t scratch_bytes; /* for each worker */
  double flops, bytes;   /* for profiles */

  /* A step that calls tg_run_epilogue sets `product` to its dense result. The scheduler may then
   * give it a nest to run on each part of the product while that is still in cache. */
  const tg_view *product;
  const struct tg_nest *epilogue;
  const struct tg_finish_plan *finish; /* the same work, if kernels can do it */
  /* Pairs of a read and a written buffer that may be one, as each element is read before it is
   * written. */
  TG_LIST(struct tg_overlap) overlaps;
  /* A copy of all the bytes of the one buffer that it reads to the one that it writes, in order.
   * It does nothing when the two are at one address. */
  bool is_whole_copy;
} tg_step;

struct tg_overlap {
  tg_buffer *read, *written;
};

typedef TG_LIST(tg_step *) tg_steps;

const char *tg_step_kind_name(tg_step_kind kind);

/* Whether it is a loop or a branch, so that its own sizes say nothing of how long it takes. */
static inline bool tg_is_control_step(const tg_step *step) {
  return step->kind == TG_STEP_LOOP || step->kind == TG_STEP_SCALAR_LOOP ||
         step->kind == TG_STEP_BRANCH;
}

/* List `index` of the steps inside a loop or a branch, or NULL past the last. */
tg_steps *tg_nested_steps(const tg_step *step, int index);
#define TG_EACH_NESTED(list, step)                                                \
  for (int list##_index = 0; tg_nested_steps(step, list##_index); list##_index++) \
    for (tg_steps *list = tg_nested_steps(step, list##_index); list; list = nullptr)

/* Each appends what follows the kind's name on a step's line. */
#define TG_DECLARE_PRINTER(id, name) void tg_print_##name(tg_text *text, const tg_step *step);
TG_STEP_KINDS(TG_DECLARE_PRINTER)
#undef TG_DECLARE_PRINTER

/* "b3+16 f32[2, 3]:[3, 1]", leaving out a zero offset and dense strides. */
void tg_print_view(tg_text *text, const tg_view *view);
