/* NumPy arrays, in and out. */
#include "extension.h"

/* NumPy keeps a cache of blocks under this size. Larger ones come from the library's pool, which
 * aligns them for vectors and reuses their pages. */
enum { SMALLEST_POOLED_BYTES = 1024 };

static_assert(sizeof(npy_intp) == sizeof(int64_t), "NumPy's shapes are used in place");

static bool view_numpy(PyArrayObject *object, const tg_shape *expected, tg_array *array) {
  tg_shape *shape = &array->shape;
  shape->rank = PyArray_NDIM(object);
  if (shape->rank > TG_MAX_RANK)
    return raise_bad_argument("an array has rank %d; the limit is %d", shape->rank, TG_MAX_RANK);
  for (int d = 0; d < shape->rank; d++) shape->dims[d] = PyArray_DIM(object, d);
  array->data = PyArray_DATA(object);
  array->strides = PyArray_IS_C_CONTIGUOUS(object) ? nullptr : PyArray_STRIDES(object);
  if (!expected || PyArray_DESCR(object) != descr_of(expected->dtype))
    return !PyErr_Occurred() && dtype_of(PyArray_DESCR(object), &shape->dtype);
  shape->dtype = expected->dtype;
  return true;
}

/* As in NumPy and JAX, a Python number takes the dtype that is wanted, if it is of that kind. */
static bool takes_any_dtype(PyObject *object, tg_dtype wanted) {
  if (PyFloat_CheckExact(object)) return wanted > TG_U64;
  return PyLong_CheckExact(object) && wanted != TG_I1;
}

static PyObject *to_numpy(PyObject *object, const tg_shape *expected) {
  PyArray_Descr *descr = nullptr;
  if (expected && takes_any_dtype(object, expected->dtype)) {
    descr = descr_of(expected->dtype);
    if (!descr) return nullptr;
    Py_INCREF(descr);
  }
  return PyArray_CheckFromAny(object, descr, 0, 0, NPY_ARRAY_NOTSWAPPED, nullptr);
}

PyObject *view_array(PyObject *object, const tg_shape *expected, tg_array *array) {
  PyObject *owner;
  if (PyArray_Check(object) && PyArray_ISNOTSWAPPED((PyArrayObject *)object))
    owner = Py_NewRef(object);
  else if (!PyArray_Check(object) && PyObject_HasAttrString(object, "__dlpack__"))
    return view_dlpack(object, array);
  else
    owner = to_numpy(object, expected);
  if (owner && !view_numpy((PyArrayObject *)owner, expected, array)) Py_CLEAR(owner);
  return owner;
}

bool view_arrays(PyObject *sequence, array_list *list) {
  *list = (array_list){.owners = PySequence_List(sequence)};
  if (!list->owners) return false;
  list->count = (int)PyList_GET_SIZE(list->owners);
  list->arrays = PyMem_Calloc(list->count, sizeof(tg_array));
  if (!list->arrays) return PyErr_NoMemory();
  for (int i = 0; i < list->count; i++) {
    PyObject *owner = view_array(PyList_GET_ITEM(list->owners, i), nullptr, &list->arrays[i]);
    if (!owner || PyList_SetItem(list->owners, i, owner) < 0) return false;
  }
  return true;
}

void free_array_list(array_list *list) {
  PyMem_Free(list->arrays);
  Py_XDECREF(list->owners);
}

static PyObject *make_array(const tg_shape *shape, void *data, int flags) {
  PyArray_Descr *descr = descr_of(shape->dtype);
  if (!descr) return nullptr;
  Py_INCREF(descr);
  return PyArray_NewFromDescr(&PyArray_Type, descr, shape->rank, shape->dims, nullptr, data, flags,
                              nullptr);
}

PyObject *wrap_array(const tg_shape *shape, void *data, PyObject *owner, bool writable) {
  PyObject *array = owner ? make_array(shape, data, writable ? NPY_ARRAY_WRITEABLE : 0) : nullptr;
  if (!array)
    Py_XDECREF(owner);
  else if (PyArray_SetBaseObject((PyArrayObject *)array, owner) < 0)
    Py_CLEAR(array);
  return array;
}

/* The capsule's context is the end of its block. */
static void free_block(PyObject *capsule) {
  char *block = PyCapsule_GetPointer(capsule, nullptr), *end = PyCapsule_GetContext(capsule);
  tg_memory_free(block, end - block);
}

PyObject *new_array(const tg_shape *shape) {
  size_t bytes = tg_shape_bytes(shape);
  if (bytes < SMALLEST_POOLED_BYTES) return make_array(shape, nullptr, 0);
  char *block = tg_memory_allocate(bytes);
  if (!block) return raise_status(TG_NO_MEMORY);
  PyObject *capsule = PyCapsule_New(block, nullptr, free_block);
  if (capsule)
    PyCapsule_SetContext(capsule, block + bytes);
  else
    tg_memory_free(block, bytes);
  return wrap_array(shape, block, capsule, true);
}
