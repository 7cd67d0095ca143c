/* Compiling and running. One object serves as both an executable and a loaded executable. */
#include "pjrt/plugin.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct shared_executable {
  atomic_int handles;
  tg_executable *executable;
  const tg_signature *signature;
} shared_executable;

PJRT_FUNCTION(compile, pjrt_compilation) {
  tg_program *program = nullptr;
  tg_executable *executable = nullptr;
  tg_status status = tg_program_read("jax", args->program->code, args->program->length, &program);
  if (status == TG_OK) status = tg_compile(program, nullptr, &executable);
  tg_program_release(program);
  if (status != TG_OK) return tg_pjrt_error_of(status);
  shared_executable *shared = args->executable = malloc(sizeof *shared);
  if (!shared) {
    tg_executable_release(executable);
    return &tg_pjrt_no_memory;
  }
  *shared = (shared_executable){1, executable, tg_executable_signature(executable)};
  return nullptr;
}

PJRT_FUNCTION(executable_share, pjrt_query) {
  ((shared_executable *)args->self)->handles++;
  args->object = args->self;
  return nullptr;
}

PJRT_FUNCTION(executable_destroy, pjrt_query) {
  shared_executable *shared = args->self;
  if (!shared || --shared->handles) return nullptr;
  tg_executable_release(shared->executable);
  free(shared);
  return nullptr;
}

PJRT_FUNCTION(output_count, pjrt_query) {
  args->size = ((shared_executable *)args->self)->signature->output_count;
  return nullptr;
}

typedef struct run {
  const pjrt_execution *args;
  const tg_signature *signature;
  pjrt_buffer *const *arguments;
  tg_array *inputs, *outputs;
} run;

static bool is_donated(const run *r, int index) {
  const pjrt_execution_options *options = r->args->options;
  if (r->signature->inputs[index].donated_to < 0) return false;
  for (size_t i = 0; options && i < options->undonated_count; i++)
    if (options->undonated[i] == index) return false;
  return true;
}

/* Under the lock, with the arguments held. */
static pjrt_error *check_donations(const run *r) {
  int count = r->signature->input_count;
  for (int i = 0; i < count; i++) {
    if (r->arguments[i]->users == 1 || !is_donated(r, i)) continue;
    for (int other = 0; other < count; other++)
      if (other != i && r->arguments[other] == r->arguments[i])
        return tg_pjrt_error(PJRT_INVALID_ARGUMENT,
                             "A donated array is also another argument of the same call.");
  }
  return nullptr;
}

/* A buffer that is in use elsewhere, such as by a NumPy view, is left alone. */
static void donate(run *r, int index) {
  pjrt_buffer *buffer = r->arguments[index];
  int output = r->signature->inputs[index].donated_to;
  if (buffer->users > 1 || !is_donated(r, index) || r->outputs[output].data) return;
  r->outputs[output] = buffer->array;
  buffer->array.data = nullptr;
  buffer->is_deleted = true;
}

/* Holds the arguments even if there is an error. */
static pjrt_error *take_arguments(run *r) {
  int count = r->signature->input_count;
  bool are_alive = true;
  tg_pjrt_lock();
  for (int i = 0; i < count; i++) {
    are_alive &= !r->arguments[i]->is_deleted;
    r->arguments[i]->users++;
    r->inputs[i] = r->arguments[i]->array;
  }
  pjrt_error *error = are_alive ? check_donations(r) : tg_pjrt_deleted_error();
  for (int i = 0; i < count && !error; i++) donate(r, i);
  tg_pjrt_unlock();
  return error;
}

static void release_arguments(const run *r) {
  tg_pjrt_lock();
  for (int i = 0; i < r->signature->input_count; i++) {
    r->arguments[i]->users--;
    tg_pjrt_settle(r->arguments[i]);
  }
  tg_pjrt_unlock();
}

/* Wraps the outputs in buffers, or frees them if there is an error. */
static pjrt_error *hand_over(const run *r, pjrt_error *error) {
  pjrt_buffer **buffers = r->args->outputs[0];
  int made = 0, count = r->signature->output_count;
  for (; !error && made < count; made++) {
    buffers[made] = tg_pjrt_new_buffer(&r->outputs[made].shape);
    if (buffers[made])
      buffers[made]->array.data = r->outputs[made].data;
    else
      error = &tg_pjrt_no_memory;
  }
  for (int i = 0; error && i < count; i++) {
    if (r->outputs[i].data) tg_array_free(&r->outputs[i]);
    if (i < made) free(buffers[i]);
  }
  return error;
}

static pjrt_error *execute(run *r, tg_executable *executable) {
  for (int i = 0; i < r->signature->output_count; i++) r->outputs[i].data = nullptr;
  pjrt_error *error = take_arguments(r);
  if (!error)
    error = tg_pjrt_error_of(tg_run(executable, r->inputs, r->signature->input_count, r->outputs,
                                    r->signature->output_count));
  release_arguments(r);
  return hand_over(r, error);
}

PJRT_FUNCTION(execute, pjrt_execution) {
  enum { ARRAYS_ON_STACK = 32 };
  const shared_executable *shared = args->executable;
  const tg_signature *signature = shared->signature;
  if (args->device_count != 1 || args->argument_count != (size_t)signature->input_count)
    return tg_pjrt_error(PJRT_INVALID_ARGUMENT,
                         "the call has the wrong number of devices or arguments");
  size_t count = args->argument_count + signature->output_count;
  tg_array on_stack[ARRAYS_ON_STACK],
      *arrays = count <= ARRAYS_ON_STACK ? on_stack : malloc(count * sizeof *arrays);
  if (!arrays) return &tg_pjrt_no_memory;
  pjrt_error *error =
      execute(&(run){args, signature, args->arguments[0], arrays, arrays + signature->input_count},
              shared->executable);
  if (arrays != on_stack) free(arrays);
  if (args->events && !error) args->events[0] = &tg_pjrt_ready_event;
  return error;
}
