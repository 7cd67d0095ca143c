/* Prints what this machine can do at best, as JSON: multiply-adds from registers, and reads from
 * memory. bench/limits.py compiles it for the instruction set that Tegula uses. */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES)));

/* Enough independent sums to hide the latency of each. */
enum { SUMS = VECTOR_BYTES == 64 ? 20 : 12, STEPS = 1000000, HUGE_PAGE = 2 << 20 };
#define EACH_SUM _Pragma("GCC unroll 20") for (int i = 0; i < SUMS; i++)

static const size_t memory_bytes = (size_t)1 << 30;
static char *memory;
static volatile float seed = 0.5F, sink;

/* Each probe returns how much its thread did. */
#define ARITHMETIC_PROBE(name, products_in_a_lane, update)                   \
  static double name(void) {                                                 \
    floats factor = seed - (floats){}, sums[SUMS];                           \
    EACH_SUM sums[i] = seed - (floats){};                                    \
    for (int step = 0; step < STEPS; step++) EACH_SUM update;                \
    EACH_SUM factor += sums[i];                                              \
    for (int lane = 0; lane < VECTOR_BYTES / 4; lane++) sink = factor[lane]; \
    return 2.0 * (products_in_a_lane) * VECTOR_BYTES / 4 * SUMS * STEPS;     \
  }

ARITHMETIC_PROBE(multiply_f32, 1, sums[i] = sums[i] * factor + factor)
#if defined(__AVX512BF16__) && VECTOR_BYTES == 64
#define HAS_BF16
ARITHMETIC_PROBE(multiply_bf16, 2, __asm__("vdpbf16ps %1, %1, %0" : "+v"(sums[i]) : "v"(factor)))
#endif

static double read_memory(void) {
  size_t count = memory_bytes / sizeof(words) / omp_get_num_threads();
  const words *share = (const words *)memory + count * omp_get_thread_num();
  words seen = {};
  for (size_t i = 0; i < count; i++) seen |= share[i];
  for (int lane = 0; lane < VECTOR_BYTES / 8; lane++) sink = (float)seen[lane];
  return (double)(count * sizeof(words));
}

/* In billions a second. Trials go on for long enough to find a shared machine quiet. */
static double best_rate(double (*probe)(void)) {
  double best = 0;
  for (double end = omp_get_wtime() + 0.7; omp_get_wtime() < end;) {
    double done = 0, start = omp_get_wtime();
#pragma omp parallel reduction(+ : done)
    done += probe();
    double rate = done / (omp_get_wtime() - start) / 1e9;
    if (rate > best) best = rate;
  }
  return best;
}

int main(void) {
  memory = aligned_alloc(HUGE_PAGE, memory_bytes);
  if (!memory) return 1;
  madvise(memory, memory_bytes, MADV_HUGEPAGE);
  memset(memory, 1, memory_bytes);
  printf("{\"f32\": %.1f, ", best_rate(multiply_f32));
#ifdef HAS_BF16
  printf("\"bf16\": %.1f, ", best_rate(multiply_bf16));
#endif
  printf("\"memory\": %.1f}\n", best_rate(read_memory));
  free(memory);
  return 0;
}
