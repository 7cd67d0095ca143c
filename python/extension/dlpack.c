/* Viewing other libraries' tensors. */
#include "extension.h"

#include <dlpack/dlpack.h>

/* DLPack's later type codes, which the headers that distributions ship do not all have. */
enum { CODE_BOOL = 6, CODE_FIRST_FLOAT8 = 7 };

static const struct {
  int code;
  tg_dtype dtype;
} types[] = {
    {kDLFloat, TG_F32},
    {kDLFloat, TG_F64},
    {kDLFloat, TG_F16},
    {kDLBfloat, TG_BF16},
    {kDLInt, TG_I8},
    {kDLInt, TG_I16},
    {kDLInt, TG_I32},
    {kDLInt, TG_I64},
    {kDLUInt, TG_U8},
    {kDLUInt, TG_U16},
    {kDLUInt, TG_U32},
    {kDLUInt, TG_U64},
    {kDLComplex, TG_C64},
    {kDLComplex, TG_C128},
    {CODE_BOOL, TG_I1},
    {CODE_FIRST_FLOAT8, TG_F8E3M4},
    {CODE_FIRST_FLOAT8 + 1, TG_F8E4M3},
    {CODE_FIRST_FLOAT8 + 2, TG_F8E4M3B11FNUZ},
    {CODE_FIRST_FLOAT8 + 3, TG_F8E4M3FN},
    {CODE_FIRST_FLOAT8 + 4, TG_F8E4M3FNUZ},
    {CODE_FIRST_FLOAT8 + 5, TG_F8E5M2},
    {CODE_FIRST_FLOAT8 + 6, TG_F8E5M2FNUZ},
    {CODE_FIRST_FLOAT8 + 7, TG_F8E8M0FNU},
};

static bool find_dtype(DLDataType type, tg_dtype *dtype) {
  for (size_t i = 0; i < Py_ARRAY_LENGTH(types) && type.lanes == 1; i++) {
    *dtype = types[i].dtype;
    if (types[i].code == type.code && 8 * tg_dtype_size(*dtype) == type.bits) return true;
  }
  return raise_bad_argument("DLPack's type %d of %d bits is not supported", type.code, type.bits);
}

/* `strides` has room for TG_MAX_RANK. */
static bool view_tensor(const DLTensor *tensor, int64_t *strides, tg_array *array) {
  if (tensor->device.device_type != kDLCPU && tensor->device.device_type != kDLCUDAHost)
    return raise_bad_argument("a tensor is not in the CPU's memory");
  if (tensor->ndim > TG_MAX_RANK)
    return raise_bad_argument("a tensor has rank %d; the limit is %d", tensor->ndim, TG_MAX_RANK);
  if (!find_dtype(tensor->dtype, &array->shape.dtype)) return false;
  array->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : nullptr;
  array->shape.rank = tensor->ndim;
  array->strides = tensor->strides ? strides : nullptr;
  for (int d = 0; d < tensor->ndim; d++) {
    array->shape.dims[d] = tensor->shape[d];
    if (tensor->strides) strides[d] = tensor->strides[d] * (tensor->dtype.bits / 8);
  }
  return true;
}

/* The capsule is left unconsumed, so that its own destructor releases the tensor. */
PyObject *view_dlpack(PyObject *object, tg_array *array) {
  PyObject *capsule = PyObject_CallMethod(object, "__dlpack__", nullptr), *owner = nullptr;
  const DLManagedTensor *managed = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : nullptr;
  PyObject *strides =
      managed ? PyBytes_FromStringAndSize(nullptr, sizeof array->shape.dims) : nullptr;
  if (strides && view_tensor(&managed->dl_tensor, (int64_t *)PyBytes_AS_STRING(strides), array))
    owner = PyTuple_Pack(2, capsule, strides);
  Py_XDECREF(strides);
  Py_XDECREF(capsule);
  return owner;
}
