/* A sort step orders rows by their keys, and writes the front of each. */
#pragma once

#include "kernels/keys.h"
#include "plan/step.h"

/* In all these views, the sorted dimension is last. It is contiguous in those that are read. */
typedef struct tg_sort_input {
  tg_view view;
  tg_key_format format;
} tg_sort_input;

typedef struct tg_sort_output {
  tg_view to, from; /* `from` has no buffer where the result is each element's old position */
} tg_sort_output;

typedef struct tg_sort {
  TG_LIST(tg_sort_input) keys;
  TG_LIST(tg_sort_output) outputs;
  int64_t rows, length, wanted;
  /* Rows too long to give every worker scratch take turns at a few areas, the rows of this. */
  tg_view areas;
} tg_sort;
