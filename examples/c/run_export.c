/* Runs an exported model on .npy files, and prints its outputs. */
#include "exported.h"

int main(int argc, char **argv) {
  if (argc < 3) {
    fprintf(stderr, "usage: %s model.mlir weights.safetensors [input.npy]...\n", argv[0]);
    return 2;
  }
  tg_executable *model = load_exported(argv[1], argv[2]);
  int input_count = argc - 3, output_count = tg_executable_signature(model)->output_count;
  tg_array *inputs = zeroed(input_count, sizeof *inputs);
  tg_array *outputs = zeroed(output_count, sizeof *outputs);
  for (int i = 0; i < input_count; i++) check(tg_npy_load(argv[3 + i], &inputs[i]));

  check(tg_run(model, inputs, input_count, outputs, output_count));

  for (int i = 0; i < output_count; i++) {
    char *text;
    check(tg_array_to_string(&outputs[i], &text));
    puts(text);
    tg_string_free(text);
  }
  free(inputs);
  free(outputs);
  return 0;
}
