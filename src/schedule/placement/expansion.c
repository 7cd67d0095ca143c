/* A pointwise convolution that only a depthwise one reads is computed inside that one's step, so
 * the largest images of an inverted residual block never leave the cache of the core that made
 * them. */
#include "plan/finish.h"
#include "plan/matmul.h"
#include "schedule/convolution/blocks.h"
#include "schedule/placement/placement.h"

static bool is_whole(const tg_view *view) {
  return !view->offset && tg_view_count(view) * tg_bytes_of(view->dtype) == view->buffer->bytes;
}

/* Whether kernels alone make `image`, as a matrix of pixels, from frozen weights. */
static bool makes_image(const tg_step *step, const tg_view *image) {
  if (step->kind != TG_STEP_MATMUL || (step->epilogue && !step->finish)) return false;
  const tg_matmul *m = step->detail;
  const tg_view *result = step->finish ? &step->finish->result : &m->product;
  return (m->method == TG_MATMUL_PREPACKED || m->method == TG_MATMUL_STREAMED) && m->batches == 1 &&
         !m->is_swapped && m->left.dtype == image->dtype && m->out.dtype == image->dtype &&
         m->columns == image->dims[TG_CHANNEL] && m->columns % m->kernel->lanes == 0 &&
         result->buffer == image->buffer && is_whole(&m->product) && is_whole(image);
}

static int count_of(const tg_placement *p, const tg_buffers *buffers, const tg_buffer *buffer) {
  int count = 0;
  TG_EACH(each, *buffers) count += tg_storage_of(p, *each) == buffer;
  return count;
}

/* Whether what the producer writes matters to nothing but the window of the step after it. */
static bool is_private(const tg_placement *p, const tg_step *producer, const tg_step *step) {
  const tg_buffer *image = ((const tg_convolution *)step->detail)->input.buffer;
  const int first = p->lives[image->id].last - 1;
  TG_EACH(written, producer->writes) {
    const tg_interval life = p->lives[(*written)->id];
    if ((*written)->kind != TG_BUFFER_TEMPORARY || life.first != first || life.last > first + 1 ||
        count_of(p, &step->reads, *written) != (*written == image))
      return false;
  }
  return true;
}

static bool can_absorb(const tg_placement *p, const tg_step *producer, const tg_step *step) {
  const tg_convolution *c = step->detail;
  return step->kind == TG_STEP_CONVOLUTION && c->method == TG_CONVOLVE_DEPTHWISE &&
         makes_image(producer, &c->input) &&
         tg_storage_of(p, c->weights.buffer) != c->input.buffer &&
         tg_can_expand(c, producer->detail) && is_private(p, producer, step);
}

static void absorb(tg_placement *p, const tg_step *producer, tg_step *step) {
  tg_convolution *c = step->detail;
  c->depthwise.expansion_finish = producer->finish;
  step->scratch_bytes = tg_block_expansion(c, producer->detail);
  step->flops += producer->flops;
  tg_buffers reads = {0};
  for (int i = 0; i < 2; i++)
    TG_EACH(read, (i ? step : producer)->reads)
      if (!count_of(p, &producer->writes, *read)) TG_PUSH(p->scope, reads, *read);
  step->reads = reads;
}

bool tg_absorb_expansions(tg_placement *p, tg_steps *steps) {
  bool has_changed = false;
  int kept = 0;
  TG_EACH(step, *steps) {
    TG_EACH_NESTED(nested, *step) has_changed |= tg_absorb_expansions(p, nested);
    if (kept && can_absorb(p, steps->items[kept - 1], *step)) {
      absorb(p, steps->items[--kept], *step);
      has_changed = true;
    }
    steps->items[kept++] = *step;
  }
  steps->count = kept;
  return has_changed;
}
