/* The text parser's state, and what its files share. There are no tokens: MLIR's grammar depends
 * too much on context (2x3xf32, 0x3xf32), so each rule takes what it needs from the cursor. */
#pragma once

#include "read/syntax.h"

typedef struct tg_parser {
  tg_reader *reader;
  tg_raw_block *top;
  const char *start, *at, *end;
  const char *counted, *line_start; /* `line` is the line of `counted` */
  int first_line, line, depth;
  tg_map values, types, attributes, origins, blobs;
  struct tg_name_scope *names;
} tg_parser;

/* lexer.c */

void tg_skip_comments(tg_parser *p);

/* The next character after spaces and comments, or 0 at the end. */
TG_INLINE char tg_peek(tg_parser *p) {
  while (p->at < p->end && (uint8_t)(*p->at - 1) < ' ') p->at++;
  if (p->at < p->end && *p->at == '/') tg_skip_comments(p);
  return p->at < p->end ? *p->at : 0;
}
TG_INLINE bool tg_accept(tg_parser *p, char c) { return tg_peek(p) == c && p->at++; }
TG_INLINE bool tg_is_digit(char c) { return (unsigned)(c - '0') < 10; }
TG_INLINE bool tg_is_letter(char c) { return (unsigned)((c | 32) - 'a') < 26 || c == '_'; }

tg_location tg_place(tg_parser *p);
/* Moves back to `place` for a message, if that is in the text. */
void tg_point_at(tg_parser *p, const char *place);
[[noreturn]] void tg_fail(tg_parser *p, const char *format, ...) TG_PRINTF(2, 3);
[[noreturn]] void tg_fail_expecting(tg_parser *p, const char *wanted);
void tg_expect(tg_parser *p, char c);
bool tg_accept_text(tg_parser *p, const char *text);
void tg_expect_text(tg_parser *p, const char *text);
/* Empty if no identifier comes next. */
tg_span tg_peek_word(tg_parser *p);
tg_span tg_parse_word(tg_parser *p);
bool tg_accept_word(tg_parser *p, const char *word);
/* A name after `sigil`, such as %0 or @"a b". */
tg_span tg_parse_name(tg_parser *p, char sigil);
tg_span tg_parse_string(tg_parser *p);
/* Skips a bracket and all up to its partner. */
void tg_skip_group(tg_parser *p);
/* Skips to the end of the line on which all brackets are closed. */
void tg_skip_statement(tg_parser *p);
/* For `while (tg_next_item(p, ']', count))`: takes the comma, or the closing bracket. */
bool tg_next_item(tg_parser *p, char closer, int count);
/* Pair with `p->depth--`. */
void tg_descend(tg_parser *p);

/* numbers.c */

typedef struct tg_number {
  bool is_negative, is_real, is_hex;
  uint64_t magnitude; /* unless is_real */
  double real;
} tg_number;

tg_number tg_parse_number(tg_parser *p);
int64_t tg_parse_integer(tg_parser *p);
/* The bits of `number` as an element. A hexadecimal number is a float's bits. */
uint64_t tg_number_bits(tg_parser *p, tg_number number, tg_dtype dtype);
/* What follows the words `dense` and `dense_resource`, with the type. */
tg_node tg_parse_dense(tg_parser *p);
tg_node tg_parse_dense_resource(tg_parser *p);
/* The "{-# ... #-}" section. */
void tg_parse_resources(tg_parser *p);

/* types.c */

/* Digits, or "?". */
int64_t tg_parse_size(tg_parser *p);
const tg_type *tg_parse_type(tg_parser *p);
/* "a, b", or "(a, b)" */
tg_type_list tg_parse_types(tg_parser *p);

/* attributes.c */

/* With `typed`, a number may be followed by ": type". */
tg_node tg_parse_attribute(tg_parser *p, bool typed);
/* Appends the entries of "{...}". */
void tg_parse_dictionary(tg_parser *p, tg_nodes *entries);
/* "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]" */
tg_node tg_parse_convolution_layout(tg_parser *p);
/* "loc(...)" if it comes next, or NULL. */
const tg_origin *tg_parse_origin(tg_parser *p);
/* "#name = ..." */
void tg_parse_attribute_alias(tg_parser *p);

/* ops.c */

/* The names of a block's arguments, when they come before the block. */
typedef TG_LIST(tg_span) tg_names;

void tg_parse_operand(tg_parser *p, tg_raw_op *op);
/* "%name: type {attributes} loc(...)". `attrs` may be NULL. */
void tg_parse_argument(tg_parser *p, tg_raw_block *block, tg_names *names, tg_nodes *attrs);
void tg_parse_block(tg_parser *p, tg_raw_block *block, tg_names names);
/* What follows a generic op's name. */
void tg_parse_generic_op(tg_parser *p, tg_raw_op *op);
/* "(operands) -> results" */
void tg_parse_signature(tg_parser *p, tg_raw_op *op);

/* pretty.c */

/* What follows a pretty op's name. The text names `result_count` results. */
void tg_parse_pretty_op(tg_parser *p, tg_raw_op *op, int result_count);
