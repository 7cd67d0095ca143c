/* MLIR text to syntax. */
#pragma once

#include "read/read.h"
#include "read/syntax.h"

/* The ops at the top of the file. */
tg_raw_block *tg_parse_text(tg_reader *reader, tg_source source);
