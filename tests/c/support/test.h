/* cmocka, with a scope for each test. */
#pragma once

#include "base/scope.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Defines a test whose body has `scope`. Anything raised into it fails the test. */
#define TEST(name)                                                     \
  static void name##_body(tg_scope *scope, void *unused);              \
  static void name(void **state) { run_in_scope(name##_body, state); } \
  static void name##_body([[maybe_unused]] tg_scope *scope, void *)

void run_in_scope(void (*body)(tg_scope *, void *), void *context);
