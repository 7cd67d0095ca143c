/* Facts and settings of the whole library. */
#include "extension.h"

static PyObject *instruction_set(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  return PyUnicode_FromString(tg_instruction_set());
}

static PyObject *memory_in_use(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromSize_t(tg_memory_in_use());
}

static PyObject *trim_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  tg_trim_memory();
  Py_RETURN_NONE;
}

static PyObject *set_memory_limit(PyObject *Py_UNUSED(module), PyObject *bytes) {
  size_t limit = bytes == Py_None ? 0 : PyLong_AsSize_t(bytes);
  if (PyErr_Occurred()) return nullptr;
  tg_set_memory_limit(limit);
  Py_RETURN_NONE;
}

PyMethodDef library_functions[] = {
    {"instruction_set", instruction_set, METH_NOARGS, "The instruction set that kernels use."},
    {"memory_in_use", memory_in_use, METH_NOARGS, "The bytes that Tegula holds, idle or not."},
    {"trim_memory", trim_memory, METH_NOARGS, "Gives idle memory back to the system."},
    {"set_memory_limit", set_memory_limit, METH_O, "Caps the bytes held at once; None lifts it."},
    {0},
};
