/* The batch norm ops, one feature at a time. */
#include "reference/call.h"
#include "reference/view.h"

#include <math.h>

static double get(const tg_tensor *tensor, int64_t index) { return tg_element(tensor, index).real; }

static void set(const tg_tensor *tensor, int64_t index, double x) {
  tg_set_element(tensor, index, (tg_scalar){.real = x});
}

/* Each line holds one element of every feature. */
static tg_lines feature_lines(const tg_call *call) {
  return tg_lines_of(tg_dims(call->in->type), tg_get_int(call->op, TG_KEY_FEATURE_INDEX));
}

static double deviation(const tg_call *call, double variance) {
  return sqrt(variance + tg_get_real(call->op, TG_KEY_EPSILON));
}

static void normalise(const tg_call *call, int64_t feature, double mean, double variance) {
  tg_lines lines = feature_lines(call);
  double scale = get(&call->in[1], feature), offset = get(&call->in[2], feature);
  double divisor = deviation(call, variance);
  for (int64_t line = 0; line < lines.count; line++) {
    int64_t at = tg_line_element(lines, line, feature);
    set(call->out, at, (get(call->in, at) - mean) / divisor * scale + offset);
  }
}

void tg_eval_batch_norm_inference(const tg_call *call) {
  for (int64_t f = 0; f < call->in[1].type->dims[0]; f++)
    normalise(call, f, get(&call->in[3], f), get(&call->in[4], f));
}

void tg_eval_batch_norm_training(const tg_call *call) {
  tg_lines lines = feature_lines(call);
  for (int64_t f = 0; f < lines.length; f++) {
    double mean = 0, variance = 0;
    for (int64_t line = 0; line < lines.count; line++)
      mean += get(call->in, tg_line_element(lines, line, f));
    mean /= (double)lines.count;
    for (int64_t line = 0; line < lines.count; line++) {
      double centred = get(call->in, tg_line_element(lines, line, f)) - mean;
      variance += centred * centred;
    }
    variance /= (double)lines.count;
    normalise(call, f, mean, variance);
    set(&call->out[1], f, mean);
    set(&call->out[2], f, variance);
  }
}

void tg_eval_batch_norm_grad(const tg_call *call) {
  const tg_tensor *x = &call->in[0], *gradient = &call->in[4];
  tg_lines lines = feature_lines(call);
  for (int64_t f = 0; f < lines.length; f++) {
    double mean = get(&call->in[2], f), divisor = deviation(call, get(&call->in[3], f));
    double scale_gradient = 0, offset_gradient = 0;
    for (int64_t line = 0; line < lines.count; line++) {
      int64_t at = tg_line_element(lines, line, f);
      offset_gradient += get(gradient, at);
      scale_gradient += get(gradient, at) * (get(x, at) - mean) / divisor;
    }
    for (int64_t line = 0; line < lines.count; line++) {
      int64_t at = tg_line_element(lines, line, f);
      double shared = offset_gradient + scale_gradient * (get(x, at) - mean) / divisor;
      set(call->out, at,
          get(&call->in[1], f) / divisor * (get(gradient, at) - shared / (double)lines.count));
    }
    set(&call->out[1], f, scale_gradient);
    set(&call->out[2], f, offset_gradient);
  }
}
