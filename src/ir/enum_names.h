/* How MLIR spells the values of the ENUM attributes. */
#pragma once

#include "base/common.h"
#include "ir/ops.h"

typedef struct tg_enum_names {
  const char *mnemonic;  /* as in #stablehlo<mnemonic VALUE> */
  const char *values[7]; /* by value, then NULL */
} tg_enum_names;

const tg_enum_names *tg_enum_names_of(tg_key key);
