/* Living in somebody else's process: their threads, forks and floating-point mode. */
#include "support/api.h"

#include "runtime/float_mode.h"

#include <fenv.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLER_COUNT = 8, CHILD_SECONDS = 60 };

typedef struct shared_run {
  tg_executable *executable;
  tg_array input, expected;
} shared_run;

/* The expected bits come from one thread, and the executable has two. */
static shared_run start_shared_run(void) {
  shared_run run = {.executable = compile_text(threaded_program, &(tg_options){.threads = 2})};
  tg_executable *serial = compile_text(threaded_program, &(tg_options){.threads = 1});
  assert_ok(tg_array_random(&tg_executable_signature(serial)->inputs[0].shape, 1, &run.input));
  assert_ok(tg_run(serial, &run.input, 1, &run.expected, 1));
  tg_executable_release(serial);
  return run;
}

static void end_shared_run(shared_run *run) {
  tg_array_free(&run->input);
  tg_array_free(&run->expected);
  tg_executable_release(run->executable);
}

/* Returns its argument if all went well. */
static void *repeat_run(void *context) {
  const shared_run *run = context;
  bool is_same = true;
  for (int i = 0; i < 3 && is_same; i++) {
    tg_array output = {};
    is_same = tg_run(run->executable, &run->input, 1, &output, 1) == TG_OK &&
              !memcmp(output.data, run->expected.data, tg_shape_bytes(&output.shape));
    tg_array_free(&output);
  }
  return is_same ? context : nullptr;
}

static void run_on_many_threads(void *(*body)(void *), void *context) {
  pthread_t callers[CALLER_COUNT];
  for (int i = 0; i < CALLER_COUNT; i++)
    assert_int_equal(pthread_create(&callers[i], nullptr, body, context), 0);
  for (int i = 0; i < CALLER_COUNT; i++) {
    void *outcome;
    pthread_join(callers[i], &outcome);
    assert_ptr_equal(outcome, context);
  }
}

TEST(threads_that_share_an_executable_get_the_same_bits) {
  shared_run run = start_shared_run();
  run_on_many_threads(repeat_run, &run);
  end_shared_run(&run);
}

static void *run_every_size(void *executable) {
  float ones[100], sum = 0;
  tg_array output = {.data = &sum, .shape.dtype = TG_F32};
  for (size_t size = 1; size <= TG_COUNT_OF(ones); size++) {
    ones[size - 1] = 1;
    tg_array input = vector_of(ones, (int64_t)size);
    if (tg_run(executable, &input, 1, &output, 1) != TG_OK || sum != (float)size) return nullptr;
  }
  return executable;
}

TEST(threads_may_specialise_and_evict_at_once) {
  tg_executable *executable = compile_text(dynamic_program, nullptr);
  run_on_many_threads(run_every_size, executable);
  tg_executable_release(executable);
  tg_trim_memory();
  assert_int_equal(tg_memory_in_use(), 0);
}

TEST(forked_child_runs_after_its_parent_used_threads) {
  shared_run run = start_shared_run();
  assert_non_null(repeat_run(&run));
  pid_t child = fork();
  if (!child) {
    alarm(CHILD_SECONDS);
    _exit(repeat_run(&run) ? 0 : 1);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  end_shared_run(&run);
}

TEST(callers_rounding_mode_is_neither_used_nor_changed) {
  shared_run run = start_shared_run();
  fesetround(FE_UPWARD);
  tg_executable_release(run.executable);
  run.executable = compile_text(threaded_program, nullptr);
  void *outcome = repeat_run(&run);
  volatile float one = 1, tiny = 1e-20F, sum = one + tiny;
  fesetround(FE_TONEAREST);
  assert_non_null(outcome);
  assert_true(sum > 1);
  end_shared_run(&run);
}

#ifdef __x86_64__
enum { FLUSH_TO_ZERO = 0x8040 };
#else
enum { FLUSH_TO_ZERO = 1 << 24 };
#endif

TEST(callers_flushing_of_subnormals_is_neither_used_nor_changed) {
  tg_executable *executable = compile_text(dynamic_program, nullptr);
  float x = 0x1p-70F, square = 0;
  tg_array input = vector_of(&x, 1), output = {.data = &square, .shape.dtype = TG_F32};
  tg_set_float_mode(TG_IEEE_MODE | FLUSH_TO_ZERO);
  tg_status status = tg_run(executable, &input, 1, &output, 1);
  uint64_t left = tg_float_mode();
  tg_set_float_mode(TG_IEEE_MODE);
  assert_ok(status);
  assert_true(square == 0x1p-140F);
  assert_int_equal(left & FLUSH_TO_ZERO, FLUSH_TO_ZERO);
  tg_executable_release(executable);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_that_share_an_executable_get_the_same_bits),
      cmocka_unit_test(threads_may_specialise_and_evict_at_once),
      cmocka_unit_test(forked_child_runs_after_its_parent_used_threads),
      cmocka_unit_test(callers_rounding_mode_is_neither_used_nor_changed),
      cmocka_unit_test(callers_flushing_of_subnormals_is_neither_used_nor_changed),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
