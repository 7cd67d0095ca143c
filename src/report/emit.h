/* Printing a program for a card. */
#pragma once

#include "target/target.h"

/* As tt-mlir's TTNN dialect, with layouts, under a comment on the memory that it needs. */
void tg_emit_ttnn(tg_text *text, const tg_card_program *program);

/* As a Python module that calls the ttnn package. */
void tg_emit_python(tg_text *text, const tg_card_program *program);

/* A comment's lines, each opened by `mark`: peak memory, the worst padding, and the host ops. */
void tg_describe_card_program(tg_text *text, const tg_card_program *program, const char *mark);

/* `name` with all but plain characters replaced, so that it cannot end a comment. */
const char *tg_plain_name(tg_scope *scope, const char *name);
