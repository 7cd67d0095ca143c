/* A PJRT plugin with one device and one memory. All work is done by the time a call returns. */
#pragma once

#include "pjrt/abi.h"

#include <tegula/tegula.h>

TG_API const pjrt_api *GetPjrtApi(void);

/* Defines one of the plugin's functions, whose body has `args`. */
#define PJRT_FUNCTION(name, type)                                      \
  static inline pjrt_error *name##_body(type *args);                   \
  pjrt_error *tg_pjrt_##name(void *args) { return name##_body(args); } \
  static inline pjrt_error *name##_body(type *args)

/* error.c */

extern pjrt_error tg_pjrt_no_memory;
pjrt_error *tg_pjrt_error(enum pjrt_error_code code, const char *message);
/* NULL for TG_OK, and otherwise the library's last error. */
pjrt_error *tg_pjrt_error_of(tg_status status);
pjrt_function tg_pjrt_error_destroy, tg_pjrt_error_message, tg_pjrt_error_code;

/* The client, device, memory and events have no state, so one address stands for each kind. */
extern char tg_pjrt_device, tg_pjrt_ready_event;
extern void *tg_pjrt_memory; /* it starts with a table of functions, which may be NULL */

/* buffer.c */

/* Its handle and each user of its data hold it. The data goes when it is deleted and unused. */
struct pjrt_buffer {
  tg_array array;
  int users;
  bool has_handle, is_deleted;
};

/* Guards every buffer's fields but its shape. */
void tg_pjrt_lock(void);
void tg_pjrt_unlock(void);
/* With no data yet. NULL when there is no memory. */
pjrt_buffer *tg_pjrt_new_buffer(const tg_shape *shape);
/* Frees what is no longer held, after a change made under the lock. */
void tg_pjrt_settle(pjrt_buffer *buffer);
pjrt_error *tg_pjrt_deleted_error(void);

pjrt_function tg_pjrt_upload, tg_pjrt_download, tg_pjrt_buffer_copy, tg_pjrt_buffer_destroy,
    tg_pjrt_buffer_delete, tg_pjrt_buffer_is_deleted, tg_pjrt_buffer_type, tg_pjrt_buffer_dims,
    tg_pjrt_buffer_bytes, tg_pjrt_buffer_data, tg_pjrt_buffer_hold, tg_pjrt_buffer_let_go;

/* executable.c */

pjrt_function tg_pjrt_compile, tg_pjrt_executable_share, tg_pjrt_executable_destroy,
    tg_pjrt_output_count, tg_pjrt_execute;
