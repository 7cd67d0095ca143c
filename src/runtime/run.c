#include "runtime/run.h"

#include "runtime/float_mode.h"
#include "runtime/memory_pool.h"
#include "runtime/profile.h"
#include "runtime/team.h"

#include <string.h>

struct tg_prepared {
  const tg_plan *plan;
  char *kept;
  void **frozen_arguments; /* NULL for the others */
};

typedef struct execution {
  const tg_steps *steps;
  tg_frame frame;
} execution;

static void *borrow(tg_scope *scope, int64_t bytes) {
  void *block = tg_pool_borrow(bytes);
  if (!block)
    tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory: running the program needs %lld bytes",
             (long long)bytes);
  return block;
}

static void bind(uintptr_t *slots, const tg_prepared *prepared, void *const *arguments,
                 void *const *results) {
  const tg_plan *plan = prepared->plan;
  slots[TG_SLOT_ZERO] = 0;
  slots[TG_SLOT_KEPT] = (uintptr_t)prepared->kept;
  uintptr_t *next = slots + TG_SLOT_FIRST_ARGUMENT;
  for (int i = 0; i < plan->arguments.count; i++) {
    void *frozen = prepared->frozen_arguments[i];
    *next++ = (uintptr_t)(frozen ? frozen : arguments[i]);
  }
  if (!results) return;
  for (int i = 0; i < plan->results.count; i++) *next++ = (uintptr_t)results[i];
  TG_EACH(rescue, plan->rescues) {
    if (arguments[rescue->argument] != results[rescue->result]) continue;
    const tg_buffer *argument = plan->arguments.items[rescue->argument];
    slots[argument->slot] = slots[TG_SLOT_ARENA] + rescue->offset;
    memcpy((void *)slots[argument->slot], arguments[rescue->argument], argument->bytes);
  }
}

static void run_steps(tg_scope *, void *context) {
  execution *e = context;
  tg_run_steps(e->steps, &e->frame);
}

/* One borrowed block holds the slots, each worker's scratch, and the arena. */
static void execute(execution *e, const tg_prepared *prepared, const tg_needs *needs,
                    void *const *arguments, void *const *results) {
  const tg_plan *plan = prepared->plan;
  tg_frame *frame = &e->frame;
  frame->threads = (int)tg_clamp(frame->threads, 1, TG_MAX_THREADS);
  tg_team team;
  team.is_assembled = team.has_shared = false;
  frame->team = &team;
  frame->nest_scratch_offset = needs->step_scratch_bytes;
  frame->scratch_stride =
      needs->step_scratch_bytes + tg_round_up(plan->nest_scratch_bytes, TG_ALIGNMENT);
  int64_t scratch_at = tg_round_up(plan->slot_count * (int64_t)sizeof(uintptr_t), TG_ALIGNMENT);
  int64_t arena_at = scratch_at + frame->threads * frame->scratch_stride;
  int64_t bytes = arena_at + needs->arena_bytes + TG_ARENA_SLACK;

  char *block = borrow(frame->scope, bytes);
  frame->slots = (uintptr_t *)block;
  frame->scratch = block + scratch_at;
  frame->slots[TG_SLOT_ARENA] = (uintptr_t)(block + arena_at);
  bind(frame->slots, prepared, arguments, results);

  uint64_t mode = tg_enter_ieee_mode();
  tg_status status = tg_try(frame->scope, run_steps, e);
  tg_leave_ieee_mode(mode);
  frame->team = nullptr;
  tg_pool_return(block, bytes);
  if (status != TG_OK) tg_raise_from(frame->scope, frame->scope);
}

static void return_kept(void *context) {
  tg_prepared *prepared = context;
  tg_pool_return(prepared->kept, prepared->plan->kept_bytes + TG_ARENA_SLACK);
}

tg_prepared *tg_prepare(tg_scope *scope, const tg_plan *plan, void *const *arguments, int threads) {
  tg_prepared *prepared = TG_NEW(scope, tg_prepared);
  prepared->plan = plan;
  prepared->frozen_arguments = TG_NEW_ARRAY(scope, void *, plan->arguments.count);
  for (int i = 0; i < plan->arguments.count; i++)
    if (plan->arguments.items[i]->is_frozen) prepared->frozen_arguments[i] = arguments[i];
  if (!plan->frozen_steps.count) return prepared;

  prepared->kept = borrow(scope, plan->kept_bytes + TG_ARENA_SLACK);
  tg_defer(scope, return_kept, prepared);
  execution e = {&plan->frozen_steps, {.threads = threads, .scope = scope}};
  execute(&e, prepared, &plan->frozen_needs, prepared->frozen_arguments, nullptr);
  return prepared;
}

void tg_profile_plan(tg_scope *scope, const tg_prepared *prepared, void *const *arguments,
                     void *const *results, int threads, tg_profile *profile) {
  const tg_plan *plan = prepared->plan;
  execution e = {&plan->steps, {.threads = threads, .scope = scope, .profile = profile}};
  execute(&e, prepared, &plan->needs, arguments, results);
}

void tg_run_plan(tg_scope *scope, const tg_prepared *prepared, void *const *arguments,
                 void *const *results, int threads) {
  tg_profile_plan(scope, prepared, arguments, results, threads, nullptr);
}
