/* A gather with several index components reaches TTNN as an embedding whose index is a sum of
 * clamped and scaled slices. Where those slices are side by side in memory, the gather kernel does
 * that arithmetic itself, in the one pass that reads them. */
#include "schedule/fusion/fusion.h"

#include <string.h>

typedef struct term {
  const tg_node *load;
  int64_t limit, scale;
} term;

typedef struct index_sum {
  term terms[TG_MAX_COMPONENTS];
  int count;
} index_sum;

static bool is_index_type(tg_dtype dtype) { return dtype == TG_I32 || dtype == TG_I64; }

static bool applies(const tg_node *node, tg_opcode code) {
  return node->kind == TG_NODE_APPLY && node->code == code && is_index_type(node->dtype);
}

static const tg_node *without_widening(const tg_node *node) {
  bool widens = applies(node, TG_OP_TTNN_TYPECAST) && node->inputs[0]->dtype == TG_I32;
  return widens ? node->inputs[0] : node;
}

/* If the node is `code` of something and a constant, steps to the something. */
static bool peel(const tg_node **node, tg_opcode code, int64_t *constant) {
  const tg_node *op = without_widening(*node);
  if (!applies(op, code) || op->inputs[1]->kind != TG_NODE_CONSTANT) return false;
  *constant = op->dtype == TG_I32 ? (int32_t)op->inputs[1]->bits : (int64_t)op->inputs[1]->bits;
  *node = without_widening(op->inputs[0]);
  return true;
}

static bool add_terms(index_sum *sum, const tg_node *node) {
  if (applies(node, TG_OP_TTNN_ADD))
    return add_terms(sum, node->inputs[0]) && add_terms(sum, node->inputs[1]);
  term t = {.scale = 1};
  int64_t floor = 0;
  peel(&node, TG_OP_TTNN_MULTIPLY, &t.scale);
  if (!peel(&node, TG_OP_TTNN_MINIMUM, &t.limit) || !peel(&node, TG_OP_TTNN_MAXIMUM, &floor))
    return false;
  t.load = node;
  if (floor || t.limit < 0 || t.limit > INT32_MAX || t.scale < 0 || t.scale > INT32_MAX ||
      node->kind != TG_NODE_LOAD || !is_index_type(node->dtype) || sum->count == TG_MAX_COMPONENTS)
    return false;
  sum->terms[sum->count++] = t;
  return true;
}

/* Whether the terms read different components of whole tuples of this size. */
static bool reads_tuples(const index_sum *sum, int components) {
  const tg_node *first = sum->terms[0].load;
  unsigned seen = 0;
  if (first->buffer->bytes % ((int64_t)components * tg_bytes_of(first->dtype))) return false;
  for (int l = 0; l < first->nest->loop_count; l++)
    if (first->map->step[l] % components) return false;
  for (int i = 0; i < sum->count; i++) {
    const tg_node *load = sum->terms[i].load;
    unsigned component = 1U << load->map->offset[0] % components;
    if (load->buffer != first->buffer || load->dtype != first->dtype || (seen & component) ||
        load->map->offset[0] / components != first->map->offset[0] / components ||
        memcmp(load->map->step, first->map->step, sizeof first->map->step) != 0)
      return false;
    seen |= component;
  }
  return first->buffer->kind != TG_BUFFER_WINDOW;
}

void tg_absorb_index_arithmetic(tg_scheduler *s, tg_node *gather) {
  index_sum sum = {};
  if (!add_terms(&sum, gather->inputs[0])) return;
  double furthest = 0;
  for (int i = 0; i < sum.count; i++)
    furthest += (double)sum.terms[i].limit * (double)sum.terms[i].scale;
  int components = reads_tuples(&sum, 4) ? 4 : reads_tuples(&sum, 2) ? 2 : 0;
  /* Within these bounds, neither the sum's overflow nor the embedding's clamp can matter. */
  if (!components || furthest > (double)tg_min(gather->limits[0], INT32_MAX)) return;

  int64_t row_stride = gather->strides[0];
  gather->components = components;
  gather->limits[0] = gather->strides[0] = 0;
  for (int i = 0; i < sum.count; i++) {
    int64_t component = sum.terms[i].load->map->offset[0] % components;
    gather->limits[component] = sum.terms[i].limit;
    gather->strides[component] = sum.terms[i].limit ? sum.terms[i].scale * row_stride : 0;
  }
  tg_node *tuple = tg_duplicate(s->work, sum.terms[0].load, 1, sizeof *tuple);
  tg_index_map start = *tuple->map;
  start.offset[0] -= start.offset[0] % components;
  tuple->map = tg_share_map(s, gather->nest, &start);
  tuple->components = components;
  tuple->uses = 0;
  gather->inputs[0] = tuple;
}
