#include "runtime/cpu_count.h"

#include "runtime/parallel.h"
#include "runtime/run.h"

#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads up to two positive integers from a file. "max" and -1, which mean no quota, give zero. */
static void read_numbers(const char *folder, const char *name, int64_t *first, int64_t *second) {
  char path[PATH_MAX + 32], line[64] = "", *rest;
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return;
  if (fgets(line, sizeof line, file)) {
    *first = tg_max(strtoll(line, &rest, 10), 0);
    if (second) *second = tg_max(strtoll(rest, nullptr, 10), 0);
  }
  fclose(file);
}

static int64_t quota_in(const char *folder) {
  int64_t time = 0, period = 0;
  read_numbers(folder, "cpu.max", &time, &period);
  read_numbers(folder, "cpu.cfs_quota_us", &time, nullptr);
  read_numbers(folder, "cpu.cfs_period_us", &period, nullptr);
  return time && period ? tg_ceil_div(time, period) : TG_MAX_THREADS;
}

/* The least quota of a group and those above it. */
static int64_t quota_of(const char *root, const char *mount, const char *group) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s%s%s/", root, mount, group);
  int64_t least = TG_MAX_THREADS;
  for (char *slash; (slash = strrchr(folder + strlen(root) + strlen(mount), '/'));) {
    *slash = 0;
    least = tg_min(least, quota_in(folder));
  }
  return least;
}

/* Each line is "number:controllers:group"; version 2 lists no controllers. */
int tg_cpu_quota(const char *root) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
  FILE *file = fopen(path, "re");
  if (!file) return TG_MAX_THREADS;
  int64_t quota = TG_MAX_THREADS;
  for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
    line[strcspn(line, "\n")] = 0;
    const char *controllers = strchr(line, ':');
    const char *group = controllers ? strchr(controllers + 1, ':') : nullptr;
    if (group && group == controllers + 1)
      quota = tg_min(quota, quota_of(root, "/sys/fs/cgroup", group + 1));
    else if (group && (strstr(line, "cpu,") || strstr(line, "cpu:")))
      quota = tg_min(quota, quota_of(root, "/sys/fs/cgroup/cpu", group + 1));
  }
  fclose(file);
  return (int)quota;
}

int tg_threads_within(int quota) {
  /* OpenMP's count may be an old one, but only it knows the rest if it has bound this thread. */
  cpu_set_t cpus;
  bool is_known =
      omp_get_proc_bind() == omp_proc_bind_false && !sched_getaffinity(0, sizeof cpus, &cpus);
  return (int)tg_clamp(is_known ? CPU_COUNT(&cpus) : omp_get_num_procs(), 1, quota);
}

int tg_default_threads(void) {
  static atomic_int quota;
  if (!quota) quota = tg_cpu_quota("");
  return tg_threads_within(quota);
}
