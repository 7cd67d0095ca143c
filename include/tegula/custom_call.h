/* Giving programs' custom calls a meaning. These settings hold for the whole process. */
#ifndef TEGULA_CUSTOM_CALL_H
#define TEGULA_CUSTOM_CALL_H

#include <tegula/tegula.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tg_custom_call {
  const char *backend_config;       /* "" if it has none, or a dictionary */
  const tg_array *inputs, *outputs; /* row-major; a token is an empty array */
  int input_count, output_count;
  char *message; /* for the reason of a failure */
  size_t message_bytes;
} tg_custom_call;

/* Fills the outputs, on the thread that started the run. It must check their shapes itself.
 * Returning false fails the run with TG_CHECK_FAILED. */
typedef bool tg_custom_handler(void *context, const tg_custom_call *call);

/* Has `stablehlo.custom_call @target` call `handler`, in place of any earlier one. */
TG_API tg_status tg_register_custom_call(const char *target, tg_custom_handler *handler,
                                         void *context);

/* Gives the address of a LAPACK or BLAS routine with 32-bit integers, such as "dgetrf", or NULL. */
typedef void *tg_lapack_finder(const char *routine);

/* JAX's factorisations are custom calls of LAPACK, which is loaded from liblapack.so.3 when a
 * program first needs it. This says where to look instead; NULL undoes it. */
TG_API void tg_set_lapack_finder(tg_lapack_finder *find);

#ifdef __cplusplus
}
#endif

#endif
