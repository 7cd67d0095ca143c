/* Printing a module as MLIR text that reads back. Ops are in the generic form, and a module with
 * TTNN ops follows tt-mlir's spelling. Attributes that have their default value are left out. */
#pragma once

#include "ir/graph.h"

void tg_print_module(tg_text *text, const tg_module *module);

/* The encoding of a tensor's type, such as "#ttnn_layout3", or NULL for none. */
typedef const char *tg_encoding_of(void *context, const tg_value *value);

/* The caller prints whatever aliases the encodings use, before the module. */
void tg_print_encoded_module(tg_text *text, const tg_module *module, tg_encoding_of *encoding_of,
                             void *context);
