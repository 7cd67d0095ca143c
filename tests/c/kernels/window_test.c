/* Random convolutions and pools, by every method, against the reference evaluator. */
#include "base/dtype.h"
#include "base/ints.h"
#include "support/api.h"
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tegula/tegula.h>

enum { MOST_SIDES = 3 };
enum { IMAGE, ADDEND, VECTOR, WEIGHTS, INPUT_COUNT };

typedef struct window {
  int input, size, stride, low, high, base_dilation, dilation, reversed;
} window;

typedef struct window_trial {
  tg_scope *scope;
  tg_shape inputs[INPUT_COUNT], result;
  const char *text;
  bool freezes, has_specials;
  int roundings; /* that an epilogue may skip */
} window_trial;

static int pick(int count) { return (int)(random() % count); }
static int between(int low, int high) { return low + pick(high - low + 1); }
static int one_in(int count, int rare, int usual) { return pick(count) ? usual : rare; }

static int window_count(window w) {
  const int room = (w.input - 1) * w.base_dilation + w.low + w.high - (w.size - 1) * w.dilation;
  return room < 0 ? 0 : room / w.stride + 1;
}

static window random_window(int longest, bool is_plain) {
  const int size = is_plain ? 3 : between(1, 4);
  window w = {between(1, longest), size, 1, pick(size), pick(size), 1, 1, 0};
  if (is_plain) return w;
  w.stride = one_in(2, between(2, 3), 1), w.dilation = one_in(5, between(2, 3), 1);
  w.low += one_in(6, between(-2, 4), 0), w.high += one_in(6, between(-2, 4), 0);
  w.base_dilation = one_in(5, between(2, 4), 1), w.reversed = one_in(8, 1, 0);
  return w;
}

static const char *type_text(tg_scope *scope, const tg_shape *shape) {
  tg_text text = {.scope = scope};
  for (int d = 0; d < shape->rank; d++) tg_print(&text, "%dx", (int)shape->dims[d]);
  return tg_format(scope, "tensor<%s%s>", shape->rank ? text.data : "",
                   tg_dtypes[shape->dtype].name);
}

/* "1, 2, 3" from one field of each window, and "[0, 1], ..." from their padding. */
static const char *list_text(tg_scope *scope, const window *windows, int count, size_t field) {
  tg_text text = {.scope = scope};
  for (int d = 0; d < count; d++) {
    tg_print(&text, d ? ", " : "");
    if (field == offsetof(window, low))
      tg_print(&text, "[%d, %d]", windows[d].low, windows[d].high);
    else
      tg_print(&text, "%d", *(const int *)((const char *)&windows[d] + field));
  }
  return text.data;
}
#define LIST(field) list_text(t->scope, windows, sides, offsetof(window, field))

/* Small whole numbers, whose sums are exact in any order. */
static tg_array random_array(tg_scope *scope, tg_shape shape, bool has_specials) {
  static const double specials[] = {NAN, INFINITY, -INFINITY};
  const int64_t count = tg_shape_count(&shape);
  tg_array array = {.data = tg_allocate_data(scope, tg_shape_bytes(&shape)), .shape = shape};
  for (int64_t i = 0; i < count; i++) {
    const double value = has_specials && pick((int)count) < 2 ? specials[pick(3)] : between(-3, 3);
    tg_store_bits(shape.dtype, array.data, i,
                  tg_is_float(shape.dtype) ? tg_encode_float(shape.dtype, value)
                                           : (uint64_t)(int)value);
  }
  return array;
}

static tg_array run(const window_trial *t, const tg_array *inputs, tg_options options) {
  const tg_weight weight = {.name = "w", .array = inputs[WEIGHTS]};
  const bool freezes = t->freezes && !options.reference;
  options.weights = &weight, options.weight_count = freezes;
  tg_array result = random_array(t->scope, t->result, false);
  tg_program *program = nullptr;
  tg_executable *executable = nullptr;
  if (tg_program_read("window", t->text, strlen(t->text), &program) ||
      tg_compile(program, &options, &executable) ||
      tg_run(executable, inputs, INPUT_COUNT - freezes, &result, 1))
    fail_msg("%s\n%s", tg_last_error(), t->text);
  tg_executable_release(executable);
  tg_program_release(program);
  return result;
}

/* Sums are exact but for Winograd's method, and for narrow results. */
static void check(const window_trial *t) {
  const tg_dtype dtype = t->result.dtype;
  tg_array inputs[INPUT_COUNT];
  for (int i = 0; i < INPUT_COUNT; i++)
    inputs[i] = random_array(t->scope, t->inputs[i], t->has_specials && i == IMAGE);
  const tg_array want = run(t, inputs, (tg_options){.reference = true});
  const tg_array got = run(t, inputs, (tg_options){.threads = 1, .verify = true});
  const tg_array threaded = run(t, inputs, (tg_options){.threads = 3});
  const double last_place = tg_is_float(dtype) ? ldexp(1, -tg_dtypes[dtype].mantissa_bits) : 0;
  for (int64_t i = 0; i < tg_shape_count(&t->result); i++) {
    const double x = tg_load_real(dtype, got.data, i), y = tg_load_real(dtype, want.data, i);
    const double tolerance = 5e-3 + last_place * (fabs(y) + t->roundings * (fabs(y) + 12));
    if (isfinite(y) ? !(fabs(x - y) <= tolerance) : x != y && !(isnan(x) && isnan(y)))
      fail_msg("element %d is %g, not %g (frozen: %d)\n%s", (int)i, x, y, t->freezes, t->text);
  }
  assert_memory_equal(got.data, threaded.data, tg_shape_bytes(&t->result));
}

/* Lays out sizes named [first, second, 0, 1, ...] with the features first, last or anywhere. */
static const char *lay_out(window_trial *t, tg_shape *shape, const char *names, const int *sizes,
                           int style) {
  const int rank = shape->rank;
  int order[MOST_SIDES + 2];
  for (int d = 0; d < rank; d++) order[d] = d;
  for (int d = 0; style && d < rank; d++) {
    if (style == 1)
      order[d] = names[0] == 'o' ? (d < rank - 2 ? d + 2 : rank - 1 - d)
                 : d == 0        ? 0
                 : d == rank - 1 ? 1
                                 : d + 1;
    const int other = style == 2 ? pick(d + 1) : d, moved = order[other];
    order[other] = order[d], order[d] = moved;
  }
  tg_text text = {.scope = t->scope};
  for (int d = 0; d < rank; d++) {
    shape->dims[d] = sizes[order[d]];
    tg_print(&text, "%s%c", d ? ", " : "", names[order[d]]);
  }
  return text.data;
}

static tg_dtype random_dtype(void) {
  static const tg_dtype dtypes[] = {TG_F32, TG_F32, TG_F32, TG_F32, TG_F64, TG_BF16, TG_F16, TG_I8};
  return dtypes[pick(TG_COUNT_OF(dtypes))];
}

static void write_function(window_trial *t, const char *body) {
  const char *x = type_text(t->scope, &t->inputs[IMAGE]),
             *w = type_text(t->scope, &t->inputs[WEIGHTS]), *y = type_text(t->scope, &t->result);
  t->text = tg_format(t->scope,
                      "func.func @main(%%x: %s, %%r: %s, %%v: %s, %%w: %s loc(\"w\")) -> %s "
                      "{\n%s\nreturn %%y : %s\n}",
                      x, type_text(t->scope, &t->inputs[ADDEND]),
                      type_text(t->scope, &t->inputs[VECTOR]), w, y, body, y);
}

/* From %e0 to %y: some of a scale, a shift, a residual and two bounds, or an op that is none of
 * them. */
static const char *random_epilogue(window_trial *t, int feature) {
  static const char *const ops[][2] = {{"multiply", "f"},  {"add", "f"},        {"add", "other"},
                                       {"maximum", "low"}, {"minimum", "high"}, {"subtract", "r"}};
  const char *y = type_text(t->scope, &t->result), *point = t->result.dtype == TG_I8 ? "" : ".0";
  t->inputs[ADDEND] = t->result;
  t->inputs[VECTOR] = (tg_shape){t->result.dtype, 1, {t->result.dims[feature]}};
  tg_text text = {.scope = t->scope};
  tg_print(&text, "%%f = stablehlo.broadcast_in_dim %%v, dims = [%d] : (%s) -> %s\n", feature,
           type_text(t->scope, &t->inputs[VECTOR]), y);
  tg_print(&text, "%%low = stablehlo.constant dense<%d%s> : %s\n", -20 * pick(2), point, y);
  tg_print(&text, "%%high = stablehlo.constant dense<30%s> : %s\n", point, y);
  tg_print(&text, "%%other = stablehlo.%s : %s\n", pick(2) ? "multiply %r, %f" : "convert %r", y);
  for (int i = 0, is_bare = pick(4) == 0; i < 6 && !is_bare; i++) {
    if (pick(i == 5 ? 8 : 2)) continue;
    tg_print(&text, "%%e%d = stablehlo.%s %%e%d, %%%s : %s\n", t->roundings + 1, ops[i][0],
             t->roundings, ops[i][1], y);
    t->roundings++;
  }
  tg_print(&text, "%%y = stablehlo.convert %%e%d : %s", t->roundings, y);
  return text.data;
}

typedef struct channels {
  int images, groups, inputs, outputs;
} channels;

static void check_convolution(window_trial *t, channels n, const window *windows, int sides) {
  const int batch_groups = one_in(6, n.groups, 1), style = (pick(6) + 1) / 3;
  int image[MOST_SIDES + 2] = {n.images * batch_groups, n.inputs * n.groups / batch_groups};
  int weights[MOST_SIDES + 2] = {n.outputs * n.groups, n.inputs},
                           result[MOST_SIDES + 2] = {n.images, weights[0]};
  for (int d = 0; d < sides; d++)
    image[2 + d] = windows[d].input, weights[2 + d] = windows[d].size,
              result[2 + d] = window_count(windows[d]);
  t->inputs[IMAGE] = t->inputs[WEIGHTS] = t->result =
      (tg_shape){.dtype = random_dtype(), .rank = sides + 2};
  t->freezes = pick(2), t->has_specials = pick(4) == 0 && t->result.dtype != TG_I8;
  const char *image_layout = lay_out(t, &t->inputs[IMAGE], "bf012", image, style);
  const char *weights_layout =
      lay_out(t, &t->inputs[WEIGHTS], "oi012", weights, one_in(3, pick(3), style));
  const char *result_layout = lay_out(t, &t->result, "bf012", result, style),
             *y = type_text(t->scope, &t->result);
  const char *x = type_text(t->scope, &t->inputs[IMAGE]);
  const char *epilogue = random_epilogue(t, (int)(strchr(result_layout, 'f') - result_layout) / 3);
  write_function(
      t,
      tg_format(t->scope,
                "%%e0 = stablehlo.convolution(%%x, %%w) dim_numbers = [%s]x[%s]->[%s], window = "
                "{stride = [%s], "
                "pad = [%s], lhs_dilate = [%s], rhs_dilate = [%s], reverse = [%s]} "
                "{batch_group_count = %d : i64, "
                "feature_group_count = %d : i64} : (%s, %s) -> %s\n%s",
                image_layout, weights_layout, result_layout, LIST(stride), LIST(low),
                LIST(base_dilation), LIST(dilation), LIST(reversed), batch_groups,
                n.groups / batch_groups, x, type_text(t->scope, &t->inputs[WEIGHTS]), y, epilogue));
  check(t);
}

static void check_random_convolution(window_trial *t) {
  const int sides = one_in(4, between(1, MOST_SIDES), 2), longest = sides == 3 ? 5 : 10;
  window windows[MOST_SIDES];
  for (int d = 0; d < sides; d++)
    windows[d] = random_window(d == sides - 1 ? one_in(3, 40, longest) : longest, false);
  channels n = {one_in(40, 0, between(1, 2)), one_in(3, between(2, 3), 1),
                between(1, one_in(3, 20, 4)), between(1, one_in(3, 70, 4))};
  if (pick(4) == 0) n = (channels){between(1, 2), between(2, 50), one_in(4, 3, 1), one_in(4, 2, 1)};
  for (int d = 0, is_pointwise = pick(8) == 0; is_pointwise && d < sides; d++)
    windows[d] = (window){windows[d].input, 1, 1, 0, 0, 1, 1, 0};
  check_convolution(t, n, windows, sides);
}

static void check_random_3x3(window_trial *t) {
  const window windows[] = {random_window(14, true), random_window(14, true)};
  check_convolution(t, (channels){between(1, 2), 1, between(16, 50), between(16, 80)}, windows, 2);
}

static void check_random_depthwise(window_trial *t) {
  window windows[] = {random_window(12, true), random_window(20, true)};
  windows[0].stride = windows[1].stride = between(1, 2);
  for (int d = 0; d < 2; d++)
    windows[d].low += one_in(6, between(-2, 4), 0), windows[d].high += one_in(6, 3, 0);
  check_convolution(t, (channels){between(1, 2), between(16, 70), 1, 1}, windows, 2);
}

static const char inverted_residual[] =
    "%up = stablehlo.slice %w [0:1, 0:1, 0:$I, 0:$G] : ($W) -> tensor<1x1x$Ix$Gx$T>\n"
    "%down = stablehlo.slice %w [0:1, 0:1, 3:$H, 0:$O] : ($W) -> tensor<1x1x$Gx$Ox$T>\n"
    "%p = stablehlo.convolution(%x, %up) $N, window = {} {$B = 1} : ($X, tensor<1x1x$Ix$Gx$T>) -> "
    "$E\n"
    "%low = stablehlo.constant dense<0.0> : $E\n"
    "%high = stablehlo.constant dense<6.0> : $E\n"
    "%raised = stablehlo.maximum %p, %low : $E\n"
    "%e = stablehlo.minimum %raised, %high : $E\n"
    "%d = stablehlo.convolution(%e, %v) $N, window = {stride = [$S], pad = [$P]} {$B = $G} : ($E, "
    "$V) -> $D\n"
    "%zeros = stablehlo.constant dense<0.0> : $D\n"
    "%a = stablehlo.$A : $D\n"
    "%q = stablehlo.convolution(%a, %down) $N, window = {} {$B = 1} : ($D, tensor<1x1x$Gx$Ox$T>) "
    "-> $Y\n"
    "%y = stablehlo.$C : $Y";

static int expansions, projections;

/* A pointwise convolution, a depthwise one and another pointwise one, with what may come between.
 */
static void check_inverted_residual(window_trial *t) {
  static const char *const activations[] = {"convert %d", "maximum %d, %zeros", "abs %d"};
  static const char *const endings[] = {"convert %q", "add %q, %r", "abs %q"};
  window windows[] = {random_window(one_in(3, 14, 50), true), random_window(24, true)};
  const int sides = 2, inputs = between(1, 30), wide = 16 * between(1, 9),
            outputs = between(2, one_in(4, 80, 20));
  windows[0].stride = windows[1].stride = between(1, 2), windows[0].low += one_in(8, 5, 0);
  const tg_dtype dtype = one_in(3, TG_BF16, TG_F32);
  const tg_shape expanded = {dtype, 4, {between(1, 2), windows[0].input, windows[1].input, wide}};
  const tg_shape filtered = {
      dtype, 4, {expanded.dims[0], window_count(windows[0]), window_count(windows[1]), wide}};
  t->inputs[IMAGE] = expanded, t->inputs[IMAGE].dims[3] = inputs;
  t->result = filtered, t->result.dims[3] = outputs, t->inputs[ADDEND] = t->result;
  t->inputs[WEIGHTS] = (tg_shape){dtype, 4, {1, 1, 150, 150}};
  t->inputs[VECTOR] = (tg_shape){dtype, 4, {3, 3, 1, wide}};
  t->freezes = true, t->has_specials = pick(4) == 0, t->roundings = 1;
  tg_scope *s = t->scope;
  write_function(t, FILL(s, inverted_residual, 'N',
                         "dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]", 'B',
                         "batch_group_count = 1, feature_group_count", 'T', tg_dtypes[dtype].name,
                         'I', tg_format(s, "%d", inputs), 'G', tg_format(s, "%d", wide), 'H',
                         tg_format(s, "%d", wide + 3), 'O', tg_format(s, "%d", outputs), 'X',
                         type_text(s, &t->inputs[IMAGE]), 'W', type_text(s, &t->inputs[WEIGHTS]),
                         'V', type_text(s, &t->inputs[VECTOR]), 'E', type_text(s, &expanded), 'D',
                         type_text(s, &filtered), 'Y', type_text(s, &t->result), 'S', LIST(stride),
                         'P', LIST(low), 'A', activations[pick(3)], 'C', endings[pick(3)]));
  check(t);
  const trial planned = start_trial(s, t->text, 0, 1);
  const tg_weight weight = {.name = "w", .array = planned.inputs[WEIGHTS]};
  const char *plan = plan_of(&planned, (tg_options){.weights = &weight, .weight_count = 1});
  expansions += !!strstr(plan, "expanded"), projections += !!strstr(plan, "projected");
}

/* Long along one of the ways in which work is split into blocks. */
static void check_large_convolution(window_trial *t) {
  const int kind = pick(4), is_plain = pick(2), longest[] = {6, 50, 300, 300};
  const window windows[] = {random_window(tg_min(longest[kind], 50), is_plain),
                            random_window(longest[kind], is_plain)};
  const channels n[] = {{1, 1, between(300, 1200), between(8, 70)},
                        {1, 1, 16, 17},
                        {1, 1, between(1, 6), between(1, 4)},
                        {1, 20, 1, 1}};
  check_convolution(t, n[kind], windows, 2);
}

static const char *region_text(tg_scope *scope, const char *scalar, const char *op,
                               const char *result) {
  return tg_format(scope, "{^bb0(%%a: %s, %%b: %s): %%c = stablehlo.%s stablehlo.return %%c : %s}",
                   scalar, scalar, op, result);
}

static void check_random_pool(window_trial *t) {
  static const char *const operators[] = {"maximum", "add", "minimum"};
  const int sides = between(1, 4), is_gradient = pick(4) == 0;
  window windows[4];
  t->inputs[IMAGE] = t->result = (tg_shape){.dtype = random_dtype(), .rank = sides};
  for (int d = 0; d < sides; d++) {
    windows[d] = random_window(d == sides - 1 ? 40 : 9, false);
    if (pick(5) < 2) windows[d] = (window){windows[d].input, 1, 1, 0, 0, 1, 1, 0};
    if (is_gradient) windows[d].dilation = windows[d].base_dilation = 1;
    t->inputs[IMAGE].dims[d] = windows[d].input, t->result.dims[d] = window_count(windows[d]);
  }
  const tg_shape single = {.dtype = t->result.dtype}, pooled = t->result;
  const char *scalar = type_text(t->scope, &single), *x = type_text(t->scope, &t->inputs[IMAGE]),
             *y = type_text(t->scope, &pooled);
  const char *op =
      tg_format(t->scope, "%s %%a, %%b : %s", operators[is_gradient ? 1 : pick(3)], scalar);
  const char *combiner = region_text(t->scope, scalar, op, scalar);
  const char *attributes =
      tg_format(t->scope,
                "window_dimensions = array<i64: %s>, window_strides = array<i64: %s>, "
                "padding = dense<[%s]> : tensor<%dx2xi64>",
                LIST(size), LIST(stride), LIST(low), sides);
  t->has_specials = pick(3) == 0 && single.dtype != TG_I8,
  t->inputs[WEIGHTS] = is_gradient ? pooled : single;
  if (is_gradient) {
    op = tg_format(t->scope, "compare GE, %%a, %%b : (%s, %s) -> tensor<i1>", scalar, scalar);
    t->result = t->inputs[IMAGE];
    write_function(t, tg_format(t->scope,
                                "%%z = stablehlo.constant dense<%s> : %s\n"
                                "%%y = \"stablehlo.select_and_scatter\"(%%x, %%w, %%z) (%s, %s) "
                                "{%s} : (%s, %s, %s) -> %s",
                                single.dtype == TG_I8 ? "0" : "0.0", scalar,
                                region_text(t->scope, scalar, op, "tensor<i1>"), combiner,
                                attributes, x, y, scalar, x));
  } else {
    write_function(t, tg_format(t->scope,
                                "%%y = \"stablehlo.reduce_window\"(%%x, %%w) (%s) {%s, "
                                "base_dilations = array<i64: %s>, "
                                "window_dilations = array<i64: %s>} : (%s, %s) -> %s",
                                combiner, attributes, LIST(base_dilation), LIST(dilation), x,
                                scalar, y));
  }
  check(t);
}

static void repeat(tg_scope *scope, void (*check_one)(window_trial *), int count) {
  const char *seed = getenv("TEGULA_FIRST_SEED");
  tg_scope *own = tg_child_scope(scope);
  srandom(seed ? strtoul(seed, nullptr, 10) : 1);
  for (int i = 0; i < count; i++) {
    check_one(&(window_trial){.scope = own});
    tg_scope_release(own);
  }
}

TEST(convolutions_of_any_form) { repeat(scope, check_random_convolution, 600); }
TEST(winograd_and_its_fallback) { repeat(scope, check_random_3x3, 50); }
TEST(depthwise_3x3) { repeat(scope, check_random_depthwise, 120); }
TEST(depthwise_3x3_with_its_neighbours) {
  repeat(scope, check_inverted_residual, 80);
  assert_in_range(expansions, 40, 80);
  assert_in_range(projections, 10, 70);
}
TEST(convolutions_of_many_blocks) { repeat(scope, check_large_convolution, 30); }
TEST(pools_and_their_gradients) { repeat(scope, check_random_pool, 400); }

static const char *conv2d_text(tg_scope *scope, const char *weights, const char *result) {
  return tg_format(scope,
                   "func.func @main(%%x: tensor<1x1x2x1xf32>, %%w: %s) -> %s {\n"
                   "%%y = \"ttnn.conv2d\"(%%x, %%w) {stride = array<i64: 1, 1>, padding = "
                   "array<i64: 0, 0, 0, 0>, "
                   "dilation = array<i64: 1, 1>, groups = 1} : (tensor<1x1x2x1xf32>, %s) -> "
                   "%s\nreturn %%y : %s\n}",
                   weights, result, weights, result, result);
}

TEST(ttnn_text_may_hold_what_lowering_never_makes) {
  float x[] = {1, 2}, y[] = {7, 7, 7, 7};
  const tg_array inputs[] = {{.data = x, .shape = {TG_F32, 4, {1, 1, 2, 1}}},
                             {.data = x, .shape = {TG_F32, 4, {1, 1, 0, 1}}}};
  tg_array result = {.data = y, .shape = {TG_F32, 4, {1, 2, 2, 1}}};
  tg_executable *executable =
      compile_text(conv2d_text(scope, "tensor<1x1x0x1xf32>", "tensor<1x2x2x1xf32>"), nullptr);
  assert_ok(tg_run(executable, inputs, 2, &result, 1));
  tg_executable_release(executable);
  assert_memory_equal(y, (float[4]){}, sizeof y);

  const char *mixed = conv2d_text(scope, "tensor<1x1x1x1xf32>", "tensor<1x1x2x1xf64>");
  tg_program *program = nullptr;
  assert_ok(tg_program_read("mixed", mixed, strlen(mixed), &program));
  assert_refused(tg_compile(program, nullptr, &executable), TG_UNSUPPORTED,
                 "cannot make f64 from f32");
  tg_program_release(program);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(convolutions_of_any_form),
      cmocka_unit_test(winograd_and_its_fallback),
      cmocka_unit_test(depthwise_3x3),
      cmocka_unit_test(depthwise_3x3_with_its_neighbours),
      cmocka_unit_test(convolutions_of_many_blocks),
      cmocka_unit_test(pools_and_their_gradients),
      cmocka_unit_test(ttnn_text_may_hold_what_lowering_never_makes)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
