/* The specialisations of a dynamic executable, by the shapes of their inputs. Thread-safe. */
#pragma once

#include "api/executable.h"

typedef struct tg_shape_cache tg_shape_cache;

/* It lasts as long as `scope`, and keeps the most recently used. */
tg_shape_cache *tg_new_shape_cache(tg_scope *scope, const tg_binding *binding);
