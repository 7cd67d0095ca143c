/* A report catches a wrong kernel, and names its op as the first bad one. */
#include "kernels/chain.h"
#include "support/test.h"

#include <string.h>
#include <sys/mman.h>
#include <tegula/report.h>
#include <unistd.h>

static const char model[] =
    "func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {\n"
    "  %a = stablehlo.add %x, %x : tensor<64xf32>\n"
    "  %b = stablehlo.tanh %a : tensor<64xf32> loc(\"layers.3/aten::tanh\"(\"net.py\":12:4))\n"
    "  %c = stablehlo.exponential %b : tensor<64xf32>\n"
    "  return %c : tensor<64xf32>\n"
    "}";

/* Overwrites the table entry, in this process, with the sine's. */
static void plant_wrong_tanh(void) {
  tg_stage_table *table = TG_KERNELS(tg_chain_kernels)->stages[TG_LANES_F32];
  char *entry = (char *)(*table)[TG_LANE_TANH];
  size_t size = sizeof(*table)[TG_LANE_TANH], into_page = (uintptr_t)entry % getpagesize();
  assert_int_equal(mprotect(entry - into_page, into_page + size, PROT_READ | PROT_WRITE), 0);
  memcpy(entry, (*table)[TG_LANE_SIN], size);
}

static tg_report *report_on_model(int input_count) {
  float x[64];
  for (int i = 0; i < 64; i++) x[i] = (float)(i - 32) / 16;
  tg_program *program;
  tg_report *report;
  assert_int_equal(tg_program_read("net", model, strlen(model), &program), TG_OK);
  assert_int_equal(tg_report_create(&report), TG_OK);
  tg_report_options options = tg_report_defaults();
  options.min_pcc = 0.9999;
  assert_int_equal(tg_report_add(report, nullptr, program, nullptr, &options,
                                 &(tg_array){x, {TG_F32, 1, {64}}, nullptr}, input_count),
                   TG_OK);
  tg_program_release(program);
  return report;
}

static void assert_says(const tg_report *report, const char *format, const char *words) {
  char *text;
  assert_int_equal(tg_report_format(report, format, &text), TG_OK);
  if (!strstr(text, words)) fail_msg("no '%s' in:\n%s", words, text);
  tg_string_free(text);
}

TEST(a_planted_kernel_is_named) {
  tg_report *report = report_on_model(1);
  assert_true(tg_report_passed(report));
  tg_report_release(report);
  plant_wrong_tanh();
  for (int input_count = 0; input_count <= 1; input_count++) {
    report = report_on_model(input_count);
    assert_false(tg_report_passed(report));
    assert_says(report, "text",
                "op 1, stablehlo.tanh (aten::tanh) in layers.3 at net.py:12:4: PCC");
    assert_says(report, "csv", "\"ttnn.tanh\",\"aten::tanh\",\"6 executed\"");
    assert_says(report, "csv", "\"ttnn.exp\",,\"7 matches\""); /* it only inherits the error */
    if (input_count) assert_says(report, "csv:steps", "with the error so far, PCC");
    tg_report_release(report);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_planted_kernel_is_named)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
