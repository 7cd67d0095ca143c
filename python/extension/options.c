/* Python's keyword options, as the library's. */
#include "extension.h"

/* Steals `object`, which may be NULL after a failure. */
static bool keep(PyObject *owners, PyObject *object) {
  bool kept = object && PyList_Append(owners, object) == 0;
  Py_XDECREF(object);
  return kept;
}

static void *allocate(PyObject *owners, Py_ssize_t count, size_t size) {
  PyObject *block = PyBytes_FromStringAndSize(nullptr, (count + 1) * (Py_ssize_t)size);
  return keep(owners, block) ? memset(PyBytes_AS_STRING(block), 0, count * size) : nullptr;
}

static bool parse_weight(PyObject *owners, PyObject *item, tg_weight *weight) {
  PyObject *key = PyTuple_GET_ITEM(item, 0);
  return (PyUnicode_Check(key) ? PyArg_Parse(key, "s", &weight->name)
                               : PyArg_Parse(key, "i", &weight->position)) &&
         keep(owners, view_array(PyTuple_GET_ITEM(item, 1), nullptr, &weight->array));
}

static bool add_weights(PyObject *owners, PyObject *dict, tg_options *options) {
  PyObject *items = PyDict_Items(dict);
  if (!keep(owners, items)) return false;
  options->weight_count = (int)PyList_GET_SIZE(items);
  tg_weight *weights = allocate(owners, options->weight_count, sizeof *weights);
  for (int i = 0; weights && i < options->weight_count; i++)
    if (!parse_weight(owners, PyList_GET_ITEM(items, i), &weights[i])) return false;
  options->weights = weights;
  return weights != nullptr;
}

static bool add_settings(PyObject *owners, PyObject *sequence, tg_options *options) {
  PyObject *pairs = PySequence_Tuple(sequence);
  if (!keep(owners, pairs)) return false;
  options->setting_count = (int)PyTuple_GET_SIZE(pairs);
  tg_setting *settings = allocate(owners, options->setting_count, sizeof *settings);
  for (int i = 0; settings && i < options->setting_count; i++)
    if (!PyArg_ParseTuple(PyTuple_GET_ITEM(pairs, i), "ss", &settings[i].name, &settings[i].value))
      return false;
  options->settings = settings;
  return settings != nullptr;
}

static bool add_options(PyObject *owners, PyObject *dict, tg_options *options) {
  static char *keywords[] = {"entry",   "threads",   "target",  "settings",
                             "weights", "reference", "folding", nullptr};
  PyObject *settings = nullptr, *weights = nullptr, *none = PyTuple_New(0);
  int reference = 0, folding = 1;
  if (!keep(owners, none)) return false;
  PyObject *copy = PyDict_Copy(dict);
  if (!keep(owners, copy) ||
      !PyArg_ParseTupleAndKeywords(none, copy, "|$zizOO!pp:compile", keywords, &options->entry,
                                   &options->threads, &options->target, &settings, &PyDict_Type,
                                   &weights, &reference, &folding))
    return false;
  options->reference = reference;
  options->no_folding = !folding;
  return (!settings || add_settings(owners, settings, options)) &&
         (!weights || add_weights(owners, weights, options));
}

static PyObject *parse(bool (*add)(PyObject *, PyObject *, tg_options *), PyObject *dict,
                       tg_options *options) {
  *options = (tg_options){};
  PyObject *owners = PyList_New(0);
  if (owners && dict && !add(owners, dict, options)) Py_CLEAR(owners);
  return owners;
}

PyObject *parse_options(PyObject *dict, tg_options *options) {
  return parse(add_options, dict, options);
}

PyObject *parse_weights(PyObject *dict, tg_options *options) {
  return parse(add_weights, dict, options);
}
