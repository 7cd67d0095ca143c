/* Mutates a program's text word by word: changing bytes at random seldom gets past the reader. */
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* Each word has a space on both sides. */
static const char numbers[] = " 0 1 2 3 4 5 7 8 16 17 33 64 130 -1 -2 -3 2147483648 "
                              "4611686018427387904 9223372036854775807 -9223372036854775808 ";
static const char *const synonyms[] = {
    " i1 i2 i4 i8 i16 i32 si32 i64 ui4 ui8 ui16 ui32 ui64 f8E5M2 bf16 f16 f32 f64 complex<f32> ",
    " add subtract multiply divide remainder power maximum minimum and or xor shift_left atan2 ",
    " negate abs sign not popcnt floor sqrt exponential log tanh sine convert reshape ",
    " EQ NE LT LE GT GE ",
    " true false ",
    " FFT IFFT RFFT IRFFT ",
};

typedef struct mutation {
  char *text;
  size_t length, capacity;
  unsigned seed;
} mutation;

/* Finds the size or attribute value, or else the name, that starts here, and gives its length. */
static size_t word_at(const mutation *m, size_t at, bool is_number) {
  if (!at || !strchr(is_number ? " x<[(:" : " x<[.", m->text[at - 1])) return 0;
  size_t end = at;
  for (; end < m->length; end++) {
    uint8_t c = m->text[end];
    if (is_number ? !isdigit(c) : !isalnum(c) && c != '_') break;
  }
  return end - at;
}

/* The words that may stand for this one, or NULL. */
static const char *choices_at(tg_scope *scope, const mutation *m, size_t at, bool is_number) {
  size_t length = word_at(m, at, is_number);
  if (!length) return nullptr;
  if (is_number) return numbers;
  const char *word = tg_format(scope, " %s ", tg_copy_string(scope, m->text + at, length));
  for (size_t i = 0; i < TG_COUNT_OF(synonyms); i++)
    if (strstr(synonyms[i], word)) return synonyms[i];
  return nullptr;
}

static const char *choose(tg_scope *scope, mutation *m, const char *choices) {
  const char *word = choices + 1 + rand_r(&m->seed) % (strlen(choices) - 1);
  while (word[-1] != ' ') word--;
  return tg_copy_string(scope, word, strcspn(word, " "));
}

/* Changes one word, or each like it, which often leaves the program's types consistent. */
static void change_word(tg_scope *scope, void *context) {
  mutation *m = context;
  bool is_number = rand_r(&m->seed) % 3, changes_all = rand_r(&m->seed) % 3;
  size_t chosen = rand_r(&m->seed) % m->length;
  const char *choices = nullptr;
  while (chosen < m->length && !(choices = choices_at(scope, m, chosen, is_number))) chosen++;
  if (!choices) return;
  size_t length = word_at(m, chosen, is_number);
  const char *word = choose(scope, m, choices);
  tg_text changed = {.scope = scope};
  for (size_t at = 0; at < m->length;) {
    bool matches = at == chosen || (changes_all && word_at(m, at, is_number) == length &&
                                    !memcmp(m->text + at, m->text + chosen, length));
    tg_write(&changed, matches ? word : m->text + at, matches ? strlen(word) : 1);
    at += matches ? length : 1;
  }
  if (changed.length <= m->capacity) memcpy(m->text, changed.data, m->length = changed.length);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  if (!size || seed % 8 == 0) return LLVMFuzzerMutate(data, size, capacity);
  mutation m = {(char *)data, size, capacity, seed};
  tg_scope scope = {};
  tg_try(&scope, change_word, &m);
  tg_scope_release(&scope);
  return m.length;
}
