/* What the driver (lapack.c) and the routines (routines.c) share. */
#pragma once

#include "ir/graph.h"

enum { TG_LAPACK_MOST_TENSORS = 6, TG_LAPACK_MOST_ARGUMENTS = 20 };

typedef struct tg_workspace {
  void *data;
  int length; /* -1 asks the routine how long it should be */
} tg_workspace;

/* One item of a call's batch, with its matrices column-major. */
typedef struct tg_lapack_call {
  tg_scope *scope;
  const tg_op *op;
  void *address, *factoriser;
  tg_dtype dtype;
  int sizes[26]; /* by the letter that the routine's shapes use */
  void *in[TG_LAPACK_MOST_TENSORS], *out[TG_LAPACK_MOST_TENSORS];
  tg_workspace work, real_work, integer_work;
  void *extra[2]; /* the routine's own, kept from item to item */
  int info;
} tg_lapack_call;

typedef struct tg_lapack_routine {
  const char *real_name, *complex_name;
  /* A word for each tensor, less its batch dimensions: its type (T the routine's, R the real part
   * of that, C its complex form, I i32), and a letter for each size. "=0" starts an output as a
   * copy of input 0, "?" ends one that only the real routine has, and "!" the one that takes
   * `info`. */
  const char *inputs, *outputs;
  void (*run)(tg_lapack_call *call);
  bool has_workspace;
  const char *factoriser; /* a routine that is called first, or NULL */
  const char *target;     /* the call's name for all types, if it is not lapack_*_ffi */
} tg_lapack_routine;

enum { TG_LAPACK_ROUTINE_COUNT = 16 };
extern const tg_lapack_routine tg_lapack_routines[TG_LAPACK_ROUTINE_COUNT];

/* Refuses the call unless `holds`. Given a bad argument, LAPACK itself would end the process. */
void tg_lapack_require(const tg_lapack_call *call, bool holds);
