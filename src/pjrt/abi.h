/* The part of PJRT's C ABI, version 0.112, that Tegula implements.
 *
 * Each function takes one struct, which starts with a header, and returns an error or NULL. Many
 * of those structs have one of a few layouts, so they are declared by layout. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PJRT_MAJOR_VERSION = 0, PJRT_MINOR_VERSION = 112, PJRT_SLOT_COUNT = 138 };

typedef struct pjrt_error pjrt_error;
typedef struct pjrt_buffer pjrt_buffer;
typedef pjrt_error *pjrt_function(void *arguments);

typedef struct pjrt_header {
  size_t size;
  void *extensions;
} pjrt_header;

typedef struct pjrt_api {
  pjrt_header header, version_header;
  int major_version, minor_version;
  pjrt_function *slots[PJRT_SLOT_COUNT];
} pjrt_api;

enum pjrt_error_code {
  PJRT_CANCELLED = 1,
  PJRT_INVALID_ARGUMENT = 3,
  PJRT_RESOURCE_EXHAUSTED = 8,
  PJRT_UNIMPLEMENTED = 12,
  PJRT_INTERNAL = 13,
};

/* Asks one thing about an object, or tells it one thing. */
typedef struct pjrt_query {
  pjrt_header header;
  void *self;
  union {
    bool flag;
    int number;
    size_t size;
    void *object;
    struct { /* a string too */
      const void *items;
      size_t count;
    };
    struct { /* the attributes of a device description */
      size_t count;
      const void *items;
    } counted;
    struct { /* a lookup by id */
      int id;
      void *object;
    } lookup;
    struct {
      void (*call)(pjrt_error *error, void *context);
      void *context;
    } callback;
    struct { /* a list that the caller gives back */
      const void *items;
      size_t count;
      void *owner;
      void (*release)(void *owner);
    } lent;
    struct { /* a copy to a device or a memory */
      void *destination;
      pjrt_buffer *buffer;
    } copy;
  };
} pjrt_query;

typedef struct pjrt_named_list {
  pjrt_header header;
  const char *name;
  size_t name_length;
  enum { PJRT_INT64_LIST = 2 } kind;
  const int64_t *items;
  size_t count;
} pjrt_named_list;

typedef struct pjrt_plugin_attributes {
  pjrt_header header;
  const pjrt_named_list *items;
  size_t count;
} pjrt_plugin_attributes;

typedef struct pjrt_client_creation {
  pjrt_header header;
  void *options_and_key_value_store[6];
  void *client;
} pjrt_client_creation;

typedef struct pjrt_upload {
  pjrt_header header;
  void *client;
  const void *data;
  int type;
  const int64_t *dims;
  size_t rank;
  const int64_t *byte_strides;
  size_t stride_count;
  int semantics;
  void *device, *memory, *layout;
  void *done_event;
  pjrt_buffer *buffer;
} pjrt_upload;

/* The tiled variant, which is the only one that jaxlib sends. */
typedef struct pjrt_layout {
  pjrt_header header, variant_header;
  const int64_t *minor_to_major;
  size_t rank;
  const void *tile_dims, *tile_ranks;
  size_t tile_count;
  enum { PJRT_TILED } variant;
} pjrt_layout;

typedef struct pjrt_download {
  pjrt_header header;
  pjrt_buffer *buffer;
  const pjrt_layout *layout;
  void *destination; /* NULL asks for the size */
  size_t bytes;
  void *event;
} pjrt_download;

typedef struct pjrt_program {
  pjrt_header header;
  const char *code;
  size_t length;
} pjrt_program;

typedef struct pjrt_compilation {
  pjrt_header header;
  void *client;
  const pjrt_program *program;
  const char *options;
  size_t options_length;
  void *executable;
} pjrt_compilation;

typedef struct pjrt_execution_options {
  pjrt_header header;
  void *send_callbacks, *receive_callbacks;
  size_t send_count, receive_count;
  int launch_id;
  const int64_t *undonated;
  size_t undonated_count;
} pjrt_execution_options;

typedef struct pjrt_execution {
  pjrt_header header;
  void *executable;
  const pjrt_execution_options *options;
  pjrt_buffer *const *const *arguments; /* by device */
  size_t device_count, argument_count;
  pjrt_buffer **const *outputs;
  void **events; /* may be NULL */
} pjrt_execution;
