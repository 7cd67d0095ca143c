#include "api/reproducer.h"

#include "api/array.h"
#include "files/npy.h"
#include "files/safetensors.h"
#include "ir/print.h"
#include "report/formats/formats.h"

void tg_save_reproducer(tg_scope *scope, const char *folder, const tg_isolated *op,
                        void *const *inputs, void *const *expected) {
  const tg_function *function = op->module->functions.items[0];
  TG_LIST(tg_output_file) files = {};
  tg_weight_list weights = {};
  for (int i = 0; inputs && i < op->inputs.count; i++) {
    const tg_type *type = op->inputs.items[i]->type;
    const tg_parameter *parameter = &function->parameters[i];
    const char *path = tg_format(scope, "%s/%s.npy", folder, parameter->name);
    if (parameter->is_frozen)
      TG_PUSH(scope, weights,
              (tg_weight){parameter->name, i, {inputs[i], tg_shape_of(type), nullptr}});
    else
      TG_PUSH(scope, files, tg_npy_file(scope, path, tg_shape_of(type), inputs[i]));
  }
  for (int i = 0; expected && i < function->body->results.count; i++)
    TG_PUSH(scope, files,
            tg_npy_file(scope, tg_format(scope, "%s/expected%d.npy", folder, i),
                        tg_shape_of(function->body->results.items[i]->type), expected[i]));
  tg_text text = {.scope = scope};
  tg_print_module(&text, op->module);
  tg_bytes program = {text.data, text.length};
  TG_PUSH(scope, files, (tg_output_file){tg_format(scope, "%s/program.mlir", folder), &program, 1});
  tg_make_folder(scope, folder);
  if (weights.count)
    tg_write_safetensors(scope, tg_format(scope, "%s/weights.safetensors", folder), weights.items,
                         weights.count);
  tg_write_files(scope, files.items, files.count);
}
