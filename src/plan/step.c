#include "plan/step.h"

#include "plan/branch.h"
#include "plan/loop.h"

const char *tg_step_kind_name(tg_step_kind kind) {
#define NAME(id, name) #name,
  static const char *const names[] = {TG_STEP_KINDS(NAME)};
#undef NAME
  return names[kind];
}

tg_steps *tg_nested_steps(const tg_step *step, int index) {
  if (step->kind == TG_STEP_LOOP) {
    tg_loop *loop = step->detail;
    return index == 0 ? &loop->condition : index == 1 ? &loop->body : nullptr;
  }
  if (step->kind != TG_STEP_BRANCH) return nullptr;
  tg_branch *branch = step->detail;
  return index < branch->cases.count ? &branch->cases.items[index] : nullptr;
}

void tg_print_view(tg_text *text, const tg_view *view) {
  tg_print(text, "b%d", view->buffer->id);
  if (view->offset) tg_print(text, "%+lld", (long long)view->offset);
  tg_print(text, " %s%s", tg_dtypes[view->dtype].name,
           tg_ints_text(text->scope, tg_view_dims(view)));
  if (!tg_is_dense(view))
    tg_print(text, ":%s", tg_ints_text(text->scope, (tg_ints){view->strides, view->rank}));
}
