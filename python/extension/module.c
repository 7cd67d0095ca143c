#define DEFINES_NUMPY_API
#include "extension.h"

extern PyTypeObject report_type;
extern PyMethodDef library_functions[], file_functions[];

static PyMethodDef *const function_tables[] = {library_functions, file_functions, nullptr};

static bool fill(PyObject *module) {
  for (PyMethodDef *const *table = function_tables; *table; table++)
    if (PyModule_AddFunctions(module, *table) < 0) return false;
  return add_error_type(module) && add_executable_types(module) &&
         PyModule_AddType(module, &program_type) == 0 &&
         PyModule_AddType(module, &report_type) == 0 &&
         PyModule_AddStringConstant(module, "__version__", tg_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tegula._core", .m_size = -1};
  import_array();
  PyObject *module = PyModule_Create(&definition);
  if (module && !fill(module)) Py_CLEAR(module);
  return module;
}
