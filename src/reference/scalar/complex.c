/* Elementwise ops on complex numbers. Long doubles give complex128 spare range and precision. */
#include "reference/scalar/scalar.h"

#include <math.h>

typedef long double complex wide;

static wide make(long double real, long double imaginary) {
  return __builtin_complex(real, imaginary);
}

static wide exponential_minus_one(wide z) {
  long double x = creall(z), y = cimagl(z), half_sine = sinl(y / 2);
  if (fabsl(x) > 1) return cexpl(z) - 1;
  return make(expm1l(x) * cosl(y) - 2 * half_sine * half_sine, expl(x) * sinl(y));
}

static wide log_plus_one(wide z) {
  long double x = creall(z), y = cimagl(z);
  if (!(cabsl(z) < 0.5L)) return clogl(z + 1);
  return make(log1pl(fmal(x, x, fmal(y, y, 2 * x))) / 2, atan2l(y, 1 + x));
}

static wide cube_root(wide z) { return cbrtl(cabsl(z)) * cexpl(make(0, cargl(z) / 3)); }

static wide sign(wide z) {
  if (isnan(creall(z)) || isnan(cimagl(z))) return make(NAN, NAN);
  return z == 0 ? z : z / cabsl(z);
}

static wide power(wide x, wide y) {
  if (y == 0 || x == 1) return 1;
  return x == 0 && creall(y) > 0 ? 0 : cpowl(x, y);
}

static wide arctangent2(wide y, wide x) { return -I * clogl((x + I * y) / csqrtl(x * x + y * y)); }

static wide square(wide z) {
  long double x = creall(z), y = cimagl(z);
  return make((x - y) * (x + y), 2 * x * y);
}

/* For an infinite angle C keeps a zero or an infinity in one part. XLA gives NaN in both. */
static bool has_no_angle(tg_opcode code, wide z) {
  switch (code) {
  case TG_OP_EXPONENTIAL:
  case TG_OP_EXPONENTIAL_MINUS_ONE:
  case TG_OP_CHLO_COSH:
  case TG_OP_CHLO_SINH: return !isfinite(cimagl(z));
  case TG_OP_TAN: return !isfinite(creall(z)) && isfinite(cimagl(z));
  default: return false;
  }
}

static wide wide_op(tg_opcode code, wide x, wide y) {
  if (has_no_angle(code, x)) return make(NAN, NAN);
  switch (code) {
  case TG_OP_DIVIDE: return x / y;
  case TG_OP_POWER: return power(x, y);
  case TG_OP_ATAN2: return arctangent2(x, y);
  case TG_OP_ABS: return cabsl(x);
  case TG_OP_SIGN: return sign(x);
  case TG_OP_SQRT: return csqrtl(x);
  case TG_OP_RSQRT: return 1 / csqrtl(x);
  case TG_OP_CBRT: return cube_root(x);
  case TG_OP_EXPONENTIAL: return cexpl(x);
  case TG_OP_EXPONENTIAL_MINUS_ONE: return exponential_minus_one(x);
  case TG_OP_LOG: return clogl(x);
  case TG_OP_LOG_PLUS_ONE: return log_plus_one(x);
  case TG_OP_LOGISTIC: return 1 / (1 + cexpl(-x));
  case TG_OP_SINE: return csinl(x);
  case TG_OP_COSINE: return ccosl(x);
  case TG_OP_TAN: return ctanl(x);
  case TG_OP_TANH: return ctanhl(x);
  case TG_OP_CHLO_SQUARE: return square(x);
  case TG_OP_CHLO_ACOS: return cacosl(x);
  case TG_OP_CHLO_ACOSH: return cacoshl(x);
  case TG_OP_CHLO_ASIN: return casinl(x);
  case TG_OP_CHLO_ASINH: return casinhl(x);
  case TG_OP_CHLO_ATAN: return catanl(x);
  case TG_OP_CHLO_ATANH: return catanhl(x);
  case TG_OP_CHLO_COSH: return ccoshl(x);
  case TG_OP_CHLO_SINH: return csinhl(x);
  default: return make(NAN, NAN); /* the spec gives a complex remainder no meaning */
  }
}

static bool holds(tg_direction direction, double complex x, double complex y) {
  return tg_compare_scalars(direction, TG_C128, (tg_scalar){.z = x}, (tg_scalar){.z = y});
}

double complex tg_complex_op(tg_opcode code, double complex x, double complex y) {
  switch (code) {
  case TG_OP_ADD: return x + y;
  case TG_OP_SUBTRACT: return x - y;
  case TG_OP_MULTIPLY: return tg_complex_product(x, y);
  case TG_OP_MAXIMUM: return holds(TG_GT, x, y) ? x : y;
  case TG_OP_MINIMUM: return holds(TG_LT, x, y) ? x : y;
  case TG_OP_NEGATE: return -x;
  case TG_OP_REAL: return creal(x);
  case TG_OP_IMAG: return cimag(x);
  case TG_OP_CHLO_CONJ: return conj(x);
  default: return (double complex)wide_op(code, x, y);
  }
}
