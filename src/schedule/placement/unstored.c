/* Products that need never be stored, since only one kernel looks at them. */

#include "plan/finish.h"
#include "plan/matmul.h"
#include "schedule/convolution/blocks.h"
#include "schedule/placement/placement.h"

static bool is_whole(const tg_view *view) {
  return !view->offset && tg_view_count(view) * tg_bytes_of(view->dtype) == view->buffer->bytes;
}

static void remove_from(tg_buffers *buffers, const tg_buffer *buffer) {
  int kept = 0;
  TG_EACH(each, *buffers)
    if (*each != buffer) buffers->items[kept++] = *each;
  buffers->count = kept;
}

/* A product of bf16 that its finish rounds to bf16 goes straight to the finish's result. */
static void skip_wide_product(const tg_placement *p, tg_step *step) {
  if (step->kind != TG_STEP_MATMUL || !step->finish) return;
  tg_matmul *m = step->detail;
  const tg_view *result = &step->finish->result;
  tg_buffer *product = m->product.buffer;
  const tg_interval life = p->lives[product->id];
  if (m->out.dtype == result->dtype || m->left.dtype != result->dtype || !tg_uses_panels(m) ||
      m->is_swapped || product->kind != TG_BUFFER_TEMPORARY || life.first != life.last)
    return;
  m->out.buffer = m->product.buffer = result->buffer;
  m->out.dtype = m->product.dtype = result->dtype;
  m->narrows = true;
  remove_from(&step->reads, product), remove_from(&step->writes, product);
  step->overlaps.count = 0;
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

/* The widest image of an inverted residual block then stays in the cache of the core that made it.
 */
static void absorb(tg_placement *p, const tg_step *producer, tg_step *step) {
  tg_convolution *c = step->detail;
  c->depthwise.expansion_finish = producer->finish;
  step->scratch_bytes = tg_block_expansion(c, producer->detail);
  step->flops += producer->flops;
  TG_EACH(read, producer->reads) TG_PUSH(p->scope, step->reads, *read);
  TG_EACH(written, producer->writes) remove_from(&step->reads, *written);
}

void tg_drop_unstored_products(tg_placement *p, tg_steps *steps) {
  int kept = 0;
  TG_EACH(step, *steps) {
    TG_EACH_NESTED(nested, *step) tg_drop_unstored_products(p, nested);
    skip_wide_product(p, *step);
    if (kept && can_absorb(p, steps->items[kept - 1], *step))
      absorb(p, steps->items[--kept], *step);
    steps->items[kept++] = *step;
  }
  steps->count = kept;
}
