/* Against StableHLO's own files, when they are there. */
#include "files/file.h"
#include "support/reading.h"
#include "support/test.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#define FOLDER "../shared/conformance/bytecode"

static void free_glob(void *found) { globfree(found); }

static const glob_t *artifacts(tg_scope *scope) {
  if (access(FOLDER, R_OK)) skip();
  glob_t *found = TG_NEW(scope, glob_t);
  assert_int_equal(glob(FOLDER "/*.bc", 0, nullptr, found), 0);
  tg_defer(scope, free_glob, found);
  return found;
}

static void forget_locations(const tg_block *block) {
  TG_EACH(op, block->ops) {
    (*op)->location = nullptr;
    TG_EACH(region, (*op)->regions) forget_locations(*region);
  }
}

static const char *ops_in(tg_scope *scope, const char *path) {
  tg_bytes file = tg_read_file(scope, path);
  tg_module *module =
      tg_read(scope, (tg_source){.name = path, .bytes = file.data, .length = file.length});
  assert_true(module->functions.count > 100);
  TG_EACH(function, module->functions) forget_locations((*function)->body);
  return printed(scope, module);
}

TEST(each_version_reads_as_its_text) {
  const glob_t *found = artifacts(scope);
  for (size_t i = 0; i < found->gl_pathc; i++) {
    const char *path = found->gl_pathv[i], *ops = ops_in(scope, path);
    assert_string_equal(ops,
                        ops_in(scope, tg_copy_string(scope, path, strlen(path) - strlen(".bc"))));
    assert_string_equal(ops, printed(scope, read_text(scope, ops)));
  }
}

TEST(a_cut_file_is_called_truncated) {
  tg_bytes file = tg_read_file(scope, artifacts(scope)->gl_pathv[0]);
  for (size_t length = 4; length < file.length; length += 97)
    assert_unreadable(file.data, length, TG_BAD_PROGRAM, "truncated");
}

TEST(other_versions_and_producers_are_named) {
  static const char newer[] = "ML\xefR\x0dStableHLO_v1.31.2", plain[] = "ML\xefR\x0dMLIR22.0.0git";
  assert_unreadable(newer, sizeof newer, TG_UNSUPPORTED,
                    "StableHLO 1.31.2 in format 6, and Tegula reads 1.0 to 1.20");
  assert_unreadable(plain, sizeof plain, TG_UNSUPPORTED, "not a StableHLO portable artifact");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_version_reads_as_its_text),
      cmocka_unit_test(a_cut_file_is_called_truncated),
      cmocka_unit_test(other_versions_and_producers_are_named),

  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
