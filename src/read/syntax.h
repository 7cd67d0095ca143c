/* A program as MLIR's generic form describes it: named ops with trees of attributes.
 *
 * Text and bytecode both become this, and import/ turns it into a graph. So what an op means is
 * written once, and a location or a resource may be defined after its use. */
#pragma once

#include "base/limits.h"
#include "base/map.h"
#include "ir/graph.h"

#include <string.h>

typedef struct tg_span {
  const char *at;
  size_t length;
} tg_span;

TG_INLINE tg_span tg_span_of(const char *string) { return (tg_span){string, strlen(string)}; }
TG_INLINE bool tg_span_starts(tg_span span, const char *prefix) {
  size_t length = strlen(prefix);
  return span.length >= length && (!length || !memcmp(span.at, prefix, length));
}
TG_INLINE bool tg_span_is(tg_span span, const char *string) {
  return span.length == strlen(string) && tg_span_starts(span, string);
}
/* The arguments for "%.*s" in a message. */
#define TG_SHOWN(span) (int)tg_min((int64_t)(span).length, 100), (span).at

/* What the exporter said of an op. The first name and source along the chain are the op's. */
typedef struct tg_origin {
  const char *name, *source;
  const struct tg_origin *inner;
} tg_origin;

/* Elements as MLIR stores them, in memory that outlasts reading. */
typedef struct tg_blob {
  tg_span name;
  uint8_t *bytes; /* NULL until a resource is defined */
  size_t length;
  tg_tensor unpacked; /* as it was last used, since many ops may share it */
} tg_blob;

typedef enum tg_node_kind {
  TG_NODE_OPAQUE,
  TG_NODE_INTEGER, /* or a Boolean */
  TG_NODE_REAL,
  TG_NODE_STRING, /* or a symbol, or the name of an enum's value */
  TG_NODE_LIST,
  TG_NODE_DICTIONARY,
  TG_NODE_FIELDS, /* dimension numbers, whose entries count as the op's own attributes */
  TG_NODE_TENSOR,
  TG_NODE_BLOB,
} tg_node_kind;

typedef TG_LIST(struct tg_node) tg_nodes;

typedef struct tg_node {
  tg_node_kind kind;
  tg_span name; /* in a dictionary */
  union {
    int64_t integer;
    double real;
    tg_span string;
    tg_nodes children;
    tg_tensor tensor;
    struct {
      const tg_type *type;
      tg_blob *blob;
    };
  };
} tg_node;

typedef TG_LIST(const tg_type *) tg_type_list;

typedef struct tg_raw_value {
  const tg_type *type;
  const tg_origin *origin; /* of an argument */
  tg_value *imported;
} tg_raw_value;

typedef TG_LIST(tg_raw_value *) tg_raw_values;

typedef struct tg_raw_block {
  tg_raw_values arguments;
  TG_LIST(struct tg_raw_op *) ops;
} tg_raw_block;

typedef struct tg_raw_op {
  const struct tg_form *form;
  int line, column;
  const tg_origin *origin;
  tg_raw_values operands, results;
  tg_type_list stated_types; /* of the operands, or a function's results; may be left empty */
  tg_nodes attrs;
  TG_LIST(tg_raw_block *) regions;
} tg_raw_op;

typedef struct tg_reader {
  tg_scope *scope;   /* for what the module keeps: types, constants and names */
  tg_scope *scratch; /* for the syntax */
  const char *file;
  int op_count;
  tg_map forms;
  TG_LIST(struct tg_form *) missing; /* the ops that Tegula lacks, in order of first use */
  bool has_unknown_op;
} tg_reader;

/* The type of a TTNN device. Such values are dropped. */
extern const tg_type tg_device_type;
/* Of a value that has whatever type it is given. */
extern const tg_type tg_unstated_type;

tg_raw_value *tg_add_raw_value(tg_reader *reader, tg_raw_values *list, const tg_type *type);
tg_raw_block *tg_add_raw_region(tg_reader *reader, tg_raw_op *op);
/* `element` is a scalar type, which may be quantized. */
const tg_type *tg_make_tensor_type(tg_reader *reader, const tg_type *element, tg_ints dims);
const tg_type *tg_make_tuple_type(tg_reader *reader, tg_type_list members);

static inline tg_node tg_integer_node(int64_t value) {
  return (tg_node){.kind = TG_NODE_INTEGER, .integer = value};
}
static inline tg_node tg_string_node(tg_span value) {
  return (tg_node){.kind = TG_NODE_STRING, .string = value};
}
void tg_add_node(tg_reader *reader, tg_nodes *nodes, const char *name, tg_node node);
/* NULL if absent. */
const tg_node *tg_find_node(tg_nodes nodes, const char *name);

/* For tg_origin: a name, and "file:line:column". Very long ones are cut. */
const char *tg_name_text(tg_reader *reader, tg_span name);
const char *tg_source_text(tg_reader *reader, tg_span file, int64_t line, int64_t column);

/* Calls `parse`. An error that names no place, such as a limit's, is given `place(context)`. */
void tg_parse_with_places(tg_reader *reader, void (*parse)(tg_scope *, void *),
                          tg_location (*place)(void *), void *context);
