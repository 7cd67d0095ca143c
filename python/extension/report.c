/* tegula._core.Report: the tables of one or more models. */
#include "extension.h"

#include <tegula/report.h>

typedef struct report_object {
  PyObject_HEAD
  tg_report *report;
  bool is_growing; /* while `add` has let go of the GIL */
} report_object;

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(arguments),
                        PyObject *Py_UNUSED(keywords)) {
  report_object *self = (report_object *)type->tp_alloc(type, 0);
  tg_status status = self ? tg_report_create(&self->report) : TG_OK;
  if (status == TG_OK) return (PyObject *)self;
  Py_DECREF(self);
  return raise_status(status);
}

static void destroy(report_object *self) {
  tg_report_release(self->report);
  Py_TYPE(self)->tp_free(self);
}

static bool is_idle(const report_object *self) {
  if (self->is_growing) raise_bad_argument("another thread is adding to the report");
  return !self->is_growing;
}

/* It runs no Python code, so Ctrl-C is left for the library's own check to find. */
static void show_progress(void *name, int done, int total) {
  if (done < total)
    fprintf(stderr, "\r%s: op %d of %d", (const char *)name, done, total);
  else
    fputs("\r\033[K", stderr);
}

static PyObject *add(report_object *self, PyObject *arguments, PyObject *keywords) {
  const char *name, *indices;
  program_object *program;
  PyObject *sequence;
  Py_ssize_t index_bytes;
  int shapes_only, progress;
  tg_report_options wanted = tg_report_defaults();
  if (!is_idle(self) ||
      !PyArg_ParseTuple(arguments, "sO!Oddppy#s", &name, &program_type, &program, &sequence,
                        &wanted.min_pcc, &wanted.max_atol, &shapes_only, &progress, &indices,
                        &index_bytes, &wanted.reproducer_folder))
    return nullptr;
  wanted.shapes_only = shapes_only;
  wanted.progress = progress ? show_progress : nullptr;
  wanted.context = (void *)name;
  wanted.reproduce = (const void *)indices;
  wanted.reproduce_count = (int)(index_bytes / (Py_ssize_t)sizeof(int));
  tg_options options;
  array_list inputs = {};
  self->is_growing = true;
  PyObject *owner = parse_options(keywords, &options);
  tg_status status = TG_BAD_ARGUMENT;
  if (owner && view_arrays(sequence, &inputs))
    WITHOUT_GIL(status = tg_report_add(self->report, name, program->program, &options, &wanted,
                                       inputs.arrays, inputs.count));
  self->is_growing = false;
  free_array_list(&inputs);
  Py_XDECREF(owner);
  return status == TG_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static PyObject *format(report_object *self, PyObject *arguments) {
  const char *name = "text";
  char *text;
  if (!is_idle(self) || !PyArg_ParseTuple(arguments, "|s", &name)) return nullptr;
  tg_status status = tg_report_format(self->report, name, &text);
  return status == TG_OK ? take_string(text) : raise_status(status);
}

static PyObject *save(report_object *self, PyObject *arguments, PyObject *keywords) {
  static char *names[] = {"path", "format", nullptr};
  const char *name = nullptr;
  PyObject *path;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&|z", names, PyUnicode_FSConverter, &path,
                                   &name))
    return nullptr;
  tg_status status =
      is_idle(self) ? tg_report_save(self->report, name, PyBytes_AS_STRING(path)) : TG_BAD_ARGUMENT;
  Py_DECREF(path);
  return status == TG_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static PyObject *passed(report_object *self, void *Py_UNUSED(closure)) {
  return is_idle(self) ? PyBool_FromLong(tg_report_passed(self->report)) : nullptr;
}

static PyMethodDef methods[] = {
    {"_add", METHOD(add), METH_VARARGS | METH_KEYWORDS, nullptr},
    {"format", METHOD(format), METH_VARARGS, "As text, markdown, json, csv or html."},
    {"save", METHOD(save), METH_VARARGS | METH_KEYWORDS,
     "Writes it in a format, by default the one that the path's extension names."},
    {0},
};

static PyGetSetDef properties[] = {
    {"passed", (getter)passed, nullptr, "Whether nothing failed or missed a threshold.", nullptr},
    {0},
};

PyTypeObject report_type = {
    .ob_base = {PyObject_HEAD_INIT(nullptr) 0},
    .tp_name = "tegula._core.Report",
    .tp_basicsize = sizeof(report_object),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = create,
    .tp_dealloc = (destructor)destroy,
    .tp_methods = methods,
    .tp_getset = properties,
};
