/* Deciding when work repays other threads. */
#include "runtime/clock.h"
#include "runtime/team.h"

#include <pthread.h>

enum {
  NANOSECONDS_PER_THREAD = 2500, /* less work than this does not repay a thread's start */
  NANOSECONDS_PER_GRAIN = 1500,
  MOST_GRAINS_PER_THREAD = 64,
  NANOSECONDS_LATE = 1000000,   /* a worker this late has no CPU to run on */
  PATIENCE = 8,                 /* how many times as long as it was late it is then left alone */
  NANOSECONDS_AWAKE = 2000000,  /* OpenMP's idle workers spin for longer than this, then sleep */
  NANOSECONDS_TO_WAKE = 150000, /* about the work that repays waking them */
};

/* OpenMP's workers do not survive a fork, and it would wait for them for ever. */
static bool is_forked_child;
static void note_fork(void) { is_forked_child = true; }
[[gnu::constructor]] static void watch_for_forks(void) {
  pthread_atfork(nullptr, nullptr, note_fork);
}

/* Of the calling thread, as each has its own workers. */
static thread_local struct {
  int64_t last_shared, last_declined, alone_until;
  double declined; /* work in the present burst that was not shared */
  bool was_late;   /* once may be chance */
} history;

/* Sleeping workers are left alone until a burst of work has grown long enough to need them, so a
 * short program that is called now and then never waits for one. */
static bool is_worth_assembling(double nanoseconds) {
  const int64_t now = tg_nanoseconds_now();
  if (is_forked_child || now < history.alone_until) return false;
  if (now - history.last_shared < NANOSECONDS_AWAKE) return true;
  if (now - history.last_declined > NANOSECONDS_AWAKE) history.declined = 0;
  history.last_declined = now;
  history.declined += nanoseconds;
  if (history.declined < NANOSECONDS_TO_WAKE) return false;
  history.declined = 0;
  return true;
}

/* OpenMP waits even for workers that did nothing, which on a busy machine takes a time slice. */
static void note_wait(int64_t waited) {
  history.last_shared = tg_nanoseconds_now();
  const bool was_late = history.was_late;
  history.was_late = waited > NANOSECONDS_LATE;
  if (was_late && history.was_late)
    history.alone_until = history.last_shared + PATIENCE * tg_min(waited, 16L * NANOSECONDS_LATE);
}

static bool try_sharing(const tg_frame *frame, tg_job job, double nanoseconds) {
  const double each = nanoseconds / NANOSECONDS_PER_GRAIN / job.workers;
  const int grains =
      job.workers * (each < MOST_GRAINS_PER_THREAD ? (int)each : MOST_GRAINS_PER_THREAD);
  job.grains = (int)tg_min(job.count, grains);
  if (frame->team->is_assembled) {
    tg_post_job(frame->team, &job);
    return true;
  }
  if (!is_worth_assembling(nanoseconds)) return false;
  note_wait(tg_assemble_for_job(frame, &job));
  frame->team->has_shared = true;
  return true;
}

void tg_parallel_for(const tg_frame *frame, int64_t count, double nanoseconds, tg_task *task,
                     void *context) {
  int workers = (int)tg_min(frame->threads, count);
  if (nanoseconds < (double)workers * NANOSECONDS_PER_THREAD)
    workers = (int)(nanoseconds * (1.0 / NANOSECONDS_PER_THREAD));
  if (count > 0 &&
      (workers < 2 || !try_sharing(frame, (tg_job){task, context, count, 0, workers}, nanoseconds)))
    task(context, 0, count, 0);
}

void tg_keep_workers_ready(const tg_frame *frame, void (*body)(void *), void *context) {
  if (is_worth_assembling(0))
    note_wait(tg_assemble(frame, body, context));
  else
    body(context);
}
