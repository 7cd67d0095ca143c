/* Ops in the words of Tenstorrent's tables. */
#pragma once

#include "report/report.h"
#include "target/target.h"

typedef struct tg_description {
  tg_stablehlo_row row;
  const char *detail; /* of its regions */
  bool is_host;
} tg_description;

/* `lowered` is the op alone in TTNN, or NULL if it did not get that far. */
tg_description tg_describe(tg_scope *scope, const tg_op *op, const tg_module *lowered,
                           bool for_card);

/* A program with no target has no layouts. */
tg_ttnn_row tg_describe_ttnn(tg_scope *scope, const tg_card_program *program, const tg_op *op);

/* Where an op came from. A location's name is a path that ends in the framework's own op, as in
 * "encoder.0/aten::sum". Any part may be NULL. */
typedef struct tg_origin {
  const char *module, *framework_op, *source;
} tg_origin;

tg_origin tg_origin_of(tg_scope *scope, const tg_location *location);

/* "1.5 MB" */
const char *tg_bytes_text(tg_scope *scope, double bytes);
