/* Printing a module as MLIR text that reads back. */
#pragma once

#include "ir/graph.h"

void tg_print_module(tg_text *text, const tg_module *module);
