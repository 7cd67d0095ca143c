/* Callers' arrays, as the library's tensors. */
#pragma once

#include "api/guard.h"
#include "ir/type.h"

tg_shape tg_shape_of(const tg_type *type);

/* Raises unless the shape is static and within the limits. */
const tg_type *tg_type_of(tg_scope *scope, const tg_shape *shape);

/* The array's own data if that is row-major and aligned, or else such a copy in `scope`. */
void *tg_dense_data(tg_scope *scope, const tg_array *array);

/* The same for one of a call's inputs, which may have no data only if it is empty. */
void *tg_input_data(tg_scope *scope, const tg_array *inputs, int index);

/* Copies the elements, in row-major order. */
void tg_copy_array(void *to, const tg_array *array);

/* Whether tg_dense_data would give the array's own. */
bool tg_is_dense_array(const tg_array *array);
