/* Simplifying a nest once all its demands are met. */
#include "schedule/fusion/fusion.h"

static bool is_half(tg_dtype dtype) { return dtype == TG_BF16 || dtype == TG_F16; }

static bool moves_only(const tg_node *node) {
  return node->kind != TG_NODE_REDUCE &&
         (node->kind != TG_NODE_APPLY || node->code == TG_OP_TTNN_WHERE);
}

/* Whether its result is exact in its type whenever its inputs are. */
static bool is_exact(const tg_node *node) {
  if (node->kind == TG_NODE_REDUCE) return node->combiner >= TG_COMBINE_MAX;
  tg_opcode code = node->code;
  return moves_only(node) || code == TG_OP_TTNN_MAXIMUM || code == TG_OP_TTNN_MINIMUM ||
         code == TG_OP_TTNN_ABS || code == TG_OP_TTNN_NEG;
}

static void skip_sames(tg_node **node) {
  while ((*node)->kind == TG_NODE_SAME) *node = (*node)->inputs[0];
}

static tg_node *first_equal_load(tg_node *node) {
  if (node->kind != TG_NODE_LOAD) return node;
  TG_EACH(other, node->nest->nodes)
    if ((*other)->kind == TG_NODE_LOAD && (*other)->map == node->map &&
        (*other)->buffer == node->buffer && (*other)->dtype == node->dtype &&
        (*other)->components == node->components)
      return *other;
  return node;
}

static void collect(tg_scheduler *s, tg_node **link) {
  skip_sames(link);
  tg_node *node = *link = (*link)->uses ? *link : first_equal_load(*link);
  if (node->uses++) return;
  if (node->kind == TG_NODE_GATHER) tg_absorb_index_arithmetic(s, node);
  bool has_wide_input = false;
  for (int i = 0; i < 3 && node->inputs[i]; i++) {
    collect(s, &node->inputs[i]);
    node->phase = (int)tg_max(node->phase, node->inputs[i]->phase);
    has_wide_input |= node->inputs[i]->is_wide;
  }
  node->phase += node->kind == TG_NODE_REDUCE;
  bool is_rounded = node->kind == TG_NODE_APPLY && node->code == TG_OP_TTNN_TYPECAST;
  node->is_wide = is_half(node->dtype) && !is_rounded && (has_wide_input || !is_exact(node));
  TG_PUSH(s->work, node->nest->nodes, node);
}

/* What is only moved and selected travels as unsigned integers, and so keeps every bit. */
static void move_as_bits(tg_fusion *nest) {
  bool computes_on_halves = false;
  TG_EACH(node, nest->nodes)
    if (!moves_only(*node))
      computes_on_halves |= is_half((*node)->dtype) || is_half((*node)->inputs[0]->dtype);
  TG_EACH(node, nest->nodes) {
    tg_dtype dtype = (*node)->dtype;
    int bytes = tg_bytes_of(dtype);
    if (bytes <= 8 && (is_half(dtype) ? !computes_on_halves : !tg_is_computable(dtype)))
      (*node)->dtype = bytes == 1 ? TG_U8 : bytes == 2 ? TG_U16 : TG_U64;
  }
}

static bool continues(const tg_fusion *nest, const tg_index_map *map, int outer, int inner) {
  return map->step[outer] == map->step[inner] * nest->extents[inner];
}

static bool can_merge(const tg_fusion *nest, int outer, int inner) {
  if (outer == inner || nest->extents[outer] == 1 || nest->extents[inner] == 1 ||
      !(nest->swept & tg_loop_bit(outer)) != !(nest->swept & tg_loop_bit(inner)))
    return false;
  TG_EACH(output, nest->outputs)
    if (!continues(nest, output->address, outer, inner)) return false;
  TG_EACH(node, nest->nodes)
    if (tg_has_address(*node) && !continues(nest, (*node)->map, outer, inner)) return false;
  return true;
}

static void merge_loops(tg_fusion *nest) {
  for (int inner = 0; inner < nest->loop_count; inner++)
    for (int outer = 0; outer < nest->loop_count; outer++)
      if (can_merge(nest, outer, inner)) {
        nest->extents[inner] *= nest->extents[outer];
        nest->extents[outer] = 1;
        outer = -1;
      }
}

/* Loops are set aside for a reduction before it is known that the nest will compute it. */
static void free_unswept_loops(tg_fusion *nest) {
  TG_EACH(output, nest->outputs)
    if (output->node->phase || tg_ignored_loops(nest, output->address)) return;
  nest->swept = 0;
}

void tg_tidy_nest(tg_scheduler *s, tg_fusion *nest) {
  TG_EACH(node, nest->nodes)
    for (int i = 0; i < 3 && (*node)->inputs[i]; i++) skip_sames(&(*node)->inputs[i]);
  nest->nodes.count = 0;
  TG_EACH(output, nest->outputs) collect(s, &output->node);
  move_as_bits(nest);
  free_unswept_loops(nest);
  merge_loops(nest);
}
