/* The custom calls and composites that stand for ordinary ops. */
#include "reference/reference.h"
#include "simplify/emit.h"
#include "simplify/normalise/normaliser.h"

#include <string.h>

/* A small whole number from the op's dictionary, or -1. */
static int64_t config_number(const tg_op *op, const char *name) {
  const tg_attr *config = tg_find_attr(op, TG_KEY_CONFIG);
  if (config)
    TG_EACH(entry, config->dictionary)
      if (!strcmp(entry->name, name) && !entry->string && entry->number >= 0 &&
          entry->number <= INT32_MAX)
        return (int64_t)entry->number;
  return -1;
}

/* Serialising wraps "chlo.erf" in a composite of that name, or once did in a call to "mhlo.erf". */
static tg_opcode find_chlo(const char *name) {
  if (strncmp(name, "chlo.", 5) != 0 && strncmp(name, "mhlo.", 5) != 0) return TG_OP_COUNT;
  if (!strcmp(name + 5, "topk")) return TG_OP_CHLO_TOP_K;
  for (tg_opcode code = 0; code < TG_OP_COUNT; code++)
    if (!strncmp(tg_ops[code].name, "chlo.", 5) && !strcmp(tg_ops[code].name + 5, name + 5))
      return code;
  return TG_OP_COUNT;
}

bool tg_replace_with_chlo(tg_normaliser *n, const tg_op *op, const char *name) {
  tg_rewriter *r = &n->rewriter;
  tg_builder *b = &r->builder;
  tg_opcode code = find_chlo(name);
  if (code == TG_OP_COUNT || tg_ops[code].operands != op->operand_count ||
      tg_ops[code].results != op->result_count)
    return false;
  int64_t k = config_number(op, "k");
  if (code == TG_OP_CHLO_TOP_K ? k < 0 : !(tg_ops[code].traits & TG_ELEMENTWISE)) return false;
  tg_types types = tg_flatten_types(b->scope, tg_results_of(op));
  tg_op *chlo = tg_add_op(b, code, tg_mapped_values(r, tg_operands(op)), types.count, types.items);
  if (code == TG_OP_CHLO_TOP_K) tg_set_int(b, chlo, TG_KEY_K, k);
  tg_map_leaves(r, tg_results_of(op), chlo->results);
  return true;
}

/* The exact answer is a valid approximation: sort with the call's comparator, and keep the front.
 * The operands are the arrays, and then an initial value for each. */
static bool replace_approximate_top_k(tg_normaliser *n, const tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  tg_builder *b = &r->builder;
  const tg_function *comparator = tg_callee_of(n, op);
  int64_t dim = config_number(op, "reduction_dim");
  int count = op->result_count;
  if (!comparator || !count || op->operand_count != 2 * count || dim < 0 ||
      dim >= tg_result_type(op)->rank)
    return false;
  tg_values arrays = tg_mapped_values(r, (tg_values){.items = op->operands, .count = count});
  tg_types types = tg_flatten_types(b->scope, arrays);
  tg_op *sort = tg_add_op(b, TG_OP_SORT, arrays, types.count, types.items);
  tg_set_int(b, sort, TG_KEY_DIMENSION, dim);
  tg_set_int(b, sort, TG_KEY_IS_STABLE, true);
  tg_inline_as_region(n, comparator, sort);
  for (int i = 0; i < count; i++) {
    const tg_type *whole = types.items[i];
    int64_t starts[TG_MAX_RANK] = {0}, limits[TG_MAX_RANK], strides[TG_MAX_RANK];
    for (int d = 0; d < whole->rank; d++) {
      limits[d] = d == dim ? tg_result_type(op)->dims[d] : whole->dims[d];
      strides[d] = 1;
    }
    tg_map_value(r, op->results[i],
                 tg_emit_slice(b, sort->results[i], (tg_ints){starts, whole->rank},
                               (tg_ints){limits, whole->rank}, (tg_ints){strides, whole->rank}));
  }
  return true;
}

static bool is_annotation(const tg_op *op, const char *name) {
  static const char *const names[] = {
      "Sharding",         "SPMDFullToShardShape",      "SPMDShardToFullShape",
      "LayoutConstraint", "annotate_device_placement", "xla.sdy.FuncResultSharding"};
  if (op->operand_count != 1 || op->result_count != 1 ||
      !tg_types_equal(tg_operand_type(op, 0), tg_result_type(op)))
    return false;
  for (size_t i = 0; i < TG_COUNT_OF(names); i++)
    if (!strcmp(name, names[i])) return true;
  return false;
}

bool tg_replace_custom_call(tg_normaliser *n, const tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  const char *name = tg_get_string(op, TG_KEY_CALL_TARGET_NAME);
  if (is_annotation(op, name)) {
    tg_map_value(r, op->results[0], tg_mapped(r, op->operands[0]));
    return true;
  }
  if (!strcmp(name, "ApproxTopK") && replace_approximate_top_k(n, op)) return true;
  if (tg_replace_with_chlo(n, op, name)) return true;
  if (!tg_can_evaluate(op)) TG_PUSH(r->builder.scope, n->refused, op);
  return false;
}

void tg_report_refused(tg_normaliser *n) {
  if (!n->refused.count) return;
  tg_scope *scope = n->rewriter.builder.scope;
  tg_text list = {.scope = scope};
  tg_map named = {0};
  TG_EACH(op, n->refused) {
    const char *name = tg_get_string(*op, TG_KEY_CALL_TARGET_NAME);
    const tg_location *at = (*op)->location;
    void **slot = tg_map_slot(scope, &named, name, strlen(name));
    if (*slot) continue;
    *slot = &named;
    tg_print(&list, "%s@%s", list.length ? ", " : "", name);
    if (at && at->line) tg_print(&list, " (line %d)", at->line);
    if (at && at->source) tg_print(&list, " from %s", at->source);
  }
  tg_raise(scope, TG_UNSUPPORTED, n->refused.items[0]->location, "unsupported custom call%s %s",
           named.count > 1 ? "s" : "", list.data);
}
