/* The types of values, and tensors held in memory. Types are immutable and freely shared. */
#pragma once

#include "base/dtype.h"
#include "base/ints.h"

typedef enum tg_type_kind { TG_TYPE_TENSOR, TG_TYPE_TOKEN, TG_TYPE_TUPLE } tg_type_kind;

typedef struct tg_quantization {
  tg_dtype expressed;
  int64_t storage_min, storage_max;
  int dimension; /* -1 when the whole tensor has one scale */
  int count;
  const double *scales;
  const int64_t *zero_points;
} tg_quantization;

typedef struct tg_type {
  tg_type_kind kind;
  tg_dtype dtype; /* the storage type, if quantized */
  int rank;
  const int64_t *dims; /* each at least 0, or TG_DYNAMIC */
  const tg_quantization *quantization;
  int member_count;
  const struct tg_type *const *members; /* of a tuple */
} tg_type;

/* Row-major data. Only a constant in the graph may be a splat, which holds a single element. */
typedef struct tg_tensor {
  const tg_type *type;
  void *data;
  bool is_splat;
} tg_tensor;

/* These copy `dims`, and raise past the limits on rank and bytes. */
const tg_type *tg_tensor_type(tg_scope *scope, tg_dtype dtype, tg_ints dims);
const tg_type *tg_scalar_type(tg_scope *scope, tg_dtype dtype);
const tg_type *tg_with_dtype(tg_scope *scope, const tg_type *type, tg_dtype dtype);
/* A token is held as an empty tensor. */
const tg_type *tg_token_type(void);

static inline tg_ints tg_dims(const tg_type *type) { return (tg_ints){type->dims, type->rank}; }
bool tg_is_static(const tg_type *type);
/* For static types. */
static inline int64_t tg_element_count(const tg_type *type) {
  return tg_ints_product(tg_dims(type));
}
static inline int64_t tg_byte_count(const tg_type *type) {
  return tg_element_count(type) * tg_bytes_of(type->dtype);
}

bool tg_types_equal(const tg_type *a, const tg_type *b);
/* As MLIR spells it: "tensor<2x?xf32>". */
const char *tg_type_text(tg_scope *scope, const tg_type *type);
