/* The one way that work reaches other threads. */
#pragma once

#include "runtime/frame.h"

constexpr int TG_MAX_THREADS = 256;

/* Does tasks `begin` to `end`. `worker` is below frame->threads, and no two threads share one. */
typedef void tg_task(void *context, int64_t begin, int64_t end, int worker);

/* Runs `count` tasks, in ranges of any size, and waits for them. `nanoseconds` is a rough time for
 * them all on one thread: short work stays on the caller's. What a task computes must not depend on
 * the thread count or on the range it comes in. */
void tg_parallel_for(const tg_frame *frame, int64_t count, double nanoseconds, tg_task *task,
                     void *context);

/* Runs `body`, which must not raise. Its parallel loops start several times sooner, as workers wait
 * for them and not in OpenMP. */
void tg_keep_workers_ready(const tg_frame *frame, void (*body)(void *context), void *context);
