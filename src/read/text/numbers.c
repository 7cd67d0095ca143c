/* Numbers, and the constants that are made of them. */
#include "read/text/parser.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Each digit's value with bit 4 set, and zero for any other character. */
static const uint8_t hex_values[256] = {['0'] = 16, 17, 18,         19, 20, 21, 22, 23,
                                        24,         25, ['A'] = 26, 27, 28, 29, 30, 31,
                                        ['a'] = 26, 27, 28,         29, 30, 31};

static uint64_t parse_hex_digits(tg_parser *p) {
  uint64_t value = 0;
  for (; p->at < p->end && hex_values[(uint8_t)*p->at]; p->at++) {
    if (value >> 60) tg_fail(p, "this number does not fit in 64 bits");
    value = value << 4 | (hex_values[(uint8_t)*p->at] & 15);
  }
  return value;
}

/* strtod is given no decimal point, so that the locale cannot matter. */
static double round_decimal(tg_span digits, int64_t exponent) {
  enum { DECIDING_DIGITS = 780 }; /* more than any double's midpoint has */
  char text[DECIDING_DIGITS + 32];
  int length = 0;
  for (const char *c = digits.at; c < digits.at + digits.length; c++) {
    if (*c == '.' || (*c == '0' && !length)) continue;
    if (length < DECIDING_DIGITS) {
      text[length++] = *c;
    } else {
      exponent++;
      if (*c != '0') text[length - 1] = '1';
    }
  }
  if (!length) return 0;
  snprintf(text + length, sizeof text - length, "e%" PRId64, exponent);
  return strtod(text, nullptr);
}

/* For the 17 digits that a double is printed with. A long double's result is within one of its own
 * last places, which settles the nearest double unless that spans a midpoint. */
static bool round_widely(uint64_t value, int64_t exponent, double *rounded) {
  static const long double exact_powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                             1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                             1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                             1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
  if (LDBL_MANT_DIG < 64 || llabs(exponent) >= (int64_t)TG_COUNT_OF(exact_powers)) return false;
  long double wide =
      exponent < 0 ? value / exact_powers[-exponent] : value * exact_powers[exponent];
  *rounded = (double)(wide * (1 - 0x1p-62L));
  return *rounded == (double)(wide * (1 + 0x1p-62L));
}

TG_INLINE const char *take_digits(const char *c, const char *end, uint64_t *value) {
  for (; c < end && tg_is_digit(*c); c++) *value = *value * 10 + (*c - '0');
  return c;
}

TG_INLINE const char *take_exponent(const char *c, const char *end, int64_t *exponent) {
  if (end - c < 2 || (*c | 32) != 'e') return c;
  const char *digit = c + 1 + (c[1] == '-' || c[1] == '+');
  if (digit == end || !tg_is_digit(*digit)) return c;
  int64_t value = 0;
  for (; digit < end && tg_is_digit(*digit); digit++)
    value = tg_min(value * 10 + (*digit - '0'), INT32_MAX);
  *exponent += c[1] == '-' ? -value : value;
  return digit;
}

static void check_integer_fits(tg_parser *p, tg_span digits) {
  while (*digits.at == '0' && digits.length > 1) digits.at++, digits.length--;
  if (digits.length > 20 ||
      (digits.length == 20 && memcmp(digits.at, "18446744073709551615", 20) > 0))
    tg_fail(p, "this number does not fit in 64 bits");
}

TG_INLINE tg_number parse_number(tg_parser *p) {
  static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                        1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  tg_number number = {.is_negative = tg_peek(p) == '-'};
  const char *start = p->at += number.is_negative, *end = p->end;
  if (end - start > 2 && start[0] == '0' && start[1] == 'x' && hex_values[(uint8_t)start[2]]) {
    p->at += 2;
    number.is_hex = true;
    number.magnitude = parse_hex_digits(p);
    return number;
  }
  uint64_t value = 0;
  const char *point = take_digits(start, end, &value), *last = point;
  if (point == start) tg_fail_expecting(p, "a number");
  if (point < end && *point == '.') last = take_digits(point + 1, end, &value);
  int64_t exponent = last == point ? 0 : point + 1 - last;
  p->at = take_exponent(last, end, &exponent);
  tg_span digits = {start, last - start};
  number.is_real = p->at != point;
  number.magnitude = value;
  if (!number.is_real) {
    if (digits.length > 19) check_integer_fits(p, digits);
    number.real = (double)value;
  } else if (digits.length <= 19 && value < 1ULL << 53 && exponent >= -22 && exponent <= 22) {
    /* Both operands are exact, so one rounding gives the nearest double. */
    number.real = exponent < 0 ? (double)(int64_t)value / exact_powers[-exponent]
                               : (double)(int64_t)value * exact_powers[exponent];
  } else if (digits.length - (last != point) > 19 || !round_widely(value, exponent, &number.real)) {
    number.real = round_decimal(digits, exponent);
  }
  number.real *= 1 - 2 * number.is_negative;
  return number;
}

tg_number tg_parse_number(tg_parser *p) { return parse_number(p); }

TG_INLINE uint64_t number_bits(tg_parser *p, tg_number number, tg_dtype dtype) {
  const tg_dtype_info *info = &tg_dtypes[dtype];
  if (info->kind == TG_FLOAT && !number.is_hex) return tg_encode_float(dtype, number.real);
  if (number.is_real) tg_fail(p, "expected an integer for %s", info->name);
  uint64_t largest = UINT64_MAX >> (64 - info->bits);
  if (number.is_negative)
    largest = info->kind == TG_SIGNED || info->kind == TG_BOOLEAN ? largest / 2 + 1 : 0;
  if (number.magnitude > largest) tg_fail(p, "this number does not fit in %s", info->name);
  return number.is_negative ? -number.magnitude : number.magnitude;
}

uint64_t tg_number_bits(tg_parser *p, tg_number number, tg_dtype dtype) {
  return number_bits(p, number, dtype);
}

int64_t tg_parse_integer(tg_parser *p) {
  return (int64_t)tg_number_bits(p, tg_parse_number(p), TG_I64);
}

static void parse_scalar(tg_parser *p, tg_dtype dtype, void *data, int64_t index) {
  uint64_t bits;
  if (dtype == TG_I1 && tg_accept_word(p, "true"))
    bits = 1;
  else if (dtype == TG_I1 && tg_accept_word(p, "false"))
    bits = 0;
  else
    bits = number_bits(p, parse_number(p), dtype);
  tg_store_bits(dtype, data, index, bits);
}

static void parse_element(tg_parser *p, tg_dtype dtype, void *data, int64_t index) {
  if (!tg_is_complex(dtype)) {
    parse_scalar(p, dtype, data, index);
    return;
  }
  tg_expect(p, '(');
  parse_scalar(p, tg_part_dtype(dtype), data, 2 * index);
  tg_expect(p, ',');
  parse_scalar(p, tg_part_dtype(dtype), data, 2 * index + 1);
  tg_expect(p, ')');
}

[[noreturn]] static void fail_shape(tg_parser *p, const tg_type *type) {
  tg_fail(p, "the constant's elements do not have the shape of %s",
          tg_type_text(p->reader->scratch, type));
}

static void parse_rows(tg_parser *p, const tg_tensor *tensor, int d, int64_t *index) {
  const tg_type *type = tensor->type;
  if (d == type->rank || !tg_accept(p, '[')) fail_shape(p, type);
  for (int64_t i = 0; i < type->dims[d]; i++) {
    if (i && !tg_accept(p, ',')) fail_shape(p, type);
    if (d + 1 < type->rank)
      parse_rows(p, tensor, d + 1, index);
    else
      parse_element(p, type->dtype, tensor->data, (*index)++);
  }
  if (!tg_accept(p, ']')) fail_shape(p, type);
}

/* Leaves out the first `skipped` bytes. */
static void decode_hex(tg_parser *p, tg_span text, size_t skipped, tg_blob *blob) {
  size_t first = 2 + 2 * skipped;
  if (!tg_span_starts(text, "0x") || text.length % 2 || text.length < first)
    tg_fail(p, "expected a string of 0x and pairs of hexadecimal digits");
  size_t length = (text.length - first) / 2;
  uint8_t *bytes = tg_allocate_data(p->reader->scope, length), valid = 16;
  const uint8_t *digits = (const uint8_t *)text.at + first;
  for (size_t i = 0; i < length; i++) {
    uint8_t high = hex_values[digits[2 * i]], low = hex_values[digits[2 * i + 1]];
    valid &= high & low;
    bytes[i] = high << 4 | (low & 15);
  }
  if (!valid) tg_fail(p, "a constant's string has a character that is not a hexadecimal digit");
  blob->bytes = bytes;
  blob->length = length;
}

static const tg_type *parse_constant_type(tg_parser *p) {
  tg_expect(p, '>');
  tg_expect(p, ':');
  const tg_type *type = tg_parse_type(p);
  if (type->kind != TG_TYPE_TENSOR || !tg_is_static(type))
    tg_fail(p, "a constant must be a tensor of known shape");
  return type;
}

static void skip_elements(tg_parser *p) {
  const char *closer = memchr(p->at, '>', p->end - p->at);
  if (!closer) closer = p->end;
  if (!memchr(p->at, '/', closer - p->at)) p->at = closer;
  while (tg_peek(p) && *p->at != '>') p->at++;
}

tg_node tg_parse_dense(tg_parser *p) {
  tg_expect(p, '<');
  char first = tg_peek(p);
  if (first == '"') {
    tg_blob *blob = TG_NEW(p->reader->scratch, tg_blob);
    decode_hex(p, tg_parse_string(p), 0, blob);
    return (tg_node){.kind = TG_NODE_BLOB, .type = parse_constant_type(p), .blob = blob};
  }
  if (tg_accept_text(p, "...")) tg_fail(p, "this constant was elided when the program was printed");
  /* The elements are read after their type, which follows them. */
  const char *elements = p->at;
  skip_elements(p);
  tg_tensor tensor = {parse_constant_type(p), .is_splat = first != '[' && first != '>'};
  const char *after = p->at;
  p->at = elements;
  int64_t count = tensor.is_splat ? 1 : tg_element_count(tensor.type);
  if (count > after - elements || (first == '>' && count)) fail_shape(p, tensor.type);
  tensor.data = tg_allocate_data(p->reader->scope, count * tg_bytes_of(tensor.type->dtype));
  if (tensor.is_splat) parse_element(p, tensor.type->dtype, tensor.data, 0);
  if (first == '[') parse_rows(p, &tensor, 0, &(int64_t){});
  tg_expect(p, '>');
  p->at = after;
  return (tg_node){.kind = TG_NODE_TENSOR, .tensor = tensor};
}

static tg_span parse_key(tg_parser *p) {
  return tg_peek(p) == '"' ? tg_parse_string(p) : tg_parse_word(p);
}

static tg_blob *named_blob(tg_parser *p, tg_span name) {
  void **slot = tg_map_slot(p->reader->scratch, &p->blobs, name.at, name.length);
  if (!*slot)
    *slot = tg_duplicate(p->reader->scratch, &(tg_blob){.name = name}, 1, sizeof(tg_blob));
  return *slot;
}

tg_node tg_parse_dense_resource(tg_parser *p) {
  tg_expect(p, '<');
  tg_blob *blob = named_blob(p, parse_key(p));
  return (tg_node){.kind = TG_NODE_BLOB, .type = parse_constant_type(p), .blob = blob};
}

static void parse_resource_entry(tg_parser *p, bool holds_blobs) {
  enum { ALIGNMENT_FIELD_BYTES = 4 };
  tg_span key = parse_key(p);
  tg_expect(p, ':');
  if (tg_accept(p, '{')) {
    tg_descend(p);
    for (int i = 0; tg_next_item(p, '}', i); i = 1)
      parse_resource_entry(p, tg_span_is(key, "builtin"));
    p->depth--;
  } else if (holds_blobs) {
    decode_hex(p, tg_parse_string(p), ALIGNMENT_FIELD_BYTES, named_blob(p, key));
  } else {
    parse_key(p);
  }
}

void tg_parse_resources(tg_parser *p) {
  tg_expect_text(p, "{-#");
  for (int i = 0; tg_next_item(p, '#', i); i = 1) parse_resource_entry(p, false);
  tg_expect_text(p, "-}");
}
