/* An entry function, with its options and with weights bound to its arguments. */
#pragma once

#include "api/program.h"

typedef struct tg_binding {
  const tg_program *program;
  const tg_function *entry;
  tg_options options; /* with its defaults filled in, and no weights */
  tg_signature signature;
  /* By position, with tuples flattened. */
  int argument_count;
  const tg_type **argument_types;
  void **frozen_data; /* row-major; NULL for an input */
  int64_t weight_bytes;
  /* False when each of many specialisations would then hold its own copy of large weights. */
  bool may_repack_weights;
} tg_binding;

/* `options` may be NULL. The program and the weights' data must outlive the result. */
tg_binding *tg_bind(tg_scope *scope, const tg_program *program, const tg_options *options);

/* A copy whose inputs have the shapes of `inputs`, which are checked. It points into `binding`. */
tg_binding *tg_bind_shapes(tg_scope *scope, const tg_binding *binding, const tg_array *inputs,
                           int count);

/* Sets the signature's outputs, and its inputs' donations, to those of a compiled function. */
void tg_describe_results(tg_scope *scope, tg_signature *signature, const tg_function *function);

/* These raise TG_BAD_ARGUMENT with what was expected and what came. */
void tg_check_count(tg_scope *scope, const char *role, int expected, int count);
void tg_check_shape(tg_scope *scope, const char *role, int index, const tg_port *port,
                    const tg_shape *shape);
void tg_check_inputs(tg_scope *scope, const tg_signature *signature, const tg_array *inputs,
                     int count);
