/* Running blocks. Every value gets a slot beforehand, so running a block looks nothing up. */
#include "base/heap.h"
#include "base/map.h"
#include "reference/call.h"
#include "reference/reference.h"

#include <string.h>

/* Values up to this size keep their memory; larger ones hold it only while they are needed. */
enum { SMALL_BYTES = 256 };

typedef struct value_slot {
  void *data;
  size_t bytes;
  bool on_heap;
  int depth;                    /* of its block */
  struct instruction *last_use; /* in its block */
  struct value_slot *next;      /* among the heap's values */
  struct value_slot *next_dead; /* among those with the same last use */
} value_slot;

typedef struct instruction {
  tg_call call;
  tg_evaluator *evaluate; /* NULL if there is nothing to do */
  value_slot **operands, **results, *dead;
} instruction;

struct tg_routine {
  const tg_block *block;
  value_slot **arguments, **results;
  instruction *instructions;
};

/* The blocks that are open at one depth take turns with its scratch scope. */
typedef struct level {
  tg_scope *scratch;
  instruction *current;
} level;

typedef struct binder {
  tg_scope *scope;
  tg_map slots;
  TG_LIST(level) levels;
  value_slot *heap_values;
} binder;

static void free_value(value_slot *slot) {
  tg_heap_free(slot->data, slot->bytes);
  slot->data = nullptr;
}

static void free_heap_values(void *context) {
  for (value_slot *slot = ((binder *)context)->heap_values; slot; slot = slot->next)
    free_value(slot);
}

static binder *new_binder(tg_scope *scope) {
  binder *b = TG_NEW(scope, binder);
  b->scope = scope;
  tg_defer(scope, free_heap_values, b);
  return b;
}

static value_slot *define(binder *b, const tg_value *value, int depth) {
  value_slot *slot = TG_NEW(b->scope, value_slot);
  *slot = (value_slot){.bytes = tg_byte_count(value->type), .depth = depth};
  *tg_map_slot(b->scope, &b->slots, &value, sizeof(tg_value *)) = slot;
  return slot;
}

static value_slot *use(binder *b, const tg_value *value) {
  value_slot *slot = tg_map_get(&b->slots, &value, sizeof(tg_value *));
  if (slot->on_heap) slot->last_use = b->levels.items[slot->depth].current;
  return slot;
}

static void give_memory(binder *b, value_slot *slot, instruction *maker) {
  if (slot->bytes <= SMALL_BYTES) {
    slot->data = tg_allocate(b->scope, 1, slot->bytes);
    return;
  }
  slot->on_heap = true;
  slot->last_use = maker;
  slot->next = b->heap_values;
  b->heap_values = slot;
}

static tg_tensor *empty_tensors(tg_scope *scope, tg_value *const *values, int count) {
  tg_tensor *tensors = TG_NEW_ARRAY(scope, tg_tensor, count);
  for (int i = 0; i < count; i++) tensors[i].type = values[i]->type;
  return tensors;
}

static tg_evaluator *choose_evaluator(tg_scope *scope, const tg_op *op) {
  tg_evaluator *evaluate = tg_evaluator_of(op);
  const char *target = tg_get_string(op, TG_KEY_CALL_TARGET_NAME);
  if (!evaluate)
    tg_raise(scope, TG_UNSUPPORTED, op->location, "the reference evaluator cannot run %s",
             target ? target : tg_ops[op->code].name);
  for (int i = 0; i < op->result_count; i++)
    if (tg_element_count(op->results[i]->type)) return evaluate;
  return tg_has_effect(op) ? evaluate : nullptr;
}

static tg_routine *bind_block(binder *b, const tg_block *block, int depth);

/* The results' slots have no memory yet. */
static void bind_op(binder *b, const tg_op *op, int depth, instruction *step) {
  tg_scope *scope = b->scope;
  b->levels.items[depth].current = step;
  step->evaluate = choose_evaluator(scope, op);
  step->call = (tg_call){op, empty_tensors(scope, op->operands, op->operand_count),
                         empty_tensors(scope, op->results, op->result_count),
                         TG_NEW_ARRAY(scope, tg_routine *, op->regions.count),
                         b->levels.items[depth].scratch};
  step->operands = TG_NEW_ARRAY(scope, value_slot *, op->operand_count);
  step->results = TG_NEW_ARRAY(scope, value_slot *, op->result_count);
  for (int i = 0; i < op->operand_count; i++) step->operands[i] = use(b, op->operands[i]);
  for (int i = 0; i < op->regions.count; i++)
    step->call.regions[i] = bind_block(b, op->regions.items[i], depth + 1);
  for (int i = 0; i < op->result_count; i++) step->results[i] = define(b, op->results[i], depth);
}

static void enter_level(binder *b, int depth) {
  if (depth == b->levels.count)
    TG_PUSH(b->scope, b->levels, (level){.scratch = tg_child_scope(b->scope)});
}

static tg_routine *bind_block(binder *b, const tg_block *block, int depth) {
  tg_routine *routine = TG_NEW(b->scope, tg_routine);
  *routine = (tg_routine){block, TG_NEW_ARRAY(b->scope, value_slot *, block->arguments.count),
                          TG_NEW_ARRAY(b->scope, value_slot *, block->results.count),
                          TG_NEW_ARRAY(b->scope, instruction, block->ops.count + 1)};
  const value_slot *earlier = b->heap_values;
  enter_level(b, depth);
  for (int i = 0; i < block->arguments.count; i++)
    routine->arguments[i] = define(b, block->arguments.items[i], depth);
  for (int i = 0; i < block->ops.count; i++) {
    const tg_op *op = block->ops.items[i];
    instruction *step = &routine->instructions[i];
    bind_op(b, op, depth, step);
    const tg_tensor *value = op->code == TG_OP_CONSTANT ? tg_get_tensor(op, TG_KEY_VALUE) : nullptr;
    if (value && !value->is_splat && step->evaluate) {
      step->results[0]->data = value->data;
      step->evaluate = nullptr;
    } else {
      for (int r = 0; r < op->result_count; r++) give_memory(b, step->results[r], step);
    }
  }
  b->levels.items[depth].current = &routine->instructions[block->ops.count]; /* the terminator */
  for (int i = 0; i < block->results.count; i++)
    routine->results[i] = use(b, block->results.items[i]);
  for (value_slot *slot = b->heap_values; slot != earlier; slot = slot->next) {
    if (slot->depth != depth) continue;
    slot->next_dead = slot->last_use->dead;
    slot->last_use->dead = slot;
  }
  return routine;
}

static void free_dead(const instruction *step) {
  for (value_slot *slot = step->dead; slot; slot = slot->next_dead) free_value(slot);
}

static void run_instruction(const instruction *step) {
  const tg_call *call = &step->call;
  for (int i = 0; i < call->op->operand_count; i++) call->in[i].data = step->operands[i]->data;
  for (int i = 0; i < call->op->result_count; i++) {
    value_slot *slot = step->results[i];
    if (slot->on_heap) slot->data = tg_heap_allocate(slot->bytes);
    if (slot->on_heap && !slot->data)
      tg_raise(call->scratch, TG_NO_MEMORY, call->op->location,
               "out of memory: %zu bytes were needed", slot->bytes);
    call->out[i].data = slot->data;
  }
  if (step->evaluate) step->evaluate(call);
  if (call->scratch->chunks) tg_scope_release(call->scratch);
  free_dead(step);
}

void tg_run_routine(tg_routine *routine, void *const *arguments, void *const *results) {
  const tg_block *block = routine->block;
  for (int i = 0; i < block->arguments.count; i++) routine->arguments[i]->data = arguments[i];
  for (int i = 0; i < block->ops.count; i++) run_instruction(&routine->instructions[i]);
  for (int i = 0; i < block->results.count; i++) {
    const value_slot *slot = routine->results[i];
    if (slot->bytes) memcpy(results[i], slot->data, slot->bytes);
  }
  free_dead(&routine->instructions[block->ops.count]);
}

/* What either entry point was asked to evaluate. */
typedef struct request {
  const tg_op *op;
  const tg_block *block;
  const tg_tensor *inputs, *outputs;
} request;

static void evaluate_op(tg_scope *scope, void *context) {
  const request *r = context;
  binder *b = new_binder(scope);
  tg_values captures = tg_captures(scope, r->op);
  int operands = r->op->operand_count;
  for (int i = 0; i < operands + captures.count; i++)
    define(b, i < operands ? r->op->operands[i] : captures.items[i - operands], 0)->data =
        r->inputs[i].data;
  instruction step = {};
  enter_level(b, 0);
  bind_op(b, r->op, 0, &step);
  for (int i = 0; i < r->op->result_count; i++) step.results[i]->data = r->outputs[i].data;
  run_instruction(&step);
}

tg_tensor *tg_tensors_of(tg_scope *scope, tg_values values, void *const *data) {
  tg_tensor *tensors = empty_tensors(scope, values.items, values.count);
  for (int i = 0; i < values.count; i++) tensors[i].data = data[i];
  return tensors;
}

static void **data_of(tg_scope *scope, const tg_tensor *tensors, int count) {
  void **data = TG_NEW_ARRAY(scope, void *, count);
  for (int i = 0; i < count; i++) data[i] = tensors[i].data;
  return data;
}

static void evaluate_block(tg_scope *scope, void *context) {
  const request *r = context;
  tg_run_routine(bind_block(new_binder(scope), r->block, 0),
                 data_of(scope, r->inputs, r->block->arguments.count),
                 data_of(scope, r->outputs, r->block->results.count));
}

/* Leaves nothing behind in `scope`, so that a caller's loop stays flat in memory. */
static void run_request(tg_scope *scope, void (*evaluate)(tg_scope *, void *), request r) {
  tg_scope own = {};
  tg_status status = tg_try(&own, evaluate, &r);
  tg_scope_release(&own);
  if (status != TG_OK) tg_raise_from(scope, &own);
}

void tg_evaluate_op(tg_scope *scope, const tg_op *op, const tg_tensor *inputs,
                    const tg_tensor *outputs) {
  run_request(scope, evaluate_op, (request){.op = op, .inputs = inputs, .outputs = outputs});
}

void tg_evaluate_function(tg_scope *scope, const tg_function *function, const tg_tensor *arguments,
                          const tg_tensor *results) {
  run_request(scope, evaluate_block,
              (request){.block = function->body, .inputs = arguments, .outputs = results});
}
