/* A run's threads, and how a job's tasks are dealt among them. */
#pragma once

#include "runtime/parallel.h"

#include <stdatomic.h>

typedef struct tg_job {
  tg_task *task;
  void *context;
  int64_t count;
  int grains, workers;
} tg_job;

/* All that one worker needs is in one cache line, as each that crosses cores costs up to 0.2 us. */
typedef struct tg_share {
  /* The grains that nobody has taken: the first in the low half of the word, and the end in the
   * high half. The owner takes from the front, and others from the back, so that a share is mostly
   * worked on by the same core in each step. */
  alignas(TG_ALIGNMENT) _Atomic uint64_t left;
  atomic_int unfinished;
  atomic_bool is_dismissed;
  tg_job job; /* to be read only while holding one of the share's grains */
} tg_share;

typedef struct tg_team {
  bool is_assembled; /* its workers are waiting for jobs */
  bool has_shared;   /* a job has gone to workers since this was last cleared */
  tg_share shares[TG_MAX_THREADS];
} tg_team;

/* Each starts the workers, and returns how long the caller then waited for any that never helped.
 * The first runs one job. The second runs `body`, which may post many, and must not raise. */
int64_t tg_assemble_for_job(const tg_frame *frame, const tg_job *job);
int64_t tg_assemble(const tg_frame *frame, void (*body)(void *context), void *context);

/* Runs a job on an assembled team. */
void tg_post_job(tg_team *team, const tg_job *job);
