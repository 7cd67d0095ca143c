/* What the files of tegula._core share. To add functions, define a PyMethodDef table in a file of
 * your own, list it in module.c, and declare them in _core.pyi.
 *
 * As in Python's own API, NULL or false means that an exception has been set. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tg_numpy_api
#ifndef DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <tegula/tegula.h>

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* ---- calls.c ---- */

bool add_error_type(PyObject *module);
/* These raise tegula.Error, and return NULL. The first reports tg_last_error(). */
PyObject *raise_status(tg_status status);
PyObject *raise_bad_argument(const char *format, ...);

/* Releases the GIL around a call into the library, which Ctrl-C may then interrupt. */
PyThreadState *leave_python(void);
void return_to_python(PyThreadState *state);
#define WITHOUT_GIL(statement)              \
  do {                                      \
    PyThreadState *state_ = leave_python(); \
    statement;                              \
    return_to_python(state_);               \
  } while (0)

/* A str for text that the library returned, which this frees. */
PyObject *take_string(char *text);

/* ---- dtypes.c ---- */

/* Borrowed. */
PyArray_Descr *descr_of(tg_dtype dtype);
bool dtype_of(PyArray_Descr *descr, tg_dtype *dtype);

/* ---- arrays.c ---- */

/* Views a NumPy array, a DLPack tensor, or what NumPy can convert. Returns what keeps the view
 * valid. A Python number takes the dtype of `expected`, which may be NULL. */
PyObject *view_array(PyObject *object, const tg_shape *expected, tg_array *array);

typedef struct array_list {
  tg_array *arrays;
  int count;
  PyObject *owners;
} array_list;

/* Views each item of a sequence. Free the list even after a failure. */
bool view_arrays(PyObject *sequence, array_list *list);
void free_array_list(array_list *list);

/* Uninitialised, writable and row-major. */
PyObject *new_array(const tg_shape *shape);
/* A row-major NumPy array on `data`. It steals the reference to `owner`, which may be NULL after a
 * failure. */
PyObject *wrap_array(const tg_shape *shape, void *data, PyObject *owner, bool writable);

/* ---- dlpack.c ---- */

PyObject *view_dlpack(PyObject *object, tg_array *array);

/* ---- options.c ---- */

/* Parses a dict of entry, threads, target, settings, weights, reference and folding, any of which
 * may be absent. Returns what keeps `options` and the weights' data valid. */
PyObject *parse_options(PyObject *dict, tg_options *options);
/* The same for just a dict from names or positions to arrays. */
PyObject *parse_weights(PyObject *dict, tg_options *options);

/* ---- program.c, executable.c and call.c ---- */

typedef struct program_object {
  PyObject_HEAD
  tg_program *program;
} program_object;

typedef struct executable_object {
  PyObject_HEAD
  vectorcallfunc call;
  tg_executable *executable;
  const tg_signature *signature;
  bool is_brief;
  PyObject *program, *options; /* what it was compiled from */
  PyObject *shapes;            /* what it was specialised to, or NULL */
  PyObject *weights_owner;
} executable_object;

extern PyTypeObject program_type, executable_type;
bool add_executable_types(PyObject *module);

PyObject *call_executable(PyObject *self, PyObject *const *arguments, size_t count_and_flag,
                          PyObject *keywords);
PyObject *run_at_addresses(PyObject *object, PyObject *const *arguments, Py_ssize_t count);
