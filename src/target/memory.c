#include "ir/card.h"
#include "target/target.h"

typedef struct scales {
  tg_scope *scope;
  const tg_card_program *program;
  int *last_read; /* by id: the position of the last op in the block that reads the value */
  tg_card_memory memory;
  int64_t worst_padding;
} scales;

static int64_t sum(int64_t a, int64_t b) { return a > INT64_MAX - b ? INT64_MAX : a + b; }

static int64_t bytes_on_card(const scales *s, const tg_value *value) {
  tg_layout layout = tg_layout_of(s->program, value);
  return layout.on_device ? tg_allocated_bytes(s->program->target, value->type, layout) : 0;
}

/* ttnn keeps a convolution's kernel as a tiled matrix with a column for each output channel. */
static int64_t kernel_bytes(const scales *s, const tg_op *op) {
  const tg_type *kernel = tg_operand_type(op, 1);
  int64_t columns = tg_result_type(op)->dims[3];
  const tg_type *matrix =
      tg_tensor_type(s->scope, kernel->dtype, TG_INTS(tg_element_count(kernel) / columns, columns));
  tg_layout layout = {true, true, (int8_t)tg_get_int(op, TG_KEY_CONV2D_CONFIG)};
  return tg_allocated_bytes(s->program->target, matrix, layout);
}

static int64_t weigh_results(scales *s, const tg_op *op) {
  int64_t bytes = 0;
  for (int i = 0; i < op->result_count; i++) {
    const tg_value *result = op->results[i];
    int64_t padded = bytes_on_card(s, result);
    int64_t padding = padded - tg_logical_bytes(result->type, tg_layout_of(s->program, result));
    if (padding > s->worst_padding) {
      s->worst_padding = padding;
      s->memory.worst_padded = result;
    }
    int64_t *total =
        s->program->residences[result->id].is_weight ? &s->memory.weight_bytes : &bytes;
    *total = sum(*total, padded);
  }
  if (tg_is_product(op->code) && op->code != TG_OP_TTNN_MATMUL && bytes)
    s->memory.weight_bytes = sum(s->memory.weight_bytes, kernel_bytes(s, op));
  return bytes;
}

/* The block's peak, without weights or what it captures. `live_bytes` may be NULL. */
static int64_t weigh_block(scales *s, const tg_block *block, int64_t *live_bytes) {
  int count = block->ops.count;
  int64_t *freed = TG_NEW_ARRAY(s->scope, int64_t, count), live = 0, peak = 0;
  for (int at = 0; at < count; at++) {
    tg_values inputs = tg_inputs_of(s->scope, block->ops.items[at]);
    TG_EACH(input, inputs) s->last_read[(*input)->id] = at;
  }
  /* Regions come after, as they overwrite `last_read`. */
  int64_t *made = TG_NEW_ARRAY(s->scope, int64_t, count);
  for (int at = 0; at < count; at++) {
    const tg_op *op = block->ops.items[at];
    made[at] = weigh_results(s, op);
    for (int i = 0; made[at] && i < op->result_count; i++) {
      int64_t last = tg_max(at, s->last_read[op->results[i]->id]);
      freed[last] = sum(freed[last], bytes_on_card(s, op->results[i]));
    }
  }
  for (int at = 0; at < count; at++) {
    int64_t inner = 0;
    TG_EACH(region, block->ops.items[at]->regions)
      inner = tg_max(inner, weigh_block(s, *region, nullptr));
    live = sum(live, made[at]);
    peak = tg_max(peak, sum(live, inner));
    if (live_bytes) live_bytes[at] = sum(live, inner);
    live -= tg_min(live, freed[at]);
  }
  return peak;
}

tg_card_memory tg_weigh_on_card(tg_scope *scope, const tg_card_program *program) {
  const tg_block *body = program->module->functions.items[0]->body;
  scales s = {.scope = scope,
              .program = program,
              .last_read = TG_NEW_ARRAY(scope, int, program->module->value_count),
              .memory.live_bytes = TG_NEW_ARRAY(scope, int64_t, body->ops.count)};
  int64_t peak = weigh_block(&s, body, s.memory.live_bytes);
  s.memory.peak_bytes = sum(peak, s.memory.weight_bytes);
  for (int at = 0; at < body->ops.count; at++)
    s.memory.live_bytes[at] = sum(s.memory.live_bytes[at], s.memory.weight_bytes);
  return s.memory;
}
