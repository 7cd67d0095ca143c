/* Calling an executable. A small program runs in less time than most of Python's API takes. */
#include "extension.h"

enum { ARRAYS_ON_STACK = 16, ADDRESSES_ON_STACK = 512 };

typedef struct call {
  const executable_object *self;
  bool donates;
  int input_count;
  tg_array *inputs, *outputs;
  PyObject **owners; /* of the inputs */
} call;

static bool overlaps(const tg_array *dense, const tg_array *other) {
  uintptr_t begin = (uintptr_t)dense->data, low = (uintptr_t)other->data;
  uintptr_t high =
      low + (other->strides ? tg_dtype_size(other->shape.dtype) : tg_shape_bytes(&other->shape));
  for (int d = 0; other->strides && d < other->shape.rank; d++) {
    int64_t reach = (other->shape.dims[d] - 1) * other->strides[d];
    *(reach < 0 ? &low : &high) += reach;
  }
  return low < begin + tg_shape_bytes(&dense->shape) && begin < high;
}

static bool can_overwrite(const call *c, int input) {
  PyObject *owner = c->owners[input];
  if (!PyArray_Check(owner) || !PyArray_ISCARRAY((PyArrayObject *)owner)) return false;
  for (int i = 0; i < c->input_count; i++)
    if (i != input && overlaps(&c->inputs[input], &c->inputs[i])) return false;
  return true;
}

static void reuse_donated_inputs(const call *c, const tg_signature *signature, PyObject *results) {
  for (int i = 0; i < c->input_count && i < signature->input_count; i++) {
    int output = signature->inputs[i].donated_to;
    if (output >= 0 && can_overwrite(c, i))
      PyTuple_SET_ITEM(results, output, Py_NewRef(c->owners[i]));
  }
}

static PyObject *make_results(const call *c, const tg_signature *signature) {
  PyObject *results = PyTuple_New(signature->output_count);
  if (results && c->donates) reuse_donated_inputs(c, signature, results);
  for (int i = 0; results && i < signature->output_count; i++) {
    const tg_shape *shape = &signature->outputs[i].shape;
    if (!PyTuple_GET_ITEM(results, i)) PyTuple_SET_ITEM(results, i, new_array(shape));
    PyArrayObject *array = (PyArrayObject *)PyTuple_GET_ITEM(results, i);
    if (array)
      c->outputs[i] = (tg_array){.data = PyArray_DATA(array), .shape = *shape};
    else
      Py_CLEAR(results);
  }
  return results;
}

static PyObject *run_static(const call *c, tg_executable *executable,
                            const tg_signature *signature) {
  PyObject *results = make_results(c, signature);
  if (!results) return nullptr;
  PyThreadState *state = c->self->is_brief ? nullptr : leave_python();
  tg_status status =
      tg_run(executable, c->inputs, c->input_count, c->outputs, signature->output_count);
  if (state) return_to_python(state);
  if (status == TG_OK) return results;
  Py_DECREF(results);
  return raise_status(status);
}

static PyObject *run(const call *c) {
  const executable_object *self = c->self;
  if (!self->signature->is_dynamic) return run_static(c, self->executable, self->signature);
  tg_executable *specialised;
  tg_status status;
  WITHOUT_GIL(status = tg_specialise(self->executable, c->inputs, c->input_count, &specialised));
  if (status != TG_OK) return raise_status(status);
  PyObject *results = run_static(c, specialised, tg_executable_signature(specialised));
  tg_executable_release(specialised);
  return results;
}

static PyObject *view_and_run(const call *c, PyObject *const *arguments) {
  const tg_signature *signature = c->self->signature;
  int viewed = 0;
  for (; viewed < c->input_count; viewed++) {
    const tg_shape *expected =
        viewed < signature->input_count ? &signature->inputs[viewed].shape : nullptr;
    c->owners[viewed] = view_array(arguments[viewed], expected, &c->inputs[viewed]);
    if (!c->owners[viewed]) break;
  }
  PyObject *results = viewed == c->input_count ? run(c) : nullptr;
  for (int i = 0; i < viewed; i++) Py_DECREF(c->owners[i]);
  return results;
}

static bool parse_keywords(PyObject *keywords, PyObject *const *values, call *c) {
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(keywords); i++) {
    PyObject *name = PyTuple_GET_ITEM(keywords, i);
    if (PyUnicode_CompareWithASCIIString(name, "donate"))
      return raise_bad_argument("inputs go by position, and '%U' is not an option", name);
    int truth = PyObject_IsTrue(values[i]);
    if (truth < 0) return false;
    c->donates = truth;
  }
  return true;
}

PyObject *call_executable(PyObject *self, PyObject *const *arguments, size_t count_and_flag,
                          PyObject *keywords) {
  call c = {.self = (executable_object *)self,
            .input_count = (int)PyVectorcall_NARGS(count_and_flag)};
  if (keywords && !parse_keywords(keywords, arguments + c.input_count, &c)) return nullptr;
  tg_array arrays[ARRAYS_ON_STACK];
  PyObject *owners[ARRAYS_ON_STACK];
  int count = c.input_count + c.self->signature->output_count;
  bool is_small = count <= ARRAYS_ON_STACK;
  c.inputs = is_small ? arrays : PyMem_Malloc(count * (sizeof(tg_array) + sizeof(PyObject *)));
  if (!c.inputs) return PyErr_NoMemory();
  c.outputs = c.inputs + c.input_count;
  c.owners = is_small ? owners : (PyObject **)(c.inputs + count);
  PyObject *results = view_and_run(&c, arguments);
  if (!is_small) PyMem_Free(c.inputs);
  return results;
}

static void *address_of(PyObject *item) {
  static PyObject *data_ptr;
  if (PyLong_CheckExact(item)) return PyLong_AsVoidPtr(item);
  if (!data_ptr && !(data_ptr = PyUnicode_InternFromString("data_ptr"))) return nullptr;
  PyObject *number = PyObject_CallMethodNoArgs(item, data_ptr);
  void *address = number ? PyLong_AsVoidPtr(number) : nullptr;
  Py_XDECREF(number);
  return address;
}

static bool read_addresses(PyObject *list, int count, void **addresses) {
  static alignas(64) char nothing[64]; /* stands for an empty tensor, whose address may be 0 */
  if (!(PyList_Check(list) || PyTuple_Check(list)) || PySequence_Fast_GET_SIZE(list) != count)
    return raise_bad_argument("expected a list or a tuple of %d addresses", count);
  for (int i = 0; i < count; i++) {
    void *address = address_of(PySequence_Fast_GET_ITEM(list, i));
    if (!address && PyErr_Occurred()) return false;
    addresses[i] = address ? address : nothing;
  }
  return true;
}

PyObject *run_at_addresses(PyObject *object, PyObject *const *arguments, Py_ssize_t count) {
  const executable_object *self = (executable_object *)object;
  if (count != 2) return raise_bad_argument("run_at takes the inputs and the outputs");
  int input_count = self->signature->input_count, output_count = self->signature->output_count;
  void *on_stack[ADDRESSES_ON_STACK], **inputs = on_stack;
  if (input_count + output_count > ADDRESSES_ON_STACK)
    inputs = PyMem_Calloc(input_count + output_count, sizeof(void *));
  if (!inputs) return PyErr_NoMemory();
  void **outputs = inputs + input_count;
  tg_status status = TG_BAD_ARGUMENT;
  if (read_addresses(arguments[0], input_count, inputs) &&
      read_addresses(arguments[1], output_count, outputs)) {
    PyThreadState *state = self->is_brief ? nullptr : leave_python();
    status = tg_run_unchecked(self->executable, inputs, outputs);
    if (state) return_to_python(state);
  }
  if (inputs != on_stack) PyMem_Free(inputs);
  return status == TG_OK ? Py_NewRef(Py_None) : raise_status(status);
}
