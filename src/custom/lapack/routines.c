/* Each routine's Fortran arguments, from a call's tensors and attributes. */
#include "custom/lapack/routine.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define SIZE(letter) (c->sizes[#letter[0] - 'a'])
#define INT(value) (&(int){(int)(value)})
#define LEADING(letter) INT(tg_max(SIZE(letter), 1))
#define FLAG(name, choices) (&(char){flag(c, name, choices)})
#define SPACE(name) c->name.data, &c->name.length
#define IF_COMPLEX(argument) (tg_is_complex(c->dtype) ? (argument) : nullptr)
/* Leaves out the arguments that are NULL. */
#define CALL_AT(address, ...) invoke(address, (void *[TG_LAPACK_MOST_ARGUMENTS]){__VA_ARGS__})
#define CALL(...) CALL_AT(c->address, __VA_ARGS__)

#define FOUR void *, void *, void *, void *
#define FOUR_FROM(i) a[i], a[(i) + 1], a[(i) + 2], a[(i) + 3]

/* Fortran takes every argument by address, and then each flag's length. Spare ones do no harm. */
static void invoke(void *address, void *const *given) {
  void *a[TG_LAPACK_MOST_ARGUMENTS];
  int count = 0;
  for (int i = 0; i < TG_LAPACK_MOST_ARGUMENTS; i++)
    if (given[i]) a[count++] = given[i];
  while (count < TG_LAPACK_MOST_ARGUMENTS) a[count++] = (void *)1;
  ((void (*)(FOUR, FOUR, FOUR, FOUR, FOUR))address)(FOUR_FROM(0), FOUR_FROM(4), FOUR_FROM(8),
                                                    FOUR_FROM(12), FOUR_FROM(16));
}

static int number(const tg_lapack_call *c, const char *name) {
  const tg_attr *config = tg_find_attr(c->op, TG_KEY_CONFIG);
  if (config)
    TG_EACH(entry, config->dictionary)
      if (!strcmp(entry->name, name) && fabs(entry->number) <= INT32_MAX) return (int)entry->number;
  tg_lapack_require(c, false);
  return 0;
}

static char flag(const tg_lapack_call *c, const char *name, const char *choices) {
  char letter = (char)number(c, name);
  tg_lapack_require(c, letter && strchr(choices, letter));
  return letter;
}

/* Room for `count` numbers of any real type. */
static void *extra(tg_lapack_call *c, int slot, int64_t count) {
  if (!c->extra[slot]) c->extra[slot] = TG_NEW_ARRAY(c->scope, double, count + 1);
  return c->extra[slot];
}

/* Iterative routines may loop or end the process on other input. `part` is L, U or A for all. */
static bool is_finite(tg_lapack_call *c, int64_t rows, int64_t columns, char part) {
  int64_t parts = 1 + tg_is_complex(c->dtype);
  for (int64_t j = 0; j < columns; j++)
    for (int64_t i = part == 'L' ? j * parts : 0; i < (part == 'U' ? j + 1 : rows) * parts; i++)
      if (!isfinite(tg_load_real(tg_part_dtype(c->dtype), c->in[0], j * rows * parts + i))) {
        c->info = -4;
        return false;
      }
  return true;
}

static void potrf(tg_lapack_call *c) {
  CALL(FLAG("uplo", "LU"), &SIZE(n), c->out[0], LEADING(n), &c->info);
}

static void getrf(tg_lapack_call *c) {
  tg_lapack_require(c, SIZE(k) == tg_min(SIZE(m), SIZE(n)));
  CALL(&SIZE(m), &SIZE(n), c->out[0], LEADING(m), c->out[1], &c->info);
}

static void trsm(tg_lapack_call *c) {
  tg_lapack_require(c, SIZE(k) == (flag(c, "side", "LR") == 'L' ? SIZE(m) : SIZE(n)));
  void *one = tg_part_dtype(c->dtype) == TG_F32 ? (void *)(float[]){1, 0} : (double[]){1, 0};
  CALL(FLAG("side", "LR"), FLAG("uplo", "LU"), FLAG("trans_x", "NTC"), FLAG("diag", "UN"), &SIZE(m),
       &SIZE(n), one, c->in[0], LEADING(k), c->out[0], LEADING(m));
}

static void geqrf(tg_lapack_call *c) {
  tg_lapack_require(c, SIZE(k) == tg_min(SIZE(m), SIZE(n)));
  if (SIZE(k)) CALL(&SIZE(m), &SIZE(n), c->out[0], LEADING(m), c->out[1], SPACE(work), &c->info);
}

static void geqp3(tg_lapack_call *c) {
  tg_lapack_require(c, SIZE(k) == tg_min(SIZE(m), SIZE(n)));
  CALL(&SIZE(m), &SIZE(n), c->out[0], LEADING(m), c->out[1], c->out[2], SPACE(work),
       IF_COMPLEX(extra(c, 0, 2LL * SIZE(n))), &c->info);
}

static void orgqr(tg_lapack_call *c) {
  tg_lapack_require(c, SIZE(m) >= SIZE(n) && SIZE(n) >= SIZE(k));
  CALL(&SIZE(m), &SIZE(n), &SIZE(k), c->out[0], LEADING(m), c->in[1], SPACE(work), &c->info);
}

static void ormqr(tg_lapack_call *c) {
  bool left = number(c, "left");
  const char *transpose = !number(c, "transpose") ? "N" : tg_is_complex(c->dtype) ? "C" : "T";
  tg_lapack_require(c,
                    SIZE(p) == (left ? SIZE(m) : SIZE(n)) && SIZE(k) <= tg_min(SIZE(p), SIZE(q)));
  if (!SIZE(m) || !SIZE(n)) return;
  CALL(left ? "L" : "R", (void *)transpose, &SIZE(m), &SIZE(n), &SIZE(k), c->in[0], LEADING(p),
       c->in[1], c->out[0], LEADING(m), SPACE(work), &c->info);
}

static void syevd(tg_lapack_call *c) {
  if (!is_finite(c, SIZE(n), SIZE(n), flag(c, "uplo", "LU"))) return;
  CALL(FLAG("mode", "VN"), FLAG("uplo", "LU"), &SIZE(n), c->out[0], LEADING(n), c->out[1],
       SPACE(work), IF_COMPLEX(c->real_work.data), IF_COMPLEX(&c->real_work.length),
       SPACE(integer_work), &c->info);
}

static bool is_ready_for_svd(tg_lapack_call *c) {
  char mode = flag(c, "mode", "ASN");
  tg_lapack_require(c, SIZE(k) == tg_min(SIZE(m), SIZE(n)));
  tg_lapack_require(c, mode == 'N' || (SIZE(p) == (mode == 'A' ? SIZE(m) : SIZE(k)) &&
                                       SIZE(q) == (mode == 'A' ? SIZE(n) : SIZE(k))));
  return SIZE(k) && is_finite(c, SIZE(m), SIZE(n), 'A');
}

static void gesdd(tg_lapack_call *c) {
  int64_t k = SIZE(k), longer = tg_max(SIZE(m), SIZE(n));
  int64_t reals = k * tg_max(5 * k + 7, 2 * longer + 2 * k + 1);
  if (!is_ready_for_svd(c)) return;
  CALL(FLAG("mode", "ASN"), &SIZE(m), &SIZE(n), c->out[0], LEADING(m), c->out[1], c->out[2],
       LEADING(m), c->out[3], LEADING(q), SPACE(work), IF_COMPLEX(extra(c, 0, reals)),
       extra(c, 1, 8 * k), &c->info);
}

static void gesvd(tg_lapack_call *c) {
  if (!is_ready_for_svd(c)) return;
  CALL(FLAG("mode", "ASN"), FLAG("mode", "ASN"), &SIZE(m), &SIZE(n), c->out[0], LEADING(m),
       c->out[1], c->out[2], LEADING(m), c->out[3], LEADING(q), SPACE(work),
       IF_COMPLEX(extra(c, 0, 5LL * SIZE(k))), &c->info);
}

/* The real routine gives a conjugate pair of vectors as their real part, then their imaginary. */
static void unpack_vectors(const tg_lapack_call *c, const void *packed, void *vectors) {
  int64_t n = SIZE(n);
  for (int64_t j = 0; j < n; j++) {
    double side = tg_load_real(c->dtype, c->out[1], j);
    int64_t real = side < 0 && j ? j - 1 : j, imaginary = tg_min(real + 1, n - 1);
    for (int64_t i = 0; i < n; i++) {
      double part =
          side == 0 ? 0 : copysign(1, side) * tg_load_real(c->dtype, packed, imaginary * n + i);
      tg_store_bits(c->dtype, vectors, 2 * (j * n + i),
                    tg_load_bits(c->dtype, packed, real * n + i));
      tg_store_bits(c->dtype, vectors, 2 * (j * n + i) + 1, tg_encode_float(c->dtype, part));
    }
  }
}

static void geev(tg_lapack_call *c) {
  int64_t n = SIZE(n);
  bool is_real = !tg_is_complex(c->dtype);
  void *left = is_real ? extra(c, 0, n * n) : c->out[2],
       *right = is_real ? extra(c, 1, n * n) : c->out[3];
  if (!is_finite(c, n, n, 'A')) return;
  CALL(FLAG("compute_left", "VN"), FLAG("compute_right", "VN"), &SIZE(n), c->in[0], LEADING(n),
       c->out[0], c->out[1], left, LEADING(n), right, LEADING(n), SPACE(work),
       IF_COMPLEX(extra(c, 0, 2 * n)), &c->info);
  if (!is_real) return;
  unpack_vectors(c, left, c->out[2]);
  unpack_vectors(c, right, c->out[3]);
}

static void gees(tg_lapack_call *c) {
  void *unused = extra(c, 1, 0); /* the selector and its flags, as nothing is sorted */
  if (!is_finite(c, SIZE(n), SIZE(n), 'A')) return;
  CALL(FLAG("mode", "VN"), FLAG("sort", "N"), unused, &SIZE(n), c->out[0], LEADING(n), c->out[4],
       c->out[2], c->out[3], c->out[1], LEADING(n), SPACE(work), IF_COMPLEX(extra(c, 0, SIZE(n))),
       unused, &c->info);
}

static void gehrd(tg_lapack_call *c) {
  int low = number(c, "low"), high = number(c, "high");
  tg_lapack_require(c, SIZE(k) == SIZE(n) - 1 && low >= 1 && low <= high && high <= SIZE(n));
  CALL(&SIZE(n), &low, &high, c->out[0], LEADING(n), c->out[1], SPACE(work), &c->info);
}

static void sytrd(tg_lapack_call *c) {
  tg_lapack_require(c, SIZE(k) == SIZE(n) - 1);
  CALL(FLAG("uplo", "LU"), &SIZE(n), c->out[0], LEADING(n), c->out[1], c->out[2], c->out[3],
       SPACE(work), &c->info);
}

/* JAX pads the lower diagonal at its start. */
static void *unpadded(const tg_lapack_call *c, void *lower) {
  return (char *)lower + tg_bytes_of(c->dtype);
}

static void gtsv(tg_lapack_call *c) {
  CALL(&SIZE(n), &SIZE(k), unpadded(c, c->out[0]), c->out[1], c->out[2], c->out[3], LEADING(n),
       &c->info);
}

static double magnitude(const tg_lapack_call *c, const void *numbers, int64_t i) {
  tg_dtype part = tg_part_dtype(c->dtype);
  if (part == c->dtype) return fabs(tg_load_real(part, numbers, i));
  return hypot(tg_load_real(part, numbers, 2 * i), tg_load_real(part, numbers, 2 * i + 1));
}

/* Pivots that are lost in the rounding of U's largest element become as large as that rounding. */
static void raise_tiny_pivots(const tg_lapack_call *c, void *const diagonals[3]) {
  tg_dtype part = tg_part_dtype(c->dtype);
  double largest = 0;
  for (int d = 0; d < 3; d++)
    for (int i = 0; i < SIZE(n) - d; i++) largest = fmax(largest, magnitude(c, diagonals[d], i));
  double least = (part == TG_F32 ? FLT_EPSILON : DBL_EPSILON) * (largest > 0 ? largest : 1);
  for (int64_t i = 0; i < SIZE(n); i++) {
    if (!(magnitude(c, diagonals[0], i) < least)) continue;
    int64_t real = part == c->dtype ? i : 2 * i;
    double pivot = copysign(least, tg_load_real(part, diagonals[0], real));
    tg_store_bits(part, diagonals[0], real, tg_encode_float(part, pivot));
  }
}

/* A finite solution even of a singular system, as inverse iteration needs. */
static void perturbed_gttrs(tg_lapack_call *c) {
  void *u[] = {c->in[1], c->in[2], extra(c, 0, 2LL * SIZE(n))}, *swaps = extra(c, 1, SIZE(n));
  void *lower = unpadded(c, c->in[0]);
  CALL_AT(c->factoriser, &SIZE(n), lower, u[0], u[1], u[2], swaps, &c->info);
  raise_tiny_pivots(c, u);
  CALL("N", &SIZE(n), &SIZE(k), lower, u[0], u[1], u[2], swaps, c->out[0], LEADING(n), &c->info);
}

const tg_lapack_routine tg_lapack_routines[] = {
    {"potrf", "potrf", "Tnn", "Tnn=0 I!", .run = potrf},
    {"getrf", "getrf", "Tmn", "Tmn=0 Ik I!", .run = getrf},
    {"trsm", "trsm", "Tkk Tmn", "Tmn=1", .run = trsm},
    {"gtsv", "gtsv", "Tn Tn Tn Tnk", "Tn=0 Tn=1 Tn=2 Tnk=3 I!", .run = gtsv},
    {"gttrs", "gttrs", "Tn Tn Tn Tnk", "Tnk=3", perturbed_gttrs, .factoriser = "gttrf",
     .target = "tridiagonal_solve_perturbed_ffi"},
    {"geqrf", "geqrf", "Tmn", "Tmn=0 Tk", geqrf, .has_workspace = true},
    {"geqp3", "geqp3", "Tmn In", "Tmn=0 In=1 Tk", geqp3, .has_workspace = true},
    {"orgqr", "ungqr", "Tmn Tk", "Tmn=0", orgqr, .has_workspace = true},
    {"ormqr", "unmqr", "Tpq Tk Tmn", "Tmn=2", ormqr, .has_workspace = true},
    {"syevd", "heevd", "Tnn", "Tnn=0 Rn I!", syevd, .has_workspace = true},
    {"gesdd", "gesdd", "Tmn", "Tmn=0 Rk Tmp Tqn I!", gesdd, .has_workspace = true},
    {"gesvd", "gesvd", "Tmn", "Tmn=0 Rk Tmp Tqn I!", gesvd, .has_workspace = true},
    {"geev", "geev", "Tnn", "Tn Tn? Cnn Cnn I!", geev, .has_workspace = true},
    {"gees", "gees", "Tnn", "Tnn=0 Tnn Tn Tn? I I!", gees, .has_workspace = true},
    {"gehrd", "gehrd", "Tnn", "Tnn=0 Tk I!", gehrd, .has_workspace = true},
    {"sytrd", "hetrd", "Tnn", "Tnn=0 Rn Rk Tk I!", sytrd, .has_workspace = true},
};
