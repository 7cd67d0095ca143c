/* Calling an executable. */
#include "api/array.h"
#include "api/executable.h"
#include "api/loan.h"
#include "reference/reference.h"

#include <string.h>

static void evaluate(tg_scope *scope, const tg_function *function, void *const *arguments,
                     void *const *results) {
  const tg_block *body = function->body;
  tg_tensor *inputs = tg_tensors_of(scope, body->arguments, arguments);
  for (int i = 0; i < body->arguments.count; i++) /* the evaluator cannot work in place */
    if (function->parameters[i].aliased_result >= 0)
      inputs[i].data = tg_duplicate(scope, inputs[i].data, tg_byte_count(inputs[i].type), 1);
  tg_evaluate_function(scope, function, inputs, tg_tensors_of(scope, body->results, results));
}

static void **pointer_array(tg_scope *scope, int count, void **on_stack) {
  return count <= TG_FEW_POINTERS ? on_stack : TG_NEW_ARRAY(scope, void *, count);
}

void *const *tg_all_arguments(tg_scope *scope, const tg_executable *executable, void *const *inputs,
                              void **on_stack) {
  const tg_binding *binding = &executable->binding;
  const tg_signature *signature = &binding->signature;
  if (signature->input_count == binding->argument_count) return inputs;
  void **merged = pointer_array(scope, binding->argument_count, on_stack);
  memcpy(merged, binding->frozen_data, binding->argument_count * sizeof(void *));
  for (int i = 0; i < signature->input_count; i++)
    merged[signature->inputs[i].position] = inputs[i];
  return merged;
}

typedef struct dense_call {
  const tg_executable *executable;
  void *const *inputs, *const *outputs;
} dense_call;

static void run_dense(tg_scope *scope, void *context) {
  const dense_call *call = context;
  const tg_executable *executable = call->executable;
  const tg_binding *binding = &executable->binding;
  const tg_signature *signature = &binding->signature;
  if (signature->is_dynamic)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "a dynamic executable must be specialised first");
  void *on_stack[TG_FEW_POINTERS];
  void *const *arguments = tg_all_arguments(scope, executable, call->inputs, on_stack);
  if (executable->prepared)
    tg_run_plan(scope, executable->prepared, arguments, call->outputs, binding->options.threads);
  else
    evaluate(scope, executable->function, arguments, call->outputs);
}

tg_status tg_run_unchecked(const tg_executable *executable, void *const *inputs,
                           void *const *outputs) {
  return tg_guard_lightly(run_dense, &(dense_call){executable, inputs, outputs});
}

typedef struct checked_call {
  tg_executable *executable;
  const tg_array *inputs;
  tg_array *outputs;
  int input_count, output_count;
  const tg_signature *signature;
  void **pointers; /* the inputs' and then the outputs' */
} checked_call;

static void check_outputs(tg_scope *scope, const checked_call *call) {
  tg_check_count(scope, "output", call->signature->output_count, call->output_count);
  for (int i = 0; i < call->output_count; i++) {
    if (!call->outputs[i].data) continue;
    tg_check_shape(scope, "output", i, &call->signature->outputs[i], &call->outputs[i].shape);
    if (!tg_is_dense_array(&call->outputs[i]))
      tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "output %d is not row-major and aligned", i);
  }
}

static void allocate_and_run(tg_scope *scope, void *context) {
  const checked_call *call = context;
  void **outputs = call->pointers + call->input_count;
  for (int i = 0; i < call->output_count; i++)
    if (!outputs[i])
      outputs[i] = tg_borrow(scope, tg_shape_bytes(&call->signature->outputs[i].shape));
  run_dense(scope, &(dense_call){call->executable, call->pointers, outputs});
}

/* The caller's outputs change only if the run succeeded. */
static void hand_over_outputs(const checked_call *call, bool succeeded) {
  for (int i = 0; i < call->output_count; i++) {
    if (call->outputs[i].data) continue;
    tg_array made = {.data = call->pointers[call->input_count + i],
                     .shape = call->signature->outputs[i].shape};
    if (succeeded)
      call->outputs[i] = made;
    else
      tg_array_free(&made);
  }
}

static void run_checked(tg_scope *scope, void *context) {
  checked_call call = *(checked_call *)context;
  call.executable = tg_executable_for(scope, call.executable, call.inputs, call.input_count);
  call.signature = tg_executable_signature(call.executable);
  check_outputs(scope, &call);
  void *on_stack[TG_FEW_POINTERS];
  call.pointers = pointer_array(scope, call.input_count + call.output_count, on_stack);
  for (int i = 0; i < call.input_count; i++)
    call.pointers[i] = tg_input_data(scope, call.inputs, i);
  for (int i = 0; i < call.output_count; i++)
    call.pointers[call.input_count + i] = call.outputs[i].data;
  bool succeeded = tg_try(scope, allocate_and_run, &call) == TG_OK;
  hand_over_outputs(&call, succeeded);
  if (!succeeded) tg_raise_from(scope, scope);
}

tg_status tg_run(tg_executable *executable, const tg_array *inputs, int input_count,
                 tg_array *outputs, int output_count) {
  checked_call call = {.executable = executable,
                       .inputs = inputs,
                       .outputs = outputs,
                       .input_count = input_count,
                       .output_count = output_count};
  return (executable->cache ? tg_guard : tg_guard_lightly)(run_checked, &call);
}
