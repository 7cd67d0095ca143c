#include "runtime/team.h"

#include "runtime/clock.h"
#include "runtime/float_mode.h"

#include <omp.h>
#include <sched.h>

enum { SPINS_BEFORE_YIELDING = 4096 };

/* A long wait may be for a thread that needs this CPU. */
static void spin(int64_t spins) {
  if (spins >= SPINS_BEFORE_YIELDING) sched_yield();
#if defined(__x86_64__)
  _mm_pause();
#endif
}

static uint64_t span(uint64_t first, uint64_t end) { return first | end << 32; }
static bool is_empty(uint64_t grains) { return (uint32_t)grains == grains >> 32; }

static int64_t first_task(const tg_job *job, int64_t grain) {
  return job->count / job->grains * grain + job->count % job->grains * grain / job->grains;
}

/* Takes half of what is left, again and again. Returns the job's workers, or 0 if it took none. */
static int drain(tg_share *share, bool is_own, int worker) {
  int workers = 0;
  for (uint64_t seen = share->left; !is_empty(seen);) {
    const uint32_t first = (uint32_t)seen, end = seen >> 32, taken = (end - first + 1) / 2;
    const uint32_t from = is_own ? first : end - taken;
    const uint64_t rest = is_own ? span(first + taken, end) : span(first, from);
    if (!atomic_compare_exchange_weak(&share->left, &seen, rest)) continue;
    const tg_job *job = &share->job;
    workers = job->workers;
    job->task(job->context, first_task(job, from), first_task(job, from + taken), worker);
    share->unfinished -= (int)taken;
    seen = share->left;
  }
  return workers;
}

static void help_others(tg_team *team, int worker, int workers) {
  for (int i = 1; i < workers; i++) drain(&team->shares[(worker + i) % workers], false, worker);
}

/* Returns whether it found any work. */
static bool serve(tg_team *team, int worker) {
  tg_share *own = &team->shares[worker];
  bool has_helped = false;
  for (int64_t spins = 0;; spin(spins++)) {
    const int workers = drain(own, true, worker);
    help_others(team, worker, workers);
    if (workers) {
      has_helped = true;
      spins = 0;
    }
    if (own->is_dismissed) return has_helped;
  }
}

static void deal(tg_team *team, const tg_job *job) {
  for (int w = job->workers - 1; w >= 0; w--) {
    const int first = job->grains * w / job->workers, end = job->grains * (w + 1) / job->workers;
    team->shares[w].job = *job;
    atomic_store_explicit(&team->shares[w].unfinished, end - first, memory_order_relaxed);
    atomic_store_explicit(&team->shares[w].left, span(first, end), memory_order_release);
  }
}

static void take_part(void *context) {
  tg_team *team = context;
  drain(&team->shares[0], true, 0);
  help_others(team, 0, team->shares[0].job.workers);
}

void tg_post_job(tg_team *team, const tg_job *job) {
  deal(team, job);
  take_part(team);
  for (int w = 0; w < job->workers; w++)
    for (int64_t spins = 0; team->shares[w].unfinished; spins++) spin(spins);
}

/* OpenMP ends the workers that a smaller team leaves out, so every team has them all. */
static int64_t run_team(const tg_frame *frame, void (*body)(void *), void *context) {
  tg_team *team = frame->team;
  int64_t finished = 0;
  atomic_bool has_idler = false;
#pragma omp parallel num_threads(frame->threads)
  if (omp_get_thread_num() == 0) {
    body(context);
    finished = tg_nanoseconds_now();
  } else {
    const uint64_t mode = tg_enter_ieee_mode();
    if (!serve(team, omp_get_thread_num()) && omp_get_thread_num() == 1) has_idler = true;
    tg_leave_ieee_mode(mode);
  }
  return has_idler ? tg_nanoseconds_now() - finished : 0;
}

static void empty_shares(const tg_frame *frame, bool are_dismissed) {
  for (int w = 0; w < frame->threads; w++) {
    atomic_init(&frame->team->shares[w].left, 0);
    atomic_init(&frame->team->shares[w].is_dismissed, are_dismissed);
  }
}

int64_t tg_assemble_for_job(const tg_frame *frame, const tg_job *job) {
  empty_shares(frame, true);
  deal(frame->team, job);
  return run_team(frame, take_part, frame->team);
}

typedef struct meeting {
  const tg_frame *frame;
  void (*body)(void *);
  void *context;
} meeting;

static void hold_meeting(void *context) {
  const meeting *m = context;
  tg_team *team = m->frame->team;
  team->is_assembled = true;
  m->body(m->context);
  team->is_assembled = false;
  for (int w = 1; w < m->frame->threads; w++) team->shares[w].is_dismissed = true;
}

int64_t tg_assemble(const tg_frame *frame, void (*body)(void *), void *context) {
  empty_shares(frame, false);
  return run_team(frame, hold_meeting, &(meeting){frame, body, context});
}
