/* Programs and shorthands for tests of the public API. */
#pragma once

#include "support/test.h"

#include <tegula/tegula.h>

#define DEMO_FOLDER "examples/demo/"

#define assert_ok(call)                                   \
  do {                                                    \
    if ((call) != TG_OK) fail_msg("%s", tg_last_error()); \
  } while (0)

void assert_refused(tg_status status, tg_status expected, const char *part_of_message);

/* `options` may be NULL. */
tg_executable *compile_text(const char *text, const tg_options *options);

static inline tg_array vector_of(float *data, int64_t count) {
  return (tg_array){.data = data, .shape = {TG_F32, 1, {count}}};
}

/* (x: 4xf32, donated; params['w']: 4xf32) -> x * w + reversed x */
extern const char donating_program[];
/* (?xf32) -> the sum of its squares */
extern const char dynamic_program[];
/* (i32) -> the same, but only if it is 0: otherwise it never ends */
extern const char endless_program[];
/* (256x256xf32) -> softmax(x @ x), which is large enough for threads */
extern const char threaded_program[];
