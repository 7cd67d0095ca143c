/* StableHLO portable artifacts (MLIR bytecode in the VHLO dialect) to syntax. */
#pragma once

#include "read/syntax.h"

static inline bool tg_is_bytecode(tg_span bytes) { return tg_span_starts(bytes, "ML\xefR"); }

/* The artifact inside what JAX's Exported.serialize() wrote, or `bytes` if they are not that. */
tg_span tg_unwrap_exported(tg_span bytes);

/* The ops at the top of the file. */
tg_raw_block *tg_parse_bytecode(tg_reader *reader, tg_span bytes);
