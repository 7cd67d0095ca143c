/* How many CPUs this process may use: its affinity, capped by its control groups' quotas.
 * tg_default_threads puts these two together. */
#pragma once

/* In whole CPUs, rounded up, or TG_MAX_THREADS if there is none. `root` holds /proc and /sys. */
int tg_cpu_quota(const char *root);

/* The CPUs of the process's affinity, but no more than `quota`. */
int tg_threads_within(int quota);
