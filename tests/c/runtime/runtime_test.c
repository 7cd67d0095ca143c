/* Threads, the pool and interrupts. */
#include "runtime/float_mode.h"
#include "runtime/memory_pool.h"
#include "runtime/run.h"
#include "runtime/team.h"
#include "support/trial.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 3 };

typedef struct tally {
  atomic_int *visits, busy[THREADS], faults;
} tally;

static void visit(void *context, int64_t begin, int64_t end, int worker) {
  tally *t = context;
  t->faults += t->busy[worker]++ || begin >= end || !tg_is_ieee_mode(tg_float_mode());
  for (int64_t i = begin; i < end; i++) t->visits[i]++;
  t->busy[worker]--;
}

static bool visits_each_once(const tg_frame *frame, int64_t count, double nanoseconds) {
  tally t = {.visits = TG_NEW_ARRAY(frame->scope, atomic_int, count)};
  tg_parallel_for(frame, count, nanoseconds, visit, &t);
  for (int64_t i = 0; i < count; i++) t.faults += t.visits[i] != 1;
  return !t.faults;
}

typedef struct series {
  tg_frame frame;
  int failures;
} series;

static void run_jobs_of_many_sizes(void *context) {
  series *s = context;
  for (int64_t count = 0; count < 100000; count = count * 3 + 1)
    for (int64_t time = 10; time < 100000000; time *= 5)
      s->failures += !visits_each_once(&s->frame, count, (double)time);
}

TEST(every_task_runs_once) {
  tg_team team = {};
  series s = {.frame = {.threads = THREADS, .team = &team, .scope = scope}};
  run_jobs_of_many_sizes(&s);
  for (int i = 0; i < 5; i++) tg_assemble(&s.frame, run_jobs_of_many_sizes, &s);
  assert_int_equal(s.failures, 0);
}

TEST(default_threads_follow_affinity) {
  cpu_set_t all, one;
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  assert_in_range(tg_default_threads(), 1, CPU_COUNT(&all));
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  assert_int_equal(tg_default_threads(), 1);
  assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

TEST(the_pool_reuses_blocks_and_gives_them_back) {
  tg_pool_trim();
  size_t before = tg_memory_in_use();
  for (size_t bytes = 0; bytes < 9000000; bytes = bytes * 5 + 1) {
    char *first = tg_pool_borrow(bytes), *second = tg_pool_borrow(bytes);
    assert_true(first && second && (uintptr_t)first % TG_ALIGNMENT == 0);
    memset(first, 1, bytes);
    tg_pool_return(first, bytes);
    tg_pool_return(second, bytes);
    assert_ptr_equal(tg_pool_borrow(bytes), second);
    assert_ptr_equal(tg_pool_borrow(bytes), first);
    tg_pool_return(first, bytes);
    tg_pool_return(second, bytes);
  }
  assert_null(tg_pool_borrow(SIZE_MAX));
  tg_pool_trim();
  assert_int_equal(tg_memory_in_use(), before);
}

static bool stop(void) { return true; }

TEST(an_endless_loop_of_steps_can_be_interrupted) {
  const char *text = FILL(scope,
                          "func.func @main(%x: $V, %go: tensor<i1>) -> $V {\n"
                          "  %y = stablehlo.while(%a = %x) : $V cond {\n"
                          "    stablehlo.return %go : tensor<i1>\n"
                          "  } do {\n"
                          "    %b = stablehlo.not %a : $V\n"
                          "    stablehlo.return %b : $V\n"
                          "  }\n"
                          "  return %y : $V\n}",
                          'V', "tensor<99xi32>");
  trial t = start_trial(scope, text, 1, 1);
  assert_int_equal(count_steps(plan_of(&t, (tg_options){}), "loop"), 1);
  tg_executable *executable = compile_trial(&t, (tg_options){});
  int32_t result[99];
  tg_set_interrupt_check(stop);
  tg_status status = tg_run_unchecked(executable, (void *[]){t.inputs[0].data, t.inputs[1].data},
                                      (void *[]){result});
  tg_set_interrupt_check(nullptr);
  assert_int_equal(status, TG_INTERRUPTED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_task_runs_once),
      cmocka_unit_test(default_threads_follow_affinity),
      cmocka_unit_test(the_pool_reuses_blocks_and_gives_them_back),
      cmocka_unit_test(an_endless_loop_of_steps_can_be_interrupted),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
