/* Crossing into the library and back: the GIL, signals, errors and strings. */
#include "extension.h"

static PyObject *error_type;
/* Others in the process, such as the JAX plugin, use the library too, and expect no exception. */
static thread_local bool is_calling_from_python;

static const char *const status_names[] = {
    [TG_BAD_PROGRAM] = "bad_program",   [TG_BAD_ARGUMENT] = "bad_argument",
    [TG_BAD_FILE] = "bad_file",         [TG_UNSUPPORTED] = "unsupported",
    [TG_OVER_LIMIT] = "over_limit",     [TG_NO_MEMORY] = "no_memory",
    [TG_CHECK_FAILED] = "check_failed", [TG_INTERRUPTED] = "interrupted",
};

static bool has_signal_raised(void) {
  if (!is_calling_from_python) return false;
  PyGILState_STATE state = PyGILState_Ensure();
  bool raised = PyErr_CheckSignals() < 0;
  PyGILState_Release(state);
  return raised;
}

PyThreadState *leave_python(void) {
  is_calling_from_python = true;
  return PyEval_SaveThread();
}

void return_to_python(PyThreadState *state) {
  PyEval_RestoreThread(state);
  is_calling_from_python = false;
}

bool add_error_type(PyObject *module) {
  tg_set_interrupt_check(has_signal_raised);
  error_type = PyErr_NewExceptionWithDoc(
      "tegula.Error", "A bad program, argument or file. `status` names the kind.", nullptr,
      nullptr);
  return error_type && PyModule_AddObjectRef(module, "Error", error_type) == 0;
}

static PyObject *decode(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

/* Steals `message`. */
static PyObject *raise_error(tg_status status, PyObject *message) {
  PyObject *error = message ? PyObject_CallOneArg(error_type, message) : nullptr;
  PyObject *name = error ? PyUnicode_FromString(status_names[status]) : nullptr;
  if (name && PyObject_SetAttrString(error, "status", name) == 0)
    PyErr_SetObject(error_type, error);
  Py_XDECREF(name);
  Py_XDECREF(error);
  Py_XDECREF(message);
  return nullptr;
}

PyObject *raise_status(tg_status status) {
  return PyErr_Occurred() ? nullptr : raise_error(status, decode(tg_last_error()));
}

PyObject *raise_bad_argument(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  PyObject *cause = PyUnicode_FromFormatV(format, arguments);
  va_end(arguments);
  PyObject *message = cause ? PyUnicode_FromFormat("error: %U", cause) : nullptr;
  Py_XDECREF(cause);
  return raise_error(TG_BAD_ARGUMENT, message);
}

PyObject *take_string(char *text) {
  PyObject *string = decode(text);
  tg_string_free(text);
  return string;
}
