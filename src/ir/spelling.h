/* How MLIR spells attributes, for the reader and the printer. */
#pragma once

#include "base/common.h"
#include "ir/ops.h"

typedef struct tg_enum_names {
  const char *mnemonic;  /* as in #stablehlo<mnemonic VALUE> */
  const char *values[7]; /* by value, then NULL */
} tg_enum_names;

const tg_enum_names *tg_enum_names_of(tg_key key);

/* The key's name, unless this op has another for it. */
const char *tg_spelling_of(tg_opcode code, tg_key key);
