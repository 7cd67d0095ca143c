/* Reading programs in tests. */
#pragma once

#include "read/read.h"

tg_module *read_text(tg_scope *scope, const char *text);
const char *printed(tg_scope *scope, const tg_module *module);
/* Fails the test unless reading raises `status`, with `cause` in its message. */
void assert_unreadable(const char *bytes, size_t length, tg_status status, const char *cause);
