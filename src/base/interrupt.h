/* Stopping long work from outside, as Ctrl-C does. */
#pragma once

#include "base/scope.h"

/* Returns true to stop the work of the thread that calls it. That is the thread that started the
 * work, and it asks some twenty times a second at most, so the hook may take a lock. */
typedef bool tg_interrupt_hook(void);

/* For the whole process. NULL removes it. */
void tg_install_interrupt_hook(tg_interrupt_hook *hook);

/* Raises TG_INTERRUPTED if the hook says so. It costs a few nanoseconds. */
void tg_poll_interrupt(tg_scope *scope);
