/* Types. A bare scalar is a tensor of rank 0, and `index` is i64. */
#include "read/text/parser.h"

static bool find_dtype(tg_span name, tg_dtype *dtype) {
  if (tg_span_starts(name, "si")) name.at++, name.length--;
  if (tg_span_is(name, "index")) name = tg_span_of("i64");
  for (int i = 0; i < TG_DTYPE_COUNT; i++)
    if (tg_span_is(name, tg_dtypes[i].name)) return *dtype = i, true;
  return false;
}

static tg_dtype parse_dtype(tg_parser *p) {
  tg_dtype dtype;
  if (tg_accept_text(p, "complex<")) {
    dtype = tg_accept_word(p, "f64") ? TG_C128 : TG_C64;
    if (dtype == TG_C64) tg_expect_text(p, "f32");
    tg_expect(p, '>');
    return dtype;
  }
  tg_span name = tg_peek_word(p);
  /* Quantized types spell ui8 as u8. */
  bool is_short = name.length > 1 && name.at[0] == 'u' && tg_is_digit(name.at[1]);
  const char *spelled = is_short ? tg_format(p->reader->scratch, "ui%.*s",
                                             (int)tg_min((int64_t)name.length - 1, 9), name.at + 1)
                                 : nullptr;
  if (!find_dtype(is_short ? tg_span_of(spelled) : name, &dtype))
    tg_fail_expecting(p, "a type that Tegula knows");
  p->at += name.length;
  return dtype;
}

static void parse_scales(tg_parser *p, tg_quantization *q) {
  TG_LIST(double) scales = {};
  TG_LIST(int64_t) zero_points = {};
  bool is_list = tg_accept(p, '{');
  do {
    TG_PUSH(p->reader->scope, scales,
            tg_decode_float(TG_F64, tg_number_bits(p, tg_parse_number(p), TG_F64)));
    TG_PUSH(p->reader->scope, zero_points, tg_accept(p, ':') ? tg_parse_integer(p) : 0);
  } while (is_list && tg_next_item(p, '}', 1));
  q->count = scales.count;
  q->scales = scales.items;
  q->zero_points = zero_points.items;
}

/* <i8<-127:127>:f32:0, {0.1:-30, 0.5}> */
static const tg_type *parse_quantized(tg_parser *p) {
  tg_expect(p, '<');
  tg_dtype storage = parse_dtype(p);
  if (!tg_is_integer(storage) || tg_dtypes[storage].bits > 32)
    tg_fail(p, "a quantized type is stored as an integer of at most 32 bits");
  int64_t range = 1LL << tg_dtypes[storage].bits;
  tg_quantization *q = TG_NEW(p->reader->scope, tg_quantization);
  q->storage_min = tg_is_signed(storage) ? -range / 2 : 0;
  q->storage_max = q->storage_min + range - 1;
  if (tg_accept(p, '<')) {
    q->storage_min = tg_parse_integer(p);
    tg_expect(p, ':');
    q->storage_max = tg_parse_integer(p);
    tg_expect(p, '>');
  }
  tg_expect(p, ':');
  q->expressed = parse_dtype(p);
  q->dimension = tg_accept(p, ':') ? (int)tg_clamp(tg_parse_integer(p), -1, TG_MAX_RANK) : -1;
  tg_expect(p, ',');
  parse_scales(p, q);
  tg_expect(p, '>');
  tg_type *type = TG_NEW(p->reader->scope, tg_type);
  *type = (tg_type){.dtype = storage, .quantization = q};
  return type;
}

/* Digit by digit, because the 0x3 of "0x3xf32" is no hexadecimal number. */
int64_t tg_parse_size(tg_parser *p) {
  if (tg_accept(p, '?')) return TG_DYNAMIC;
  int64_t size = 0;
  for (; p->at < p->end && tg_is_digit(*p->at); p->at++) {
    if (size >= INT64_MAX / 10) tg_fail(p, "this size does not fit in 64 bits");
    size = size * 10 + (*p->at - '0');
  }
  return size;
}

static const tg_type *parse_tensor(tg_parser *p) {
  tg_expect(p, '<');
  if (tg_peek(p) == '*') tg_fail(p, "tensors of unknown rank are not supported");
  TG_LIST(int64_t) dims = {};
  while (tg_is_digit(tg_peek(p)) || tg_peek(p) == '?') {
    TG_PUSH(p->reader->scratch, dims, tg_parse_size(p));
    tg_expect(p, 'x');
  }
  const tg_type *element = tg_parse_type(p);
  if (element->kind != TG_TYPE_TENSOR || element->rank)
    tg_fail(p, "a tensor's elements must be numbers");
  /* Bounds and layouts do not change what a program computes. */
  while (tg_accept(p, ',')) tg_parse_attribute(p, true);
  tg_expect(p, '>');
  return tg_make_tensor_type(p->reader, element, (tg_ints){dims.items, dims.count});
}

static const tg_type *parse_tuple(tg_parser *p) {
  tg_type_list members = {};
  tg_expect(p, '<');
  while (tg_next_item(p, '>', members.count))
    TG_PUSH(p->reader->scratch, members, tg_parse_type(p));
  return tg_make_tuple_type(p->reader, members);
}

static const tg_type *parse_dialect_type(tg_parser *p) {
  tg_scope *scope = p->reader->scope;
  tg_span name = tg_parse_name(p, '!');
  const tg_type *alias = tg_map_get(&p->types, name.at - 1, name.length + 1);
  if (alias) return alias;
  if (tg_span_is(name, "stablehlo.token")) return tg_token_type();
  if (tg_span_is(name, "stablehlo.future")) return parse_tuple(p);
  if (tg_span_is(name, "quant.uniform")) return parse_quantized(p);
  if (tg_span_is(name, "shape.shape")) return tg_tensor_type(scope, TG_I64, TG_INTS(TG_DYNAMIC));
  if (tg_span_is(name, "shape.size")) return tg_scalar_type(scope, TG_I64);
  if (!tg_span_is(name, "ttnn.device") && !tg_span_is(name, "tt.device"))
    tg_fail(p, "unknown type !%.*s%s", TG_SHOWN(name),
            tg_span_starts(name, "torch.") ? "; have torch-mlir export to StableHLO" : "");
  if (tg_peek(p) == '<') tg_skip_group(p);
  return &tg_device_type;
}

static const tg_type *parse_new_type(tg_parser *p) {
  if (tg_peek(p) == '!') return parse_dialect_type(p);
  if (tg_accept_word(p, "tensor") || tg_accept_word(p, "memref")) return parse_tensor(p);
  if (tg_accept_word(p, "tuple")) return parse_tuple(p);
  return tg_scalar_type(p->reader->scope, parse_dtype(p));
}

/* A tensor type up to its first closing bracket, which for most is all of it; or nothing. */
static tg_span plain_tensor_text(tg_parser *p) {
  enum { LONGEST = 128 };
  tg_span text = {p->at, tg_min(p->end - p->at, LONGEST)};
  if (!tg_span_starts(text, "tensor<")) return (tg_span){};
  const char *closer = memchr(text.at, '>', text.length);
  return closer ? (tg_span){text.at, closer + 1 - text.at} : (tg_span){};
}

const tg_type *tg_parse_type(tg_parser *p) {
  tg_peek(p);
  tg_span text = plain_tensor_text(p);
  const tg_type *type = text.length ? tg_map_get(&p->types, text.at, text.length) : nullptr;
  if (type) return p->at += text.length, type;
  tg_descend(p);
  type = parse_new_type(p);
  p->depth--;
  if (text.length && p->at == text.at + text.length)
    *tg_map_slot(p->reader->scratch, &p->types, text.at, text.length) = (void *)type;
  return type;
}

tg_type_list tg_parse_types(tg_parser *p) {
  tg_type_list types = {};
  if (tg_accept(p, '(')) {
    while (tg_next_item(p, ')', types.count)) {
      TG_PUSH(p->reader->scratch, types, tg_parse_type(p));
      if (tg_peek(p) == '{') tg_skip_group(p); /* a function result's attributes */
    }
    return types;
  }
  do TG_PUSH(p->reader->scratch, types, tg_parse_type(p));
  while (tg_accept(p, ','));
  return types;
}
