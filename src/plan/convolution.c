#include "plan/convolution.h"

#include "plan/matmul.h"

bool tg_has_dense_filters(const tg_convolution *c) {
  tg_view filter = c->weights;
  filter.dims[TG_FILTER] = 1;
  return tg_is_dense(&filter);
}

static void print_window(tg_text *text, const tg_convolution *c) {
  tg_print(text, ", window %lldx%lld, stride %lldx%lld", (long long)c->y.taps, (long long)c->x.taps,
           (long long)c->y.stride, (long long)c->x.stride);
}

void tg_print_convolution(tg_text *text, const tg_step *step) {
  static const char *const methods[] = {"direct",  "winograd", "depthwise",
                                        "stencil", "planar",   "planar stencil"};
  const tg_convolution *c = step->detail;
  tg_print_view(text, &c->out);
  tg_print(text, " = ");
  tg_print_view(text, &c->input);
  tg_print(text, " * ");
  tg_print_view(text, c->packed.buffer ? &c->packed : &c->weights);
  print_window(text, c);
  tg_print(text, ", %s", methods[c->method]);
  if (c->method == TG_CONVOLVE_WINOGRAD)
    tg_print(text, " %dx%d", c->winograd.tile, c->winograd.tile);
  if (c->depthwise.projection) tg_print(text, ", projected");
  if (!c->depthwise.expansion) return;
  tg_print(text, ", expanded from ");
  tg_print_view(text, &c->depthwise.expansion->left);
}

void tg_print_pooling(tg_text *text, const tg_step *step) {
  const tg_convolution *c = step->detail;
  tg_print_view(text, &c->out);
  tg_print(text, " = %s of ", c->stencil.kind == TG_STENCIL_MAX ? "max" : "average");
  tg_print_view(text, &c->input);
  print_window(text, c);
}

void tg_print_filter(tg_text *text, const tg_step *step) {
  const tg_convolution *c = step->detail;
  tg_print_view(text, &c->packed);
  tg_print(text, " = ");
  tg_print_view(text, &c->weights);
}
