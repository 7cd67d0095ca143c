/* The parts of tg_emit_python. Values on the card are ttnn tensors, and those on the host torch's.
 */
#pragma once

#include "ir/passes.h"
#include "report/emit.h"

typedef struct tg_python {
  tg_scope *scope;
  const tg_card_program *program;
  const char **names; /* by id: an expression for each value */
  unsigned configs;   /* the compute configs in use, as a bit set */
} tg_python;

/* literals.c */

const char *tg_python_string(tg_scope *scope, const char *string);
const char *tg_python_real(tg_scope *scope, double value);
const char *tg_python_element(tg_scope *scope, const tg_tensor *tensor, int64_t index);
/* "torch.float32", and "ttnn.bfloat8_b" for a value on the card. */
const char *tg_torch_dtype(tg_scope *scope, const tg_value *value);
const char *tg_ttnn_dtype(tg_scope *scope, tg_dtype dtype, int64_t magnitude_bits);
const char *tg_python_constant(tg_scope *scope, const tg_op *op);

/* calls.c */

/* The expression for a TTNN op with an operand or a result on the card. */
const char *tg_ttnn_call(tg_python *p, const tg_op *op);
/* The variable that holds a compute config, such as "hifi4_f32". */
const char *tg_config_name(tg_scope *scope, int64_t config);
