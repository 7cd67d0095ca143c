/* Greedy decoding with what examples/torch/export_decoder.py wrote. It continues the given token
 * numbers to a length that must fit the exported cache. The cache is updated in place. */
#include "exported.h"

#include <string.h>

static tg_array zeros(tg_shape shape) {
  return (tg_array){.data = zeroed(tg_shape_bytes(&shape), 1), .shape = shape};
}

static int64_t *integer_input(const tg_signature *signature, tg_array *inputs, const char *name) {
  for (int i = 0; i < signature->input_count; i++)
    if (signature->inputs[i].name && !strcmp(signature->inputs[i].name, name))
      return inputs[i].data;
  fprintf(stderr, "the model has no input named %s\n", name);
  exit(1);
}

static int64_t likeliest(const tg_array *logits) {
  const float *scores = logits->data;
  int64_t best = 0, count = tg_shape_count(&logits->shape);
  for (int64_t i = 1; i < count; i++)
    if (scores[i] > scores[best]) best = i;
  return best;
}

int main(int argc, char **argv) {
  if (argc < 5) {
    fprintf(stderr, "usage: %s model.mlir weights.safetensors length token...\n", argv[0]);
    return 2;
  }
  tg_executable *model = load_exported(argv[1], argv[2]);
  const tg_signature *signature = tg_executable_signature(model);
  tg_array *inputs = zeroed(signature->input_count, sizeof *inputs);
  tg_array *outputs = zeroed(signature->output_count, sizeof *outputs);
  outputs[0] = zeros(signature->outputs[0].shape);
  for (int i = 0; i < signature->input_count; i++) {
    const tg_port *port = &signature->inputs[i];
    inputs[i] = zeros(port->shape);
    if (port->donated_to >= 0) outputs[port->donated_to] = inputs[i];
  }

  int64_t *token = integer_input(signature, inputs, "input_ids");
  int64_t *position = integer_input(signature, inputs, "cache_position");
  for (long length = strtol(argv[3], NULL, 10); *position < length; ++*position) {
    *token = *position < argc - 4 ? strtol(argv[4 + *position], NULL, 10) : likeliest(outputs);
    printf("%lld\n", (long long)*token);
    check(tg_run(model, inputs, signature->input_count, outputs, signature->output_count));
  }
  free(inputs);
  free(outputs);
  return 0;
}
