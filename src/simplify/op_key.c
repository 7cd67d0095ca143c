#include "simplify/simplifier.h"

#include <string.h>

/* Larger constants are equal only if they share their data. */
constexpr int MAX_COMPARED_BYTES = 256;

typedef struct key_writer {
  tg_text *key;
  int first_local; /* values in the op's regions have ids from here on, in order */
  bool has_captures;
} key_writer;

static void write_int(key_writer *w, int64_t value) {
  tg_write(w->key, (const char *)&value, sizeof value);
}

static void write_ints(key_writer *w, tg_ints ints) {
  write_int(w, ints.count);
  for (int i = 0; i < ints.count; i++) write_int(w, ints.at[i]);
}

static void write_type(key_writer *w, const tg_type *type) {
  write_int(w, (int64_t)type->kind << 32 | type->dtype);
  write_ints(w, tg_dims(type));
}

static void write_tensor(key_writer *w, const tg_tensor *tensor) {
  int64_t bytes = tensor->is_splat ? tg_bytes_of(tensor->type->dtype) : tg_byte_count(tensor->type);
  write_int(w, bytes);
  if (bytes > MAX_COMPARED_BYTES)
    write_int(w, (intptr_t)tensor->data);
  else if (bytes)
    tg_write(w->key, tensor->data, bytes);
}

static void write_attr(key_writer *w, const tg_attr *attr) {
  write_int(w, attr->key);
  switch (tg_keys[attr->key].kind) {
  case TG_ATTR_INTS: write_ints(w, attr->ints); break;
  case TG_ATTR_TENSOR: write_tensor(w, &attr->tensor); break;
  case TG_ATTR_STRING: tg_write(w->key, attr->string, strlen(attr->string) + 1); break;
  case TG_ATTR_DICTIONARY: write_int(w, (intptr_t)attr->dictionary.items); break;
  default: write_int(w, attr->integer);
  }
}

static void write_uses(key_writer *w, tg_values values, bool is_inner) {
  write_int(w, values.count);
  TG_EACH(value, values) {
    bool is_local = is_inner && (*value)->id >= w->first_local;
    w->has_captures |= is_inner && !is_local;
    write_int(w, is_local ? w->first_local - (*value)->id - 1 : (*value)->id);
  }
}

static void write_op(key_writer *w, const tg_op *op, bool is_inner) {
  write_int(w, (int64_t)op->code << 32 | op->result_count);
  write_int(w, (int64_t)op->attrs.count << 32 | op->regions.count);
  write_uses(w, tg_operands(op), is_inner);
  for (int i = 0; i < op->result_count; i++) write_type(w, op->results[i]->type);
  TG_EACH(attr, op->attrs) write_attr(w, attr);
  TG_EACH(region, op->regions) {
    write_int(w, (int64_t)(*region)->arguments.count << 32 | (*region)->ops.count);
    TG_EACH(argument, (*region)->arguments) write_type(w, (*argument)->type);
    TG_EACH(inner, (*region)->ops) write_op(w, *inner, true);
    write_uses(w, (*region)->results, true);
  }
}

bool tg_write_op_key(tg_text *key, const tg_op *op) {
  key_writer w = {.key = key, .first_local = op->results[0]->id};
  write_op(&w, op, false);
  return w.has_captures;
}
