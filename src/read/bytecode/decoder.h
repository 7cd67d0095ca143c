/* The bytecode reader's state, and what its files share. */
#pragma once

#include "read/syntax.h"

/* An attribute or a type, decoded when it is first used. Most of them never are. */
typedef struct tg_table_entry {
  tg_span bytes, dialect;
  bool is_binary;
  const tg_type *type;
  const tg_node *node;
  const tg_origin *origin;
} tg_table_entry;

typedef struct tg_op_name {
  tg_span name;           /* as in text */
  const char *properties; /* their names in order, each followed by a space; "-" is skipped */
} tg_op_name;

typedef struct tg_decoder {
  tg_reader *reader;
  TG_LIST(tg_span) strings, dialects, properties;
  TG_LIST(tg_op_name) op_names;
  TG_LIST(tg_table_entry) attributes, types;
  tg_raw_values values; /* a stack: each open region's, NULL until defined */
  int depth;
} tg_decoder;

/* primitives.c. Each takes what it reads from the front of `in`. */

[[noreturn]] void tg_corrupt(tg_decoder *d, const char *what);
tg_span tg_take_bytes(tg_decoder *d, tg_span *in, uint64_t count);
uint8_t tg_take_byte(tg_decoder *d, tg_span *in);
uint64_t tg_take_varint(tg_decoder *d, tg_span *in);
int64_t tg_take_signed(tg_decoder *d, tg_span *in);
/* A varint whose lowest bit is a flag. */
uint64_t tg_take_flagged(tg_decoder *d, tg_span *in, bool *flag);
/* Of items that follow, and take at least a byte each. */
int tg_take_count(tg_decoder *d, tg_span *in);
int tg_checked_index(tg_decoder *d, uint64_t index, int count);
/* The item of a list whose index comes next. */
#define TG_TAKE_ITEM(d, in, list) \
  ((list).items[tg_checked_index(d, tg_take_varint(d, in), (list).count)])
tg_span tg_take_section(tg_decoder *d, tg_span *in, int *id);
/* Pair with `d->depth--`. */
void tg_enter_nested(tg_decoder *d);

/* entries.c */

const tg_type *tg_decode_type(tg_decoder *d, tg_table_entry *entry);
const tg_type *tg_take_type(tg_decoder *d, tg_span *in);
tg_node tg_take_attribute(tg_decoder *d, tg_span *in);
const tg_origin *tg_take_origin(tg_decoder *d, tg_span *in);

/* vhlo_ops.c */

tg_op_name tg_name_op(tg_decoder *d, tg_span dialect, tg_span name);

/* ops.c */

/* `first_value` is where the nearest isolated region's values start, and `next_value` where this
 * block's do. */
void tg_take_block(tg_decoder *d, tg_span *in, tg_raw_block *block, int first_value,
                   int next_value);
