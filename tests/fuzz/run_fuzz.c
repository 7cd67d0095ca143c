/* No program that verifies may go out of bounds, whatever its attributes and index values. */
#include "base/dtype.h"
#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <tegula/tegula.h>

enum { MEMORY_LIMIT = 16 << 20, MOST_ARRAYS = 32, LARGEST_ARRAY_BYTES = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* Exactly as large as it must be, so that the sanitizer sees any step outside it. */
static void *make_array(const tg_shape *shape, unsigned *seed) {
  static const int64_t extremes[] = {0, 1, 2, 5, -1, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  char *data = malloc(tg_shape_bytes(shape));
  tg_dtype part = tg_part_dtype(shape->dtype);
  for (size_t i = 0; i < tg_shape_bytes(shape) / tg_bytes_of(part); i++) {
    int64_t value = extremes[rand_r(seed) % TG_COUNT_OF(extremes)];
    tg_store_bits(part, data, (int64_t)i,
                  tg_is_float(part) && value % 2 ? tg_encode_float(part, (double)value)
                                                 : (uint64_t)value);
  }
  return data;
}

static void run(const tg_executable *executable, unsigned seed) {
  const tg_signature *signature = tg_executable_signature(executable);
  int count = signature->input_count + signature->output_count, made = 0;
  if (signature->is_dynamic || count > MOST_ARRAYS) return;
  void *arrays[MOST_ARRAYS];
  for (; made < count; made++) {
    int output = made - signature->input_count;
    const tg_port *port = output < 0 ? &signature->inputs[made] : &signature->outputs[output];
    if (tg_shape_bytes(&port->shape) > LARGEST_ARRAY_BYTES) break;
    arrays[made] = make_array(&port->shape, &seed);
  }
  if (made == count) tg_run_unchecked(executable, arrays, arrays + signature->input_count);
  while (made) free(arrays[--made]);
}

static bool always_stop(void) { return true; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tg_set_memory_limit(MEMORY_LIMIT);
  tg_set_interrupt_check(always_stop);
  unsigned seed = tg_hash(data, size);
  tg_options options = {.threads = 1, .no_folding = seed % 2};
  tg_program *program;
  if (tg_program_read("fuzz", data, size, &program) != TG_OK) return 0;
  for (int i = 0; i < tg_program_function_count(program); i++) {
    tg_executable *executable;
    options.entry = tg_program_function(program, i).name;
    if (tg_compile(program, &options, &executable) == TG_OK) run(executable, seed);
    tg_executable_release(executable);
  }
  tg_program_release(program);
  return 0;
}

typedef struct mutation {
  char *text;
  size_t length, capacity;
  unsigned seed;
} mutation;

/* The length of the size or attribute value that starts here, or 0. */
static size_t number_at(const mutation *m, size_t at) {
  if (!at || !strchr(" x<[(", m->text[at - 1])) return 0;
  size_t end = at;
  while (end < m->length && isdigit((uint8_t)m->text[end])) end++;
  return end - at;
}

/* Changes one number, or each like it, which often leaves the program's shapes consistent. */
static void change_number(tg_scope *scope, void *context) {
  static const char *const numbers[] = {"0",
                                        "1",
                                        "2",
                                        "3",
                                        "4",
                                        "7",
                                        "16",
                                        "17",
                                        "33",
                                        "64",
                                        "130",
                                        "-1",
                                        "-3",
                                        "2147483648",
                                        "4611686018427387904",
                                        "9223372036854775807"};
  mutation *m = context;
  size_t chosen = rand_r(&m->seed) % m->length;
  while (chosen < m->length && !number_at(m, chosen)) chosen++;
  if (chosen == m->length) return;
  size_t length = number_at(m, chosen);
  const char *number = numbers[rand_r(&m->seed) % TG_COUNT_OF(numbers)];
  bool changes_all = rand_r(&m->seed) % 2;
  tg_text changed = {.scope = scope};
  for (size_t at = 0; at < m->length;) {
    bool matches = at == chosen || (changes_all && number_at(m, at) == length &&
                                    !memcmp(m->text + at, m->text + chosen, length));
    tg_write(&changed, matches ? number : m->text + at, matches ? strlen(number) : 1);
    at += matches ? length : 1;
  }
  if (changed.length <= m->capacity) memcpy(m->text, changed.data, m->length = changed.length);
}

/* Changing bytes at random seldom gets past the reader. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  if (!size || seed % 8 == 0) return LLVMFuzzerMutate(data, size, capacity);
  mutation m = {(char *)data, size, capacity, seed};
  tg_scope scope = {0};
  tg_try(&scope, change_number, &m);
  tg_scope_release(&scope);
  return m.length;
}
