/* Random programs that update, hand on and reuse matrices of one type through loops and branches,
 * so that placement has every chance to merge two buffers that it must not. */
#include "base/map.h"
#include "base/text.h"
#include "support/trial.h"

#include <stdlib.h>

enum { MOST_VALUES = 256, CARRIED = 3 };

typedef struct writer {
  tg_text text;
  uint64_t state;
  int names; /* %v<n> is a matrix, and %i<n> an index */
  int visible[MOST_VALUES], visible_count;
} writer;

static int below(writer *w, int bound) {
  w->state++;
  return (int)(tg_hash(&w->state, sizeof w->state) % bound);
}

/* Mostly a recent one, so that values die. */
static int pick(writer *w) {
  return w->visible[w->visible_count - 1 - below(w, below(w, 4) ? CARRIED : w->visible_count)];
}

static void show(writer *w, int first, int count) {
  for (int i = 0; i < count; i++) w->visible[w->visible_count++] = first + i;
}

static int new_names(writer *w, int count) { return (w->names += count) - count; }

static void write_picks(writer *w) {
  for (int i = 0; i < CARRIED; i++) tg_print(&w->text, "%s%%v%d", i ? ", " : "", pick(w));
}

static void write_ops(writer *w, int depth, int index);

static void write_region(writer *w, int depth, int index, const char *yields, const char *types) {
  int outer = w->visible_count;
  write_ops(w, depth + 1, index);
  tg_print(&w->text, "stablehlo.return %s", yields);
  write_picks(w);
  tg_print(&w->text, " : %s$M, $M, $M\n}", types);
  w->visible_count = outer;
}

static void write_branch(writer *w, int depth, int index) {
  int v = new_names(w, CARRIED);
  tg_print(&w->text, "%%odd%d = stablehlo.and %%i%d, %%one : $S\n", v, index);
  tg_print(&w->text, "%%v%d, %%v%d, %%v%d = \"stablehlo.case\"(%%odd%d) ({\n", v, v + 1, v + 2, v);
  write_region(w, depth, index, "", "");
  tg_print(&w->text, ", {\n");
  write_region(w, depth, index, "", "");
  tg_print(&w->text, ") : ($S) -> ($M, $M, $M)\n");
  show(w, v, CARRIED);
}

static void write_loop(writer *w, int depth) {
  int v = new_names(w, CARRIED), a = new_names(w, CARRIED);
  tg_print(&w->text, "%%i%d, %%v%d, %%v%d, %%v%d = stablehlo.while(%%i%d = %%zero", v, v, v + 1,
           v + 2, a);
  for (int i = 0; i < CARRIED; i++) tg_print(&w->text, ", %%v%d = %%v%d", a + i, pick(w));
  tg_print(&w->text,
           ") : $S, $M, $M, $M cond {\n"
           "%%more%d = stablehlo.compare %s, %%i%d, %%i0 : ($S, $S) -> tensor<i1>\n"
           "stablehlo.return %%more%d : tensor<i1>\n} do {\n"
           "%%next%d = stablehlo.add %%i%d, %%one : $S\n",
           a, below(w, 2) ? "LT" : "LE", a, a, a, a);
  show(w, a, CARRIED);
  write_region(w, depth, a, tg_format(w->text.scope, "%%next%d, ", a), "$S, ");
  tg_print(&w->text, "\n");
  w->visible_count -= CARRIED;
  show(w, v, CARRIED);
}

static void write_plain_op(writer *w, int index) {
  static const char *const forms[] = {
      "%v$V = stablehlo.subtract %v$A, %v$B : $M\n",
      "%v$V = stablehlo.transpose %v$A, dims = [1, 0] : ($M) -> $M\n",
      "%p$V = stablehlo.dot_general %v$A, %v$B, contracting_dims = [1] x [0] : ($M, $M) -> $M\n"
      "%v$V = stablehlo.add %p$V, %v$C : $M\n",
      "%r$V = stablehlo.dynamic_slice %v$B, %one, %zero, sizes = [1, $N] : ($M, $S, $S) -> $R\n"
      "%v$V = stablehlo.dynamic_update_slice %v$A, %r$V, %i$I, %zero : ($M, $R, $S, $S) -> $M\n",
      "%r$V = stablehlo.dynamic_slice %v$B, %i$I, %zero, sizes = [1, $N] : ($M, $S, $S) -> $R\n"
      "%s$V = stablehlo.not %r$V : $R\n"
      "%v$V = stablehlo.dynamic_update_slice %v$A, %s$V, %i0, %zero : ($M, $R, $S, $S) -> $M\n",
      "%at$V = stablehlo.reshape %i$I : ($S) -> tensor<1x1xi32>\n"
      "%r$V = stablehlo.slice %v$B [2:3, 0:$N] : ($M) -> $R\n"
      "%v$V = \"stablehlo.scatter\"(%v$A, %at$V, %r$V) <{scatter_dimension_numbers = "
      "#stablehlo.scatter<\n"
      "  update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
      "index_vector_dim = 1>}> ({\n"
      "^bb0(%a: $S, %b: $S):\n%c = stablehlo.add %a, %b : $S\nstablehlo.return %c : $S\n"
      "}) : ($M, tensor<1x1xi32>, $R) -> $M\n",
  };
  tg_scope *scope = w->text.scope;
  const char *numbers[5];
  int v = new_names(w, 1);
  for (int i = 0; i < 5; i++)
    numbers[i] = tg_format(scope, "%d", i == 0 ? v : i == 1 ? index : pick(w));
  tg_print(&w->text, "%s",
           FILL(scope, forms[below(w, TG_COUNT_OF(forms))], 'V', numbers[0], 'I', numbers[1], 'A',
                numbers[2], 'B', numbers[3], 'C', numbers[4]));
  show(w, v, 1);
}

static void write_ops(writer *w, int depth, int index) {
  for (int count = below(w, 5) + !depth; count; count--) {
    int choice = below(w, depth < 2 ? 4 + 3 * depth : 1000);
    if (choice == 0 && depth < 2)
      write_loop(w, depth);
    else if (choice == 1 && depth < 2)
      write_branch(w, depth, index);
    else
      write_plain_op(w, index);
  }
}

/* The first two arguments are donated to the first two results. */
static const char *random_text(tg_scope *scope, uint64_t seed) {
  writer w = {{.scope = scope}, seed << 32, .names = CARRIED};
  show(&w, 0, CARRIED);
  tg_print(&w.text,
           "func.func @main(%%v0: $M {tf.aliasing_output = 0 : i32}, %%v1: $M {tf.aliasing_output "
           "= 1 : i32},\n"
           "    %%v2: $M, %%i0: $S) -> ($M, $M, $M) {\n"
           "%%zero = stablehlo.constant dense<0> : $S\n%%one = stablehlo.constant dense<1> : $S\n");
  write_ops(&w, 0, 0);
  tg_print(&w.text, "return ");
  write_picks(&w);
  tg_print(&w.text, " : $M, $M, $M\n}");
  const char *text = FILL(scope, w.text.data, 'M', "tensor<$Nx$Nxi32>", 'R', "tensor<1x$Nxi32>",
                          'S', "tensor<i32>");
  return FILL(scope, text, 'N', seed % 2 ? "17" : "33");
}

static void check_seed(tg_scope *scope, void *seed) {
  trial t = start_trial(scope, random_text(scope, *(uint64_t *)seed), -99, 99);
  *(int32_t *)t.inputs[3].data = (int32_t)(*(uint64_t *)seed / 2 % 4);
  const tg_array *wanted = run_trial(&t, (tg_options){.reference = true});
  tg_options frozen = {.weights = &(tg_weight){.position = 2, .array = t.inputs[2]},
                       .weight_count = 1};
  tg_array *outputs = run_trial(&t, frozen);
  expect_same(&t, outputs, wanted, 0);
  outputs[0] = t.inputs[0], outputs[1] = t.inputs[1];
  assert_int_equal(tg_run(compile_trial(&t, (tg_options){}), t.inputs, 4, outputs, CARRIED), TG_OK);
  expect_same(&t, outputs, wanted, 0);
}

TEST(merged_buffers_give_the_reference_results) {
  const char *count = getenv("TEGULA_SEED_COUNT");
  for (uint64_t seed = 0; seed < (count ? strtoull(count, nullptr, 10) : 400); seed++)
    run_in_scope(check_seed, &seed);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(merged_buffers_give_the_reference_results)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
