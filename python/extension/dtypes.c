/* Element types, as NumPy and ml_dtypes have them. */
#include "extension.h"

static const char *const numpy_names[TG_DTYPE_COUNT] = {
    [TG_I1] = "bool",       [TG_I8] = "int8",         [TG_I16] = "int16",   [TG_I32] = "int32",
    [TG_I64] = "int64",     [TG_U8] = "uint8",        [TG_U16] = "uint16",  [TG_U32] = "uint32",
    [TG_U64] = "uint64",    [TG_F16] = "float16",     [TG_F32] = "float32", [TG_F64] = "float64",
    [TG_C64] = "complex64", [TG_C128] = "complex128",
};

static const char *const ml_dtypes_names[TG_DTYPE_COUNT] = {
    [TG_I2] = "int2",
    [TG_I4] = "int4",
    [TG_U2] = "uint2",
    [TG_U4] = "uint4",
    [TG_F4E2M1FN] = "float4_e2m1fn",
    [TG_F6E2M3FN] = "float6_e2m3fn",
    [TG_F6E3M2FN] = "float6_e3m2fn",
    [TG_F8E3M4] = "float8_e3m4",
    [TG_F8E4M3] = "float8_e4m3",
    [TG_F8E4M3FN] = "float8_e4m3fn",
    [TG_F8E4M3FNUZ] = "float8_e4m3fnuz",
    [TG_F8E4M3B11FNUZ] = "float8_e4m3b11fnuz",
    [TG_F8E5M2] = "float8_e5m2",
    [TG_F8E5M2FNUZ] = "float8_e5m2fnuz",
    [TG_F8E8M0FNU] = "float8_e8m0fnu",
    [TG_BF16] = "bfloat16",
};

static PyArray_Descr *descrs[TG_DTYPE_COUNT];

/* Importing ml_dtypes, which teaches NumPy its names, waits until one of its types is met. */
static void look_up_descr(tg_dtype dtype) {
  const char *name = numpy_names[dtype];
  if (!name) {
    PyObject *ml_dtypes = PyImport_ImportModule("ml_dtypes");
    if (!ml_dtypes) return;
    Py_DECREF(ml_dtypes);
    name = ml_dtypes_names[dtype];
  }
  PyObject *string = PyUnicode_FromString(name);
  if (string) PyArray_DescrConverter(string, &descrs[dtype]);
  Py_XDECREF(string);
}

PyArray_Descr *descr_of(tg_dtype dtype) {
  if (!descrs[dtype]) look_up_descr(dtype);
  return descrs[dtype];
}

bool dtype_of(PyArray_Descr *descr, tg_dtype *dtype) {
  const char *const *family = PyDataType_ISUSERDEF(descr) ? ml_dtypes_names : numpy_names;
  for (*dtype = 0; *dtype < TG_DTYPE_COUNT; ++*dtype) {
    if (!family[*dtype]) continue;
    const PyArray_Descr *known = descr_of(*dtype);
    if (!known) return false;
    /* NumPy numbers long and long long apart, even where they are the same. */
    if (known->type_num == descr->type_num ||
        (family == numpy_names && known->kind == descr->kind &&
         (size_t)PyDataType_ELSIZE(descr) == tg_dtype_size(*dtype)))
      return true;
  }
  return raise_bad_argument("arrays of dtype %S are not supported", descr);
}
