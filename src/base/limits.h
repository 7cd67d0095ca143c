/* Input past these is refused with TG_OVER_LIMIT. TG_MAX_RANK is in <tegula/types.h>. */
#pragma once

#define TG_MAX_NESTING 64  /* of regions, calls, tuples and attributes */
#define TG_MAX_OPS 4000000 /* after inlining */
#define TG_MAX_TENSOR_BYTES (1LL << 40)
#define TG_MAX_SPECIALISATIONS 64 /* cached for each dynamic executable */
