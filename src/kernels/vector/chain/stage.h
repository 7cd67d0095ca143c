/* How a stage is written. The file that includes this defines LANE_BITS, and VALUE as the vector
 * type that its formulas see. */
#pragma once

#include "kernels/chain.h"
#include "kernels/vector/vector.h"

enum { REGISTERS = TG_CHAIN_REGISTERS, BLOCK_BYTES = REGISTERS * VECTOR_BYTES };

/* The accumulator travels as arguments, which both x86-64 and AArch64 pass in eight registers.
 * `at` is the block's place in its row, and `live` is how many of its elements count, and `end` is
 * where the last block of this call ends. */
#define STAGE_PARAMETERS                                                                    \
  const tg_stage *stage, const uintptr_t *addresses, int64_t at, int64_t live, int64_t end, \
      vu32 r0, vu32 r1, vu32 r2, vu32 r3, vu32 r4, vu32 r5, vu32 r6, vu32 r7
typedef void stage_function(STAGE_PARAMETERS);

extern tg_stage_table TG_ISA_NAME(tg_i32_stages), TG_ISA_NAME(tg_i64_stages),
    TG_ISA_NAME(tg_f32_stages), TG_ISA_NAME(tg_f64_stages);

#define LANES TG_PASTE(LANES, LANE_BITS)
#define BITS TG_PASTE(vu, LANE_BITS)
#define SIGNED TG_PASTE(vi, LANE_BITS)

/* Defines a stage whose body updates r[], and which then jumps to the next. Both compilers take
 * Clang's spelling of that. */
#define STAGE(name, ...)                                                                      \
  [[gnu::noinline]] static void name(STAGE_PARAMETERS) {                                      \
    vu32 r[REGISTERS] = {r0, r1, r2, r3, r4, r5, r6, r7};                                     \
    __VA_ARGS__;                                                                              \
    [[clang::musttail]] return ((stage_function *)stage[1].code)(                             \
        stage + 1, addresses, at, live, end, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]); \
  }

TG_INLINE uintptr_t address_of(tg_stage_operand operand, const uintptr_t *addresses, int64_t at) {
  return addresses[operand.stream] + operand.offset + at * operand.scale;
}
#define ADDRESS(operand) address_of(stage->operand, addresses, at)

TG_INLINE void prefetch_block(uintptr_t from, int64_t bytes) {
  if (TG_LIKELY(bytes == BLOCK_BYTES)) {
    UNROLL for (int at = 0; at < BLOCK_BYTES; at += TG_ALIGNMENT)
        __builtin_prefetch((const char *)(from + at));
  } else {
    for (int64_t at = 0; at < bytes; at += TG_ALIGNMENT)
      __builtin_prefetch((const char *)(from + at));
  }
}

#define REGISTERS_FROM(first, limit, ...) \
  UNROLL for (int64_t i = (first); i < (limit); i++) { __VA_ARGS__; }

/* Ways to visit the registers. Costly formulas skip those with nothing live. */
#define CHEAP(...) REGISTERS_FROM(0, REGISTERS, __VA_ARGS__)
#define COSTLY(...)                                                  \
  REGISTERS_FROM(0, 1, __VA_ARGS__)                                  \
  if (live > LANES) {                                                \
    REGISTERS_FROM(1, 4, __VA_ARGS__)                                \
    if (live > 4L * LANES) REGISTERS_FROM(4, REGISTERS, __VA_ARGS__) \
  }
/* A library's slow paths must not be taken for what lies past the end of a row. */
#define CALLED(...)                                                     \
  for (int64_t i = 0; i * LANES < live; i++) {                          \
    if (live - i * LANES < LANES) r[i] &= LIVE_LANES(live - i * LANES); \
    __VA_ARGS__;                                                        \
  }

/* A mask of the first `count` lanes. */
#define LIVE_LANES(count) ((vu32)(lane_numbers() < (int32_t)((count) * (LANE_BITS / 32))))

TG_INLINE bool is_any_set(vu32 mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
#else
  return memcmp(&mask, &(vu32){}, sizeof mask) != 0;
#endif
}

TG_INLINE vu32 fetch(uintptr_t address, int64_t i, bool is_scalar, int lane_bits) {
  const char *from = (const char *)address;
  if (!is_scalar) return load(from + i * VECTOR_BYTES);
  uint64_t element = 0;
  memcpy(&element, from, lane_bits / 8);
  return lane_bits == 64 ? (vu32)splat_u64(element) : splat_u32(element);
}

#define INPUT(name, form, bit) \
  VALUE name = (VALUE)fetch(name##_address, i, (form) & (bit), LANE_BITS)

#define UNARY(op, visit, formula) \
  STAGE(stage_##op##_0, visit(VALUE a = (VALUE)r[i]; r[i] = (vu32)(formula)))

#define BINARY_FORM(op, form, visit, formula)                  \
  STAGE(stage_##op##_##form, uintptr_t x_address = ADDRESS(x); \
        visit(VALUE a = (VALUE)r[i]; INPUT(x, form, TG_SCALAR_X); r[i] = (vu32)(formula)))
#define BINARY(op, visit, formula) \
  BINARY_FORM(op, 0, visit, formula) BINARY_FORM(op, 1, visit, formula)

#define TERNARY_FORM(op, form, formula)                                                \
  STAGE(stage_##op##_##form, uintptr_t x_address = ADDRESS(x), y_address = ADDRESS(y); \
        CHEAP([[maybe_unused]] VALUE a = (VALUE)r[i]; INPUT(x, form, TG_SCALAR_X);     \
              INPUT(y, form, TG_SCALAR_Y); r[i] = (vu32)(formula)))
#define TERNARY(op, formula)   \
  TERNARY_FORM(op, 0, formula) \
  TERNARY_FORM(op, 1, formula) TERNARY_FORM(op, 2, formula) TERNARY_FORM(op, 3, formula)

/* A type's stages are listed once, as X(kind, op, ...), to be defined and then put in its table. */
#define DEFINE(kind, ...) kind(__VA_ARGS__)
#define TABULATE(kind, op, ...) [TG_LANE_##op] = {kind##_FORMS(op)},
#define CODE(op, form) (tg_stage_code) stage_##op##_##form
#define UNARY_FORMS(op) CODE(op, 0)
#define BINARY_FORMS(op) CODE(op, 0), CODE(op, 1)
#define TERNARY_FORMS(op) CODE(op, 0), CODE(op, 1), CODE(op, 2), CODE(op, 3)

/* A stage with a body of its own. */
#define CUSTOM(op, ...) STAGE(stage_##op##_0, __VA_ARGS__)
#define CUSTOM_FORMS UNARY_FORMS
