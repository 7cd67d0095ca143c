/* tegula._core.Program: a program that has been read and verified. */
#include "extension.h"

static PyObject *wrap_program(tg_status status, tg_program *program) {
  if (status != TG_OK) return raise_status(status);
  program_object *self = PyObject_New(program_object, &program_type);
  if (self)
    self->program = program;
  else
    tg_program_release(program);
  return (PyObject *)self;
}

static PyObject *read_program(PyTypeObject *Py_UNUSED(type), PyObject *arguments,
                              PyObject *keywords) {
  static char *names[] = {"source", "name", nullptr};
  const char *bytes, *name = nullptr;
  Py_ssize_t length;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s#|z", names, &bytes, &length, &name))
    return nullptr;
  tg_program *program;
  tg_status status;
  WITHOUT_GIL(status = tg_program_read(name, bytes, length, &program));
  return wrap_program(status, program);
}

static PyObject *load_program(PyObject *Py_UNUSED(type), PyObject *argument) {
  PyObject *path;
  if (!PyUnicode_FSConverter(argument, &path)) return nullptr;
  tg_program *program;
  tg_status status;
  WITHOUT_GIL(status = tg_program_load(PyBytes_AS_STRING(path), &program));
  Py_DECREF(path);
  return wrap_program(status, program);
}

static PyObject *emit(program_object *self, PyObject *arguments, PyObject *keywords) {
  const char *stage;
  PyObject *sequence = nullptr;
  if (!PyArg_ParseTuple(arguments, "s|O", &stage, &sequence)) return nullptr;
  tg_options options;
  array_list inputs = {};
  PyObject *owner = parse_options(keywords, &options);
  tg_status status = TG_BAD_ARGUMENT;
  char *text = nullptr;
  if (owner && (!sequence || view_arrays(sequence, &inputs)))
    WITHOUT_GIL(status = tg_program_emit(self->program, &options, inputs.arrays, inputs.count,
                                         stage, &text));
  free_array_list(&inputs);
  Py_XDECREF(owner);
  return status == TG_OK ? take_string(text) : raise_status(status);
}

static PyObject *reduce(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  return Py_BuildValue("O(N)", &program_type, PyObject_CallMethod(self, "emit", "s", "stablehlo"));
}

static void destroy(program_object *self) {
  tg_program_release(self->program);
  PyObject_Free(self);
}

static PyMethodDef methods[] = {
    {"load", load_program, METH_O | METH_STATIC, "Reads a file."},
    {"emit", METHOD(emit), METH_VARARGS | METH_KEYWORDS, "Prints it at a stage of compiling."},
    {"__reduce__", reduce, METH_NOARGS, nullptr},
    {0},
};

PyTypeObject program_type = {
    .ob_base = {PyObject_HEAD_INIT(nullptr) 0},
    .tp_name = "tegula._core.Program",
    .tp_doc = "StableHLO or TTNN text, or StableHLO bytecode, read and verified.",
    .tp_basicsize = sizeof(program_object),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = read_program,
    .tp_dealloc = (destructor)destroy,
    .tp_methods = methods,
};
