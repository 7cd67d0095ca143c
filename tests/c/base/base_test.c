#include "base/dtype.h"
#include "base/map.h"
#include "base/text.h"
#include "support/test.h"

#include <math.h>

TEST(narrow_floats_survive_a_round_trip) {
  for (tg_dtype dtype = TG_F4E2M1FN; dtype <= TG_F16; dtype++)
    for (uint64_t bits = 0; bits < 1ULL << tg_dtypes[dtype].bits; bits++) {
      double value = tg_decode_float(dtype, bits);
      if (isnan(value))
        assert_true(isnan(tg_decode_float(dtype, tg_encode_float(dtype, value))));
      else
        assert_int_equal(tg_encode_float(dtype, value), bits);
    }
}

TEST(encoding_rounds_ties_to_even_and_overflows_by_format) {
  assert_true(tg_decode_float(TG_BF16, tg_encode_float(TG_BF16, 1900)) == 1904);
  assert_true(tg_decode_float(TG_F16, tg_encode_float(TG_F16, 2049)) == 2048);
  assert_true(isinf(tg_decode_float(TG_F16, tg_encode_float(TG_F16, 65520))));
  assert_true(isnan(tg_decode_float(TG_F8E4M3FN, tg_encode_float(TG_F8E4M3FN, 465))));
  assert_true(tg_decode_float(TG_F4E2M1FN, tg_encode_float(TG_F4E2M1FN, -100)) == -6);
}

TEST(a_map_keeps_its_entries_as_it_grows) {
  tg_map map = {};
  static int values[1000];
  for (int i = 0; i < 1000; i++) *tg_map_slot(scope, &map, &i, sizeof i) = &values[i];
  for (int i = 0; i < 1000; i++) assert_ptr_equal(tg_map_get(&map, &i, sizeof i), &values[i]);
  assert_null(tg_map_get(&map, "absent", 6));
}

static void count_call(void *calls) { ++*(int *)calls; }

static void raise_after_deferring(tg_scope *scope, void *calls) {
  tg_defer(tg_child_scope(scope), count_call, calls);
  tg_raise(scope, TG_BAD_PROGRAM, &(tg_location){.file = "a.mlir", .line = 3, .column = 7}, "no %s",
           tg_format(scope, "op %d", 4));
}

TEST(a_raise_names_its_place_and_cleanups_run) {
  tg_scope inner = {};
  int calls = 0;
  assert_int_equal(tg_try(&inner, raise_after_deferring, &calls), TG_BAD_PROGRAM);
  tg_scope_release(&inner);
  assert_string_equal(inner.message, "a.mlir:3:7: error: no op 4");
  assert_int_equal(calls, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(narrow_floats_survive_a_round_trip),
      cmocka_unit_test(encoding_rounds_ties_to_even_and_overflows_by_format),
      cmocka_unit_test(a_map_keeps_its_entries_as_it_grows),
      cmocka_unit_test(a_raise_names_its_place_and_cleanups_run),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
