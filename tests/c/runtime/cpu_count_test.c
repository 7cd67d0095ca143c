/* Containers' quotas, in a folder that stands for the root of the file system. */
#include "runtime/cpu_count.h"

#include "base/text.h"
#include "runtime/parallel.h"
#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define GROUPS "/proc/self/cgroup"
#define MOUNT "/sys/fs/cgroup"

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
  return remove(path);
}

static void remove_tree(void *root) { nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static const char *new_root(tg_scope *scope) {
  char *root = mkdtemp(tg_format(scope, "/tmp/tegula-XXXXXX"));
  assert_non_null(root);
  tg_defer(scope, remove_tree, root);
  return root;
}

static void put(tg_scope *scope, const char *root, const char *name, const char *contents) {
  const char *path = tg_format(scope, "%s%s", root, name);
  for (const char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));)
    mkdir(tg_copy_string(scope, path, slash - path), 0700);
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(contents, file);
  fclose(file);
}

TEST(version_2_gives_the_least_quota_of_the_enclosing_groups) {
  const char *root = new_root(scope);
  assert_int_equal(tg_cpu_quota(root), TG_MAX_THREADS);
  put(scope, root, GROUPS, "0::/pod/job\n");
  put(scope, root, MOUNT "/pod/job/cpu.max", "max 100000\n");
  put(scope, root, MOUNT "/other/cpu.max", "100000 100000\n");
  assert_int_equal(tg_cpu_quota(root), TG_MAX_THREADS);
  put(scope, root, MOUNT "/pod/cpu.max", "250000 100000\n");
  assert_int_equal(tg_cpu_quota(root), 3);
  put(scope, root, MOUNT "/pod/job/cpu.max", "1000 100000\n");
  assert_int_equal(tg_cpu_quota(root), 1);
}

TEST(a_container_sees_its_own_group_as_the_top) {
  const char *root = new_root(scope);
  put(scope, root, GROUPS, "0::/\n");
  put(scope, root, MOUNT "/cpu.max", "400000 100000\n");
  assert_int_equal(tg_cpu_quota(root), 4);
}

/* The group's name is the host's, and only the group itself is mounted. */
TEST(version_1_follows_the_cpu_controller) {
  const char *root = new_root(scope);
  put(scope, root, GROUPS, "5:cpuset:/pinned\n4:cpu,cpuacct:/docker/1f\n0::/\n");
  put(scope, root, MOUNT "/cpu/cpu.cfs_period_us", "50000\n");
  put(scope, root, MOUNT "/cpu/cpu.cfs_quota_us", "-1\n");
  assert_int_equal(tg_cpu_quota(root), TG_MAX_THREADS);
  put(scope, root, MOUNT "/cpu/cpu.cfs_quota_us", "100000\n");
  assert_int_equal(tg_cpu_quota(root), 2);
}

TEST(a_quota_caps_the_threads) { assert_int_equal(tg_threads_within(1), 1); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(version_2_gives_the_least_quota_of_the_enclosing_groups),
      cmocka_unit_test(a_container_sees_its_own_group_as_the_top),
      cmocka_unit_test(version_1_follows_the_cpu_controller),
      cmocka_unit_test(a_quota_caps_the_threads),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
