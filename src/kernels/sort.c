/* Keys are sorted one 32-bit word at a time, most significant first: each run of ties goes on to
 * the next word. Short runs are ranked with vectors, and long ones take a radix sort. */
#include "kernels/sort.h"

#include <string.h>

enum { WIDE_DIGIT_BITS = 11, FEWEST_FOR_WIDE_DIGITS = 3072, FEWEST_CANDIDATES = 96 };

typedef struct item {
  int32_t position, word;
} item;

typedef struct sorter {
  const tg_sort_key *keys;
  int key_count;
  /* `words` holds the latest word of the element at each entry of `positions`. */
  int32_t *positions, *words;
  item *items, *spare;
} sorter;

#define BY_ELEMENT_SIZE(bytes, LOOP) \
  switch (bytes) {                   \
  case 1: LOOP(uint8_t); break;      \
  case 2: LOOP(uint16_t); break;     \
  case 4: LOOP(uint32_t); break;     \
  case 8: LOOP(uint64_t); break;     \
  default: LOOP(unsigned __int128);  \
  }

void tg_take_positions(int bytes, void *to, int64_t stride, const void *from,
                       const int32_t *positions, int64_t count) {
#define TAKE(type)                                                                                 \
  for (int64_t i = 0; i < count; i++)                                                              \
  memcpy((char *)to + i * stride * sizeof(type), (const char *)from + positions[i] * sizeof(type), \
         sizeof(type))
  BY_ELEMENT_SIZE(bytes, TAKE)
}

void tg_store_positions(int bytes, void *to, int64_t stride, const int32_t *positions,
                        int64_t count) {
#define STORE(type) \
  for (int64_t i = 0; i < count; i++) ((type *)to)[i * stride] = (type)positions[i]
  if (bytes == sizeof *positions && stride == 1)
    memcpy(to, positions, count * bytes);
  else
    BY_ELEMENT_SIZE(bytes, STORE)
}

static void sort_by_ranking(const sorter *s, int32_t *positions, int32_t *words, int64_t count) {
  int32_t *ranks = (int32_t *)s->spare;
  TG_KERNELS(tg_key_kernels)->rank(words, count, ranks);
  for (int64_t i = 0; i < count; i++) s->items[ranks[i]] = (item){positions[i], words[i]};
  for (int64_t i = 0; i < count; i++)
    positions[i] = s->items[i].position, words[i] = s->items[i].word;
}

TG_INLINE uint32_t digit_of(int32_t word, int place, int bits) {
  return ((uint32_t)word ^ 0x80000000) >> place * bits & ((1U << bits) - 1);
}

static void sum_counts(uint32_t *counts, int count) {
  for (uint32_t *end = counts + count, sum = 0; counts < end; counts++) {
    uint32_t here = *counts;
    *counts = sum;
    sum += here;
  }
}

TG_INLINE void sort_by_digits(const sorter *s, int32_t *positions, int32_t *words, int64_t count,
                              int bits) {
  const int places = (32 + bits - 1) / bits;
  uint32_t counts[3 << WIDE_DIGIT_BITS];
  memset(counts, 0, sizeof *counts * places << bits);
  item *from = s->items, *to = s->spare;
  for (int64_t i = 0; i < count; i++) {
    const int32_t word = words[i];
    from[i] = (item){positions[i], word};
    _Pragma("GCC unroll 4") for (int place = 0; place < places; place++)
        counts[(place << bits) + digit_of(word, place, bits)]++;
  }
  _Pragma("GCC unroll 4") for (int place = 0; place < places; place++) {
    uint32_t *next = counts + (place << bits);
    if (next[digit_of(words[0], place, bits)] == count) continue;
    sum_counts(next, 1 << bits);
    for (int64_t i = 0; i < count; i++) to[next[digit_of(from[i].word, place, bits)]++] = from[i];
    item *sorted = to;
    to = from, from = sorted;
  }
  for (int64_t i = 0; i < count; i++) positions[i] = from[i].position, words[i] = from[i].word;
}

/* Sorts `count` entries from `first` by one word of one key, and their ties by the words after. */
static void sort_run(const sorter *s, int64_t first, int64_t count, int key, int word,
                     bool is_in_order) {
  const tg_key_format *format = &s->keys[key].format;
  int32_t *positions = s->positions + first, *words = s->words + first;
  const void *elements = s->keys[key].data;
  if (!is_in_order) {
    tg_take_positions(format->bytes, s->items, 1, elements, positions, count);
    elements = s->items;
  }
  tg_key_kernel_for(format)->make(format, elements, count, word, words);
  if (count <= TG_KERNELS(tg_key_kernels)->most_to_rank)
    sort_by_ranking(s, positions, words, count);
  else if (count < FEWEST_FOR_WIDE_DIGITS || format->bytes <= 2)
    sort_by_digits(s, positions, words, count, 8);
  else
    sort_by_digits(s, positions, words, count, WIDE_DIGIT_BITS);

  word = format->bytes == 8 && word == 0;
  if (!word && ++key == s->key_count) return;
  for (int64_t begin = 0, end; begin < count; begin = end) {
    for (end = begin + 1; end < count && words[end] == words[begin];) end++;
    if (end - begin > 1) sort_run(s, first + begin, end - begin, key, word, false);
  }
}

/* A few of many are found by keeping the best so far, and sorting in those that beat the last of
 * them whenever there are this many in all. */
static int64_t candidate_count(int64_t length, int64_t wanted) {
  int64_t count = tg_max(2 * wanted, FEWEST_CANDIDATES);
  return 2 * count > length ? length : count;
}

static int64_t capacity_for(int64_t length, int64_t wanted) {
  return tg_round_up(candidate_count(length, wanted), TG_KEY_SLACK) + 2 * TG_KEY_SLACK;
}

int64_t tg_sort_scratch_bytes(int64_t length, int64_t wanted) {
  return capacity_for(length, wanted) * (int64_t)(2 * sizeof(item) + 2 * sizeof(int32_t));
}

const int32_t *tg_sort_row(const tg_sort_key *keys, int key_count, int64_t length, int64_t wanted,
                           void *scratch) {
  const int64_t capacity = capacity_for(length, wanted), enough = candidate_count(length, wanted);
  item *items = scratch;
  int32_t *positions = (int32_t *)(items + 2 * capacity);
  const sorter s = {keys, key_count, positions, positions + capacity, items, items + capacity};
  for (int32_t i = 0; i < enough; i++) positions[i] = i;
  sort_run(&s, 0, enough, 0, 0, true);
  for (int64_t at = enough; at < length;) {
    int64_t found = wanted;
    at = tg_key_kernel_for(&keys->format)
             ->filter(&keys->format, keys->data, at, length, positions[wanted - 1], positions,
                      &found, enough);
    sort_run(&s, 0, found, 0, 0, false);
  }
  return positions;
}
