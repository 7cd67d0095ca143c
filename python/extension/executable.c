/* tegula.Executable: making one, and what it says of itself. Calling it is in call.c. */
#include "extension.h"

static PyTypeObject *port_type;

static PyStructSequence_Field port_fields[] = {
    {"name", "from the argument's location, or None"},
    {"dtype", "a NumPy dtype"},
    {"shape", "a tuple, with None for each dynamic size"},
    {"position", "among the program's arguments, frozen ones included, or its results"},
    {"donated_to", "the output that may take this input's place, or None"},
    {0},
};

static PyObject *wrap_executable(tg_status status, tg_executable *executable, PyObject *program,
                                 PyObject *options, PyObject *weights_owner) {
  if (status != TG_OK) return raise_status(status);
  executable_object *self = PyObject_New(executable_object, &executable_type);
  if (!self) {
    tg_executable_release(executable);
    return nullptr;
  }
  self->call = call_executable;
  self->executable = executable;
  self->signature = tg_executable_signature(executable);
  self->is_brief = tg_executable_statistics(executable).is_brief;
  self->program = Py_NewRef(program);
  self->options = Py_NewRef(options);
  self->shapes = nullptr;
  self->weights_owner = Py_NewRef(weights_owner);
  return (PyObject *)self;
}

static PyObject *compile(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *keywords) {
  static char *names[] = {"program", "options", nullptr};
  program_object *program;
  PyObject *dict;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O!O!", names, &program_type, &program,
                                   &PyDict_Type, &dict))
    return nullptr;
  tg_options options;
  PyObject *owner = parse_options(dict, &options);
  if (!owner) return nullptr;
  tg_executable *executable;
  tg_status status;
  WITHOUT_GIL(status = tg_compile(program->program, &options, &executable));
  PyObject *self = wrap_executable(status, executable, (PyObject *)program, dict, owner);
  Py_DECREF(owner);
  return self;
}

static void destroy(executable_object *self) {
  tg_executable_release(self->executable);
  Py_DECREF(self->program);
  Py_DECREF(self->options);
  Py_XDECREF(self->shapes);
  Py_DECREF(self->weights_owner);
  PyObject_Free(self);
}

static bool parse_dims(PyObject *sequence, tg_shape *shape) {
  PyArray_Dims dims;
  if (!PyArray_IntpConverter(sequence, &dims)) return false;
  shape->rank = dims.len;
  for (int d = 0; d < dims.len && d < TG_MAX_RANK; d++) shape->dims[d] = dims.ptr[d];
  PyDimMem_FREE(dims.ptr);
  return true;
}

static PyObject *specialise(executable_object *self, PyObject *shapes) {
  int count = (int)PyTuple_GET_SIZE(shapes), parsed = 0;
  tg_array *inputs = PyMem_Calloc(count, sizeof *inputs);
  if (!inputs) return PyErr_NoMemory();
  for (; parsed < count && parse_dims(PyTuple_GET_ITEM(shapes, parsed), &inputs[parsed].shape);
       parsed++)
    if (parsed < self->signature->input_count)
      inputs[parsed].shape.dtype = self->signature->inputs[parsed].shape.dtype;
  tg_executable *executable = nullptr;
  tg_status status = TG_BAD_ARGUMENT;
  if (parsed == count)
    WITHOUT_GIL(status = tg_specialise(self->executable, inputs, count, &executable));
  PyMem_Free(inputs);
  PyObject *sized =
      wrap_executable(status, executable, self->program, self->options, self->weights_owner);
  if (sized) ((executable_object *)sized)->shapes = Py_NewRef(shapes);
  return sized;
}

static PyObject *profile(executable_object *self, PyObject *arguments, PyObject *keywords) {
  static char *names[] = {"inputs", "runs", nullptr};
  PyObject *sequence;
  int runs = 10;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|i", names, &sequence, &runs))
    return nullptr;
  array_list inputs;
  char *table = nullptr;
  tg_status status = TG_BAD_ARGUMENT;
  if (view_arrays(sequence, &inputs))
    WITHOUT_GIL(status = tg_executable_profile(self->executable, inputs.arrays, inputs.count, runs,
                                               &table, nullptr));
  free_array_list(&inputs);
  return status == TG_OK ? take_string(table) : raise_status(status);
}

static PyObject *unpickle(PyObject *type, PyObject *arguments) {
  PyObject *program, *options, *shapes;
  if (!PyArg_ParseTuple(arguments, "OOO", &program, &options, &shapes)) return nullptr;
  PyObject *general = PyObject_CallFunctionObjArgs(type, program, options, nullptr);
  if (general && PyTuple_Check(shapes))
    Py_SETREF(general, specialise((executable_object *)general, shapes));
  return general;
}

static PyObject *reduce(executable_object *self, PyObject *Py_UNUSED(nothing)) {
  return Py_BuildValue("N(OOO)", PyObject_GetAttrString((PyObject *)&executable_type, "_unpickle"),
                       self->program, self->options, self->shapes ? self->shapes : Py_None);
}

static PyObject *number_or_none(int64_t number) {
  return number < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(number);
}

static PyObject *describe_dims(const tg_shape *shape) {
  PyObject *dims = PyTuple_New(shape->rank);
  for (int d = 0; dims && d < shape->rank; d++) {
    PyObject *size = number_or_none(shape->dims[d]);
    if (!size || PyTuple_SetItem(dims, d, size) < 0) Py_CLEAR(dims);
  }
  return dims;
}

static PyObject *describe_ports(const tg_port *ports, int count) {
  PyObject *tuple = PyTuple_New(count);
  for (int i = 0; tuple && i < count; i++) {
    const tg_port *port = &ports[i];
    PyObject *described = PyObject_CallFunction(
        (PyObject *)port_type, "((zONiN))", port->name, descr_of(port->shape.dtype),
        describe_dims(&port->shape), port->position, number_or_none(port->donated_to));
    if (!described || PyTuple_SetItem(tuple, i, described) < 0) Py_CLEAR(tuple);
  }
  return tuple;
}

static PyObject *get_inputs(executable_object *self, void *Py_UNUSED(closure)) {
  return describe_ports(self->signature->inputs, self->signature->input_count);
}

static PyObject *get_outputs(executable_object *self, void *Py_UNUSED(closure)) {
  return describe_ports(self->signature->outputs, self->signature->output_count);
}

static PyObject *get_program(executable_object *self, void *Py_UNUSED(closure)) {
  return Py_NewRef(self->program);
}

static PyObject *get_statistics(executable_object *self, void *Py_UNUSED(closure)) {
  tg_statistics statistics = tg_executable_statistics(self->executable);
  return Py_BuildValue("{s:i, s:i, s:i}", "threads", statistics.threads, "ops", statistics.ops,
                       "host_ops", statistics.host_ops);
}

static PyGetSetDef properties[] = {
    {"inputs", (getter)get_inputs, nullptr, "A Port for each argument that is not frozen.",
     nullptr},
    {"outputs", (getter)get_outputs, nullptr, "A Port for each result.", nullptr},
    {"program", (getter)get_program, nullptr, "The Program that it was compiled from.", nullptr},
    {"statistics", (getter)get_statistics, nullptr, "Its counts of threads, ops and host_ops.",
     nullptr},
    {0},
};

static PyMethodDef methods[] = {
    {"specialise", METHOD(specialise), METH_VARARGS,
     "Takes a shape for each input, and gives an Executable with no dynamic dimension."},
    {"run_at", METHOD(run_at_addresses), METH_FASTCALL,
     "Runs on two lists, of inputs and of outputs. Each item is an address, or has data_ptr().\n"
     "Nothing is checked: all must be row-major, and of the right shape and dtype."},
    {"profile", METHOD(profile), METH_VARARGS | METH_KEYWORDS, "A table of each step's time."},
    {"_unpickle", unpickle, METH_VARARGS | METH_CLASS, nullptr},
    {"__reduce__", METHOD(reduce), METH_NOARGS, nullptr},
    {0},
};

PyTypeObject executable_type = {
    .ob_base = {PyObject_HEAD_INIT(nullptr) 0},
    .tp_name = "tegula.Executable",
    .tp_doc = "A compiled program. Call it with arrays, and it returns a tuple of NumPy arrays.",
    .tp_basicsize = sizeof(executable_object),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(executable_object, call),
    .tp_call = PyVectorcall_Call,
    .tp_new = compile,
    .tp_dealloc = (destructor)destroy,
    .tp_getset = properties,
    .tp_methods = methods,
};

bool add_executable_types(PyObject *module) {
  static PyStructSequence_Desc port = {"tegula.Port", "An input or an output.", port_fields,
                                       sizeof port_fields / sizeof port_fields[0] - 1};
  port_type = PyStructSequence_NewType(&port);
  return port_type && PyModule_AddType(module, port_type) == 0 &&
         PyModule_AddType(module, &executable_type) == 0;
}
