/* Reading and writing files through the library. */
#include "extension.h"

static void close_weights(PyObject *capsule) {
  tg_weights_close(PyCapsule_GetPointer(capsule, nullptr));
}

static PyObject *wrap_weights(tg_weights_file *file) {
  PyObject *capsule = PyCapsule_New(file, nullptr, close_weights);
  if (!capsule) tg_weights_close(file);
  PyObject *dict = capsule ? PyDict_New() : nullptr;
  for (int i = 0; dict && i < file->count; i++) {
    const tg_weight *weight = &file->weights[i];
    PyObject *array =
        wrap_array(&weight->array.shape, weight->array.data, Py_NewRef(capsule), false);
    if (!array || PyDict_SetItemString(dict, weight->name, array) < 0) Py_CLEAR(dict);
    Py_XDECREF(array);
  }
  Py_XDECREF(capsule);
  return dict;
}

static PyObject *load_weights(PyObject *Py_UNUSED(module), PyObject *argument) {
  PyObject *path;
  if (!PyUnicode_FSConverter(argument, &path)) return nullptr;
  tg_weights_file *file;
  tg_status status;
  WITHOUT_GIL(status = tg_weights_open(PyBytes_AS_STRING(path), &file));
  Py_DECREF(path);
  return status == TG_OK ? wrap_weights(file) : raise_status(status);
}

static PyObject *save_weights(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *path, *dict;
  if (!PyArg_ParseTuple(arguments, "O&O!", PyUnicode_FSConverter, &path, &PyDict_Type, &dict))
    return nullptr;
  tg_options parsed;
  PyObject *owner = parse_weights(dict, &parsed);
  tg_status status = TG_BAD_ARGUMENT;
  if (owner)
    WITHOUT_GIL(status =
                    tg_weights_save(PyBytes_AS_STRING(path), parsed.weights, parsed.weight_count));
  Py_XDECREF(owner);
  Py_DECREF(path);
  return status == TG_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static PyObject *save_file(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *path;
  const char *bytes;
  Py_ssize_t length;
  if (!PyArg_ParseTuple(arguments, "O&s#", PyUnicode_FSConverter, &path, &bytes, &length))
    return nullptr;
  tg_status status;
  WITHOUT_GIL(status = tg_file_save(PyBytes_AS_STRING(path), bytes, length));
  Py_DECREF(path);
  return status == TG_OK ? Py_NewRef(Py_None) : raise_status(status);
}

PyMethodDef file_functions[] = {
    {"load_weights", load_weights, METH_O, "Maps a safetensors file as read-only arrays, by name."},
    {"save_weights", save_weights, METH_VARARGS, "Writes a dict of arrays as a safetensors file."},
    {"save_file", save_file, METH_VARARGS, "Writes text or bytes, whole or not at all."},
    {0},
};
