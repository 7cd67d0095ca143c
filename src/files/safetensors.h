/* The safetensors format: the length of a JSON header, the header, and then the arrays' data. */
#pragma once

#include "base/list.h"
#include "files/file.h"

typedef TG_LIST(tg_weight) tg_weight_list;

/* The arrays point into `file`, and are not always aligned. */
tg_weight_list tg_parse_safetensors(tg_scope *scope, const char *path, tg_bytes file);

/* The arrays must be row-major. */
void tg_write_safetensors(tg_scope *scope, const char *path, const tg_weight *weights, int count);
