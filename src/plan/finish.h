/* An epilogue in the form that kernels can apply themselves: see kernels/finish.h. */
#pragma once

#include "kernels/finish.h"
#include "plan/step.h"

/* A view with no buffer is absent. */
typedef struct tg_affine_plan {
  tg_view scale, shift;
} tg_affine_plan;

typedef struct tg_finish_plan {
  tg_finish constants; /* all but the pointers */
  tg_affine_plan own, other;
  tg_view addend, result;
} tg_finish_plan;
