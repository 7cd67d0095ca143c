/* The op table. An op is declared once, as X(ID, name, operands, results, regions, traits), and an
 * attribute as X(ID, name, kind). Each layer keeps its own table indexed by opcode. */
#pragma once

#include "ir/card_ops.h"
#include "ir/stablehlo_ops.h"
#include "ir/ttnn_ops.h"

constexpr int TG_ANY = -1;

enum tg_trait {
  TG_ELEMENTWISE = 1 << 0,
  TG_COMMUTES = 1 << 1,
  TG_HAS_EFFECT = 1 << 2, /* never removed, merged or folded */
};

#define TG_OPCODE(id, ...) TG_OP_##id,
typedef enum tg_opcode {
  TG_STABLEHLO_OPS(TG_OPCODE) TG_TTNN_OPS(TG_OPCODE) TG_CARD_OPS(TG_OPCODE) TG_OP_COUNT
} tg_opcode;
#undef TG_OPCODE

typedef struct tg_op_info {
  const char *name;
  int operands, results, regions;
  unsigned traits;
} tg_op_info;

extern const tg_op_info tg_ops[TG_OP_COUNT];

#define TG_KEY(id, ...) TG_KEY_##id,
typedef enum tg_key {
  TG_STABLEHLO_ATTRS(TG_KEY) TG_TTNN_ATTRS(TG_KEY) TG_CARD_ATTRS(TG_KEY) TG_KEY_COUNT
} tg_key;
#undef TG_KEY

typedef enum tg_attr_kind {
  TG_ATTR_INT,
  TG_ATTR_BOOL,
  TG_ATTR_ENUM,
  TG_ATTR_REAL,
  TG_ATTR_INTS,
  TG_ATTR_STRING,
  TG_ATTR_TENSOR,
  TG_ATTR_DICTIONARY,
} tg_attr_kind;

typedef struct tg_key_info {
  const char *name;
  tg_attr_kind kind;
} tg_key_info;

extern const tg_key_info tg_keys[TG_KEY_COUNT];

static inline int tg_is_ttnn(tg_opcode code) { return code >= TG_OP_TTNN_ABS; }
