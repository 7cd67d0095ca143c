/* The printer's literals: strings, types and attributes. */
#pragma once

#include "ir/graph.h"

void tg_print_quoted(tg_text *text, const char *string, size_t length);
void tg_print_symbol(tg_text *text, const char *name);

/* tt-mlir spells i32 as si32, which `marks_sign` asks for. `encoding` may be NULL. */
void tg_print_type(tg_text *text, const tg_type *type, bool marks_sign, const char *encoding);

/* "a = 1, b = 2", which may be nothing. */
void tg_print_attrs(tg_text *text, const tg_op *op, bool marks_sign);
