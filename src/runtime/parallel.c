#include "runtime/parallel.h"

#include "runtime/clock.h"
#include "runtime/float_mode.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
  NANOSECONDS_PER_THREAD = 2500, /* less work than this does not repay a thread's start */
  NANOSECONDS_PER_GRAIN = 1500,
  MOST_GRAINS_PER_THREAD = 64,
  NANOSECONDS_LATE = 1000000,   /* a worker this late has no CPU to run on */
  PATIENCE = 8,                 /* how many times as long as it was late it is then left alone */
  NANOSECONDS_AWAKE = 2000000,  /* OpenMP's idle workers spin for longer than this, then sleep */
  NANOSECONDS_TO_WAKE = 150000, /* about the work that repays waking them */
};

/* The grains that are left of one worker's share: the first in the low half of the word, and the
 * end in the high half. The owner takes from the front, and others from the back, so that a share
 * is mostly worked on by the same core in each step. */
typedef struct share {
  _Alignas(TG_ALIGNMENT) _Atomic uint64_t left;
} share;

typedef struct job {
  tg_task *task;
  void *context;
  int64_t count, grains;
  int workers;
  int64_t time_alone; /* the caller's, if it did every task; else zero */
  share shares[TG_MAX_THREADS];
} job;

/* OpenMP's workers do not survive a fork, and it would wait for them for ever. */
static bool is_forked_child;
static void note_fork(void) { is_forked_child = true; }
__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

static uint64_t span(uint64_t first, uint64_t end) { return first | end << 32; }

static int64_t first_task(const job *j, int64_t grain) {
  return j->count / j->grains * grain + j->count % j->grains * grain / j->grains;
}

/* Takes half of what is left, again and again. Returns how many grains that made. */
static int64_t drain(job *j, int owner, int worker) {
  int64_t done = 0;
  _Atomic uint64_t *left = &j->shares[owner].left;
  for (uint64_t seen = *left; (uint32_t)seen < seen >> 32;) {
    uint32_t first = (uint32_t)seen, end = seen >> 32, taken = (end - first + 1) / 2;
    uint32_t from = owner == worker ? first : end - taken;
    uint64_t rest = owner == worker ? span(first + taken, end) : span(first, from);
    if (!atomic_compare_exchange_weak(left, &seen, rest)) continue;
    j->task(j->context, first_task(j, from), first_task(j, from + taken), worker);
    done += taken;
    seen = *left;
  }
  return done;
}

static void work(job *j, int worker) {
  int64_t done = 0, start = worker ? 0 : tg_nanoseconds_now();
  for (int i = 0; i < j->workers; i++) done += drain(j, (worker + i) % j->workers, worker);
  if (!worker && done == j->grains) j->time_alone = tg_nanoseconds_now() - start;
}

/* Returns the job's time_alone. */
static __attribute__((noinline)) int64_t share_out(int workers, int64_t count, double nanoseconds,
                                                   tg_task *task, void *context) {
  job j;
  j.task = task;
  j.context = context;
  j.count = count;
  j.workers = workers;
  j.time_alone = 0;
  double grains_each = nanoseconds / NANOSECONDS_PER_GRAIN / workers;
  j.grains =
      tg_min(count, workers * (grains_each < MOST_GRAINS_PER_THREAD ? (int64_t)grains_each
                                                                    : MOST_GRAINS_PER_THREAD));
  for (int w = 0; w < workers; w++)
    atomic_init(&j.shares[w].left, span(j.grains * w / workers, j.grains * (w + 1) / workers));
#pragma omp parallel num_threads(workers)
  {
    uint64_t mode = tg_enter_ieee_mode();
    work(&j, omp_get_thread_num());
    tg_leave_ieee_mode(mode);
  }
  return j.time_alone;
}

/* Of the calling thread, as each has its own workers. */
static _Thread_local struct {
  int64_t last_shared, last_declined, alone_until;
  double declined; /* work in the present burst that was not shared */
  bool was_late;   /* once may be chance */
} history;

/* Sleeping workers are left alone until a burst of work has grown long enough to need them, so a
 * short program that is called now and then never waits for one. */
static bool is_worth_sharing(int64_t now, double nanoseconds) {
  if (now < history.alone_until) return false;
  if (now - history.last_shared < NANOSECONDS_AWAKE) return true;
  if (now - history.last_declined > NANOSECONDS_AWAKE) history.declined = 0;
  history.last_declined = now;
  history.declined += nanoseconds;
  if (history.declined < NANOSECONDS_TO_WAKE) return false;
  history.declined = 0;
  return true;
}

static bool try_sharing(int workers, int64_t count, double nanoseconds, tg_task *task,
                        void *context) {
  int64_t start = tg_nanoseconds_now();
  if (is_forked_child || !is_worth_sharing(start, nanoseconds)) return false;
  int64_t time_alone = share_out(workers, count, nanoseconds, task, context);
  history.last_shared = tg_nanoseconds_now();
  /* OpenMP waits even for workers that did nothing, which on a busy machine takes a time slice. */
  int64_t waited = history.last_shared - start - time_alone;
  bool was_late = history.was_late;
  history.was_late = time_alone && waited > NANOSECONDS_LATE;
  if (was_late && history.was_late)
    history.alone_until = history.last_shared + PATIENCE * tg_min(waited, 16L * NANOSECONDS_LATE);
  return true;
}

void tg_parallel_for(const tg_frame *frame, int64_t count, double nanoseconds, tg_task *task,
                     void *context) {
  int workers = (int)tg_min(frame->threads, count);
  if (nanoseconds < (double)workers * NANOSECONDS_PER_THREAD)
    workers = (int)(nanoseconds * (1.0 / NANOSECONDS_PER_THREAD));
  if (count > 0 && (workers < 2 || !try_sharing(workers, count, nanoseconds, task, context)))
    task(context, 0, count, 0);
}
