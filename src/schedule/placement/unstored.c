/* Products that need never be stored, since only one kernel looks at them. */
#include "plan/finish.h"
#include "plan/matmul.h"
#include "schedule/convolution/blocks.h"
#include "schedule/placement/placement.h"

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
  remove_from(&step->reads, product);
  remove_from(&step->writes, product);
  step->overlaps.count = 0;
}

static bool is_depthwise(const tg_step *step) {
  return step->kind == TG_STEP_CONVOLUTION &&
         ((const tg_convolution *)step->detail)->method == TG_CONVOLVE_DEPTHWISE;
}

/* Whether the step multiplies one matrix of `dtype` by packed weights, and gives that type. */
static bool is_pointwise(const tg_step *step, tg_dtype dtype) {
  const tg_matmul *m = step->detail;
  return step->kind == TG_STEP_MATMUL &&
         (m->method == TG_MATMUL_PREPACKED || m->method == TG_MATMUL_STREAMED) && m->batches == 1 &&
         !m->is_swapped && m->left.dtype == dtype && m->out.dtype == dtype;
}

/* Whether the step's kernels alone make all that `image` views. */
static bool makes_image(const tg_step *step, const tg_view *image) {
  if (!step->product || (step->epilogue && !step->finish)) return false;
  const tg_view *result = step->finish ? &step->finish->result : step->product;
  return result->buffer == image->buffer && result->dtype == step->product->dtype &&
         image->dtype == result->dtype && tg_is_whole_buffer(step->product) &&
         tg_is_whole_buffer(image) && tg_is_dense(image) &&
         tg_view_count(step->product) == tg_view_count(image);
}

static int count_of(const tg_placement *p, const tg_buffers *buffers, const tg_buffer *buffer) {
  int count = 0;
  TG_EACH(each, *buffers) count += tg_storage_of(p, *each) == buffer;
  return count;
}

/* Whether what the producer writes matters to nothing but `image`, an operand of the next step. */
static bool is_private(const tg_placement *p, const tg_step *producer, const tg_step *step,
                       const tg_view *image) {
  const int first = p->lives[image->buffer->id].last - 1;
  TG_EACH(written, producer->writes) {
    const tg_interval life = p->lives[(*written)->id];
    if ((*written)->kind != TG_BUFFER_TEMPORARY || life.first != first || life.last > first + 1 ||
        count_of(p, &step->reads, *written) != (*written == image->buffer))
      return false;
  }
  return true;
}

/* `step` comes to do the producer's work too, and `image` is neither written nor read. */
static void take_over(const tg_placement *p, const tg_step *producer, tg_step *step,
                      const tg_view *image) {
  step->scratch_bytes = tg_block_with_products(step->detail);
  step->flops += producer->flops;
  step->bytes += producer->bytes - 2 * (double)image->buffer->bytes;
  TG_EACH(read, producer->reads) TG_PUSH(p->scope, step->reads, *read);
  TG_EACH(written, producer->writes) remove_from(&step->reads, *written);
}

static bool absorb_expansion(const tg_placement *p, const tg_step *producer, tg_step *step) {
  tg_convolution *c = step->detail;
  const tg_matmul *m = producer->detail;
  if (!is_depthwise(step) || !is_pointwise(producer, c->input.dtype) || m->columns != c->groups ||
      m->columns % m->kernel->lanes || !makes_image(producer, &c->input) ||
      tg_storage_of(p, c->weights.buffer) == c->input.buffer || !tg_can_expand(c, m) ||
      !is_private(p, producer, step, &c->input))
    return false;
  c->depthwise.expansion = m;
  c->depthwise.expansion_finish = producer->finish;
  c->nanoseconds += m->nanoseconds;
  take_over(p, producer, step, &c->input);
  return true;
}

/* The matmul step becomes the convolution's, and keeps its own result and epilogue. */
static bool absorb_window(const tg_placement *p, const tg_step *producer, tg_step *step) {
  tg_convolution *c = producer->detail;
  const tg_matmul *m = step->detail;
  if (!is_depthwise(producer) || c->depthwise.projection || !is_pointwise(step, c->out.dtype) ||
      m->depth != c->groups || !makes_image(producer, &m->left) ||
      (producer->finish && producer->finish->addend.buffer) || !tg_can_project(c, m) ||
      !is_private(p, producer, step, &m->left))
    return false;
  c->depthwise.projection = m;
  c->depthwise.window_finish = producer->finish;
  c->nanoseconds += m->nanoseconds;
  c->out = m->product;
  step->kind = TG_STEP_CONVOLUTION;
  step->detail = c;
  take_over(p, producer, step, &m->left);
  return true;
}

void tg_drop_unstored_products(tg_placement *p, tg_steps *steps) {
  int kept = 0;
  TG_EACH(step, *steps) {
    TG_EACH_NESTED(nested, *step) tg_drop_unstored_products(p, nested);
    skip_wide_product(p, *step);
    const tg_step *before = kept ? steps->items[kept - 1] : nullptr;
    if (before && (absorb_expansion(p, before, *step) || absorb_window(p, before, *step))) kept--;
    steps->items[kept++] = *step;
  }
  steps->count = kept;
}
