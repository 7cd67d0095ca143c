/* Lengths with a large prime factor, and real lines of odd length, are left to the reference. */
#include "plan/fft.h"
#include "schedule/scheduler.h"

#include <math.h>

enum { LONGEST_PASS = 1 << 16, LONGEST_IN_CACHE = 4096, SHORTEST_TO_HALVE = 64 };

typedef struct fft_planner {
  tg_scheduler *s;
  tg_scope *scope;
  tg_dtype part, number;
  const struct tg_fft_kernel *kernel;
  bool is_inverse;
} fft_planner;

/* False if a prime factor is too large. */
static bool choose_radices(int64_t length, int *radices) {
  for (int radix = TG_FFT_LARGEST_RADIX; radix >= 3; radix -= 2) {
    bool is_prime = radix <= 5 || (radix % 3 && radix % 5);
    for (; is_prime && length % radix == 0; length /= radix) *radices++ = radix;
  }
  for (int radix = 8; radix >= 2; radix /= 2)
    for (; length % radix == 0 && (radix != 8 || length != 16); length /= radix) *radices++ = radix;
  return length == 1;
}

static void store_part(const fft_planner *p, void *table, int64_t index, double value) {
  if (p->part == TG_F32)
    ((float *)table)[index] = (float)value;
  else
    ((double *)table)[index] = value;
}

/* exp(-2 pi i power / order), exact at the quarter turns. */
static void find_root(int64_t power, int64_t order, double *re, double *im) {
  int64_t quarters = 4 * (power % order);
  double sine, cosine;
  sincos(M_PI_2 * (double)(quarters % order) / (double)order, &sine, &cosine);
  const double turns[] = {cosine, -sine, -cosine, sine, cosine};
  *re = turns[quarters / order];
  *im = turns[quarters / order + 1];
}

/* Stores a root's real part at `index`, and its imaginary part `gap` further on. */
static void store_root(const fft_planner *p, void *table, int64_t index, int64_t gap, int64_t power,
                       int64_t order) {
  double re, im;
  find_root(power, order, &re, &im);
  store_part(p, table, index, re);
  store_part(p, table, index + gap, im);
}

static void *new_table(const fft_planner *p, int64_t numbers) {
  return tg_allocate_data(p->scope, numbers * tg_bytes_of(p->number));
}

static tg_fft *add_fft_step(const fft_planner *p, const tg_view *to, const tg_view *from,
                            int64_t length, tg_step **step) {
  tg_fft *fft = TG_NEW(p->scope, tg_fft);
  *fft = (tg_fft){*to, *from, p->kernel, tg_bytes_of(p->number),
                  .transform = {.length = length, .is_inverse = p->is_inverse}};
  *step = tg_add_step(p->s, TG_STEP_FFT, fft);
  tg_step_reads(p->s, *step, from);
  tg_step_writes(p->s, *step, to);
  return fft;
}

/* Transforms the middle dimension of `lines`. */
static tg_fft *add_pass(const fft_planner *p, const tg_view *to, const tg_view *from,
                        tg_lines lines) {
  tg_step *step;
  tg_fft *fft = add_fft_step(p, to, from, lines.length, &step);
  step->scratch_bytes = (lines.length + p->kernel->lanes) * p->kernel->lanes * fft->number_bytes;
  step->flops = 5 * log2((double)lines.length) * (double)(lines.outer * lines.length * lines.inner);
  bool is_last = lines.inner == 1;
  fft->groups = is_last ? 1 : lines.outer;
  fft->lines = is_last ? lines.outer : lines.inner;

  tg_transform *t = &fft->transform;
  t->from = t->to = is_last ? (tg_fft_strides){lines.length, 1} : (tg_fft_strides){1, lines.inner};
  t->scale = p->is_inverse ? 1 / (double)lines.length : 1;
  choose_radices(lines.length, t->radices);
  void *roots = new_table(p, lines.length);
  int32_t *order = TG_NEW_ARRAY(p->scope, int32_t, lines.length);
  for (int32_t k = 0; k < lines.length; k++) {
    store_root(p, roots, 2 * (int64_t)k, 1, k, lines.length);
    for (int32_t stage = 0, digits = k; t->radices[stage]; digits /= t->radices[stage++])
      order[k] = order[k] * t->radices[stage] + digits % t->radices[stage];
  }
  t->roots = roots;
  t->order = order;
  return fft;
}

static void add_turns(const fft_planner *p, tg_fft *fft) {
  int64_t length = fft->transform.length, lanes = p->kernel->lanes, whole = length * fft->lines;
  int64_t vectors = tg_ceil_div(fft->lines, lanes);
  void *lane_turns = new_table(p, length * lanes), *turns = new_table(p, length * vectors);
  for (int64_t k = 0; k < length; k++) {
    for (int64_t lane = 0; lane < lanes; lane++)
      store_root(p, lane_turns, 2 * k * lanes + lane, lanes, k * lane, whole);
    for (int64_t v = 0; v < vectors; v++)
      store_root(p, turns, 2 * (v * length + k), 1, k * v * lanes, whole);
  }
  fft->transform.lane_turns = lane_turns;
  fft->turns = turns;
}

/* Lines that are long, or too few to fill a vector, are seen as matrices: their columns are
 * transformed and turned, and then their rows, which are written as columns. */
static void add_last_dimension(const fft_planner *p, const tg_view *to, const tg_view *from,
                               int64_t lines, int64_t length) {
  int64_t rows = (int64_t)sqrt((double)length);
  while (length % rows) rows--;
  if (length < SHORTEST_TO_HALVE || (2 * lines > p->kernel->lanes && length <= LONGEST_IN_CACHE)) {
    add_pass(p, to, from, (tg_lines){lines, length, 1});
    return;
  }
  int64_t columns = length / rows;
  tg_view middle = tg_temporary(p->s, p->number, TG_INTS(lines, rows, columns));
  add_turns(p, add_pass(p, &middle, from, (tg_lines){lines, rows, columns}));
  add_pass(p, to, &middle, (tg_lines){lines, columns, rows})->transform.from =
      (tg_fft_strides){columns, 1};
}

static void add_untangling(const fft_planner *p, const tg_view *to, const tg_view *from,
                           int64_t lines, int64_t half) {
  tg_step *step;
  tg_fft *fft = add_fft_step(p, to, from, half, &step);
  void *weights = new_table(p, half);
  for (int64_t k = 0; k < half; k++) {
    double re, im;
    find_root(k, 2 * half, &re, &im);
    store_part(p, weights, 2 * k, (1 + im) / 2);
    store_part(p, weights, 2 * k + 1, (p->is_inverse ? re : -re) / 2);
  }
  fft->lines = lines;
  fft->weights = weights;
}

/* Transforms the `count` dimensions before the last. */
static void add_other_dimensions(const fft_planner *p, const tg_view *to, const tg_view *from,
                                 int count) {
  for (int d = to->rank - 1 - count; d < to->rank - 1; d++, from = to)
    add_pass(p, to, from, tg_lines_along(tg_view_dims(to), d));
}

static bool has_kernels(tg_ints lengths, bool is_real) {
  for (int i = 0; i < lengths.count; i++) {
    int radices[TG_FFT_MOST_STAGES];
    bool is_last = i == lengths.count - 1;
    int64_t length = lengths.at[i];
    if (length < 1 || length > (is_last ? INT32_MAX : LONGEST_PASS) ||
        !choose_radices(length, radices) || (is_last && is_real && length % 2))
      return false;
  }
  return true;
}

bool tg_plan_fft(tg_scheduler *s, const tg_op *op) {
  tg_fft_type type = (tg_fft_type)tg_get_int(op, TG_KEY_FFT_TYPE);
  tg_ints lengths = tg_get_ints(op, TG_KEY_FFT_LENGTH);
  tg_dtype part = tg_part_dtype(tg_result_type(op)->dtype);
  if (!has_kernels(lengths, type == TG_RFFT || type == TG_IRFFT)) return false;
  const struct tg_fft_kernels *kernels = TG_KERNELS(tg_fft_kernels);
  const fft_planner p = {s,
                         tg_plan_scope(s),
                         part,
                         part == TG_F32 ? TG_C64 : TG_C128,
                         part == TG_F32 ? kernels->f32 : kernels->f64,
                         type == TG_IFFT || type == TG_IRFFT};
  tg_view to = tg_dense_result(s, op->results[0]), from = tg_dense_operand(s, op->operands[0]);
  int others = lengths.count - 1;
  int64_t length = lengths.at[others], lines = tg_view_count(&to) / to.dims[to.rank - 1];

  if (type == TG_IRFFT) {
    tg_view spectrum = others ? tg_temporary(s, p.number, tg_view_dims(&from)) : from;
    tg_view tangled = tg_temporary(s, p.number, TG_INTS(lines, length / 2));
    add_other_dimensions(&p, &spectrum, &from, others);
    add_untangling(&p, &tangled, &spectrum, lines, length / 2);
    add_last_dimension(&p, &to, &tangled, lines, length / 2);
    return true;
  }
  if (type == TG_RFFT) {
    tg_view tangled = tg_temporary(s, p.number, TG_INTS(lines, length / 2));
    add_last_dimension(&p, &tangled, &from, lines, length / 2);
    add_untangling(&p, &to, &tangled, lines, length / 2);
  } else {
    add_last_dimension(&p, &to, &from, lines, length);
  }
  add_other_dimensions(&p, &to, &to, others);
  return true;
}
