/* The custom calls and composites that stand for ordinary ops. */
#include "ir/verify.h"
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
  tg_builder *b = &n->rewriter.builder;
  tg_opcode code = find_chlo(name);
  if (code == TG_OP_COUNT || tg_ops[code].operands != op->operand_count ||
      tg_ops[code].results != op->result_count)
    return false;
  int64_t k = config_number(op, "k");
  if (code == TG_OP_CHLO_TOP_K ? k < 0 : !(tg_ops[code].traits & TG_ELEMENTWISE)) return false;
  tg_op *chlo = tg_copy_flat(n, op, op->operand_count);
  chlo->code = code;
  chlo->attrs.count = 0;
  if (code == TG_OP_CHLO_TOP_K) tg_set_int(b, chlo, TG_KEY_K, k);
  tg_refine_op(b->scope, chlo);
  return true;
}

static tg_value *keep_front(tg_builder *b, tg_value *x, int64_t dim, int64_t count,
                            const tg_type *declared) {
  int rank = x->type->rank;
  int64_t starts[TG_MAX_RANK] = {}, limits[TG_MAX_RANK], strides[TG_MAX_RANK];
  for (int d = 0; d < rank; d++) {
    limits[d] = d == dim ? count : x->type->dims[d];
    strides[d] = 1;
  }
  tg_value *front = tg_emit(b, TG_OP_SLICE, declared, TG_VALUES(x));
  tg_set_ints(b, front->op, TG_KEY_START_INDICES, (tg_ints){starts, rank});
  tg_set_ints(b, front->op, TG_KEY_LIMIT_INDICES, (tg_ints){limits, rank});
  tg_set_ints(b, front->op, TG_KEY_STRIDES, (tg_ints){strides, rank});
  tg_refine_op(b->scope, front->op);
  return front;
}

/* The exact answer is a valid approximation: sort with the call's comparator, and keep the front.
 * The operands are the arrays, an initial value for each, k if it is symbolic, and each result's
 * shape if that is. */
static bool replace_approximate_top_k(tg_normaliser *n, const tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  tg_builder *b = &r->builder;
  const tg_function *comparator = tg_callee_of(n, op);
  int64_t dim = config_number(op, "reduction_dim");
  int count = op->result_count;
  if (!comparator || !count || op->operand_count < 2 * count || dim < 0 ||
      dim >= tg_result_type(op)->rank)
    return false;
  tg_ints shape = op->operand_count > 2 * count ? tg_evaluate_sizes(n, op, op->operand_count - 1)
                                                : tg_dims(tg_result_type(op));
  tg_values arrays = tg_mapped_values(r, (tg_values){.items = op->operands, .count = count});
  tg_types types = tg_flatten_types(b->scope, arrays);
  tg_op *sort = tg_add_op(b, TG_OP_SORT, arrays, types.count, types.items);
  tg_set_int(b, sort, TG_KEY_DIMENSION, dim);
  tg_set_int(b, sort, TG_KEY_IS_STABLE, true);
  tg_inline_as_region(n, comparator, sort);
  tg_refine_op(b->scope, sort);
  for (int i = 0; i < count; i++)
    tg_map_value(r, op->results[i],
                 keep_front(b, sort->results[i], dim, dim < shape.count ? shape.at[dim] : -1,
                            op->results[i]->type));
  return true;
}

bool tg_replace_custom_call(tg_normaliser *n, const tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  const char *name = tg_get_string(op, TG_KEY_CALL_TARGET_NAME);
  /* jax.lax.empty: any contents will do. */
  if (!strcmp(name, "AllocateBuffer") && op->result_count == 1 &&
      tg_result_type(op)->kind == TG_TYPE_TENSOR && tg_is_static(tg_result_type(op)) &&
      !tg_result_type(op)->quantization) {
    tg_map_value(r, op->results[0], tg_emit_zeros(&r->builder, tg_result_type(op)));
    return true;
  }
  if (!strcmp(name, "ApproxTopK") || !strcmp(name, "stablehlo.dynamic_approx_top_k"))
    return replace_approximate_top_k(n, op);
  return tg_replace_with_chlo(n, op, name);
}
