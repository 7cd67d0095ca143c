#include "plan/matmul.h"

void tg_print_matmul(tg_text *text, const tg_step *step) {
  static const char *const methods[] = {"dots",    "bundles",   "sweep",   "in place",
                                        "packing", "prepacked", "streamed"};
  const tg_matmul *m = step->detail;
  tg_print_view(text, &m->left);
  tg_print(text, ", ");
  tg_print_view(text, &m->right);
  tg_print(text, " -> ");
  tg_print_view(text, &m->out);
  tg_print(text, ", %s, blocks of %lld x %lld x %lld", methods[m->method], (long long)m->block_rows,
           (long long)m->block_columns, (long long)m->block_depth);
}

void tg_print_pack(tg_text *text, const tg_step *step) {
  const tg_pack *pack = step->detail;
  tg_print_view(text, &pack->from);
  tg_print(text, " -> ");
  tg_print_view(text, &pack->to);
}
