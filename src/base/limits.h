/* Input past these is refused with TG_OVER_LIMIT. TG_MAX_RANK is in <tegula/types.h>. */
#pragma once

constexpr int TG_MAX_NESTING = 64;  /* of regions, calls, tuples and attributes */
constexpr int TG_MAX_OPS = 4000000; /* after inlining */
constexpr long long TG_MAX_TENSOR_BYTES = 1LL << 40;

/* A dynamic executable caches this many specialisations. Each packs weights of up to this size for
 * itself, in which case fewer are cached; larger weights are shared, and read where they lie. */
constexpr int TG_MAX_SPECIALISATIONS = 64;
constexpr int TG_MAX_REPACKED_BYTES = 64 << 20;
