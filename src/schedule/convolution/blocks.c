#include "schedule/convolution/blocks.h"

#include "schedule/parts.h"

#include <math.h>

enum {
  /* What a block of weights may take of the second-level cache, beside the next one. */
  PANEL_BYTES = 256 << 10,
  MOST_SEGMENTS = 64,
  CYCLES_PER_NANOSECOND = 4,
};

/* A block's rows. When tasks are few, an even number of equal ones keeps all threads busy. */
static int64_t share_rows(int64_t rows, int64_t most, int64_t panels,
                          const tg_gemm_kernel *kernel) {
  const int64_t blocks = tg_ceil_div(rows, most);
  if (blocks * panels >= 32) return tg_min(rows, tg_even_part(rows, most, kernel->tile_rows));
  return tg_ceil_div(rows, blocks + (blocks * panels % 2 && rows >= 2 * kernel->tile_rows));
}

/* Takes `bytes` more of the scratch, and returns their offset. */
static int64_t reserve(int64_t *used, int64_t bytes) {
  const int64_t offset = *used;
  *used += tg_round_up(bytes, TG_ALIGNMENT);
  return offset;
}

static int64_t tap_count(const tg_convolution *c) { return c->y.taps * c->x.taps; }
static int64_t element_bytes(const tg_convolution *c) { return tg_bytes_of(c->out.dtype); }
static bool is_past_caches(const tg_convolution *c) {
  return (tg_view_count(&c->input) + tg_view_count(&c->out)) * element_bytes(c) > 14 << 20;
}
static double vectors_of(const tg_gemm_kernel *kernel, int64_t count) {
  return (double)tg_ceil_div(count, kernel->lanes);
}

/* Reading weights from memory overlaps with most of the arithmetic. */
static double with_weights(double cycles, double weight_bytes) {
  const double reading = weight_bytes / 10;
  return fmax(cycles, reading) + 0.3 * fmin(cycles, reading);
}

static double direct_cycles(const tg_convolution *c, bool is_frozen) {
  const tg_gemm_kernel *kernel = tg_gemm_kernel_for(c->out.dtype);
  const double steps = (double)c->groups * (double)tap_count(c) * (double)c->inputs / kernel->group;
  const double vectors = steps * vectors_of(kernel, c->outputs);
  /* A panel of one vector waits on loads. */
  const double each = c->outputs > kernel->lanes ? 0.53 : 0.45 + 0.35 * kernel->group;
  const double cycles = vectors * ((double)tg_output_pixels(c) * each + (is_frozen ? 0 : 4));
  return with_weights(cycles, vectors * kernel->lanes * kernel->lane_bytes);
}

static int64_t tile_count(const tg_convolution *c, int tile) {
  return c->out.dims[TG_IMAGE] * tg_ceil_div(c->y.outputs, tile) * tg_ceil_div(c->x.outputs, tile);
}

static double winograd_cycles(const tg_convolution *c, int tile, bool is_frozen) {
  const tg_gemm_kernel *kernel = tg_gemm_kernel_for(TG_F32);
  const double positions = (tile + 2) * (tile + 2), tiles = (double)tile_count(c, tile);
  const double outputs = vectors_of(kernel, c->outputs), vectors = (double)c->inputs * outputs;
  const double cycles =
      tiles * positions * (vectors * 0.56 + 3 * (vectors_of(kernel, c->inputs) + outputs));
  if (is_frozen) return with_weights(cycles, vectors * positions * kernel->lanes * sizeof(float));
  return cycles + vectors * (positions * 2.5 + 60);
}

int tg_winograd_tile(const tg_convolution *c, bool is_frozen) {
  const bool is_plain =
      c->y.stride == 1 && c->x.stride == 1 && c->y.dilation == 1 && c->x.dilation == 1;
  if (!is_plain || c->y.taps != 3 || c->x.taps != 3 || c->groups > 1 || c->out.dtype == TG_F64 ||
      c->inputs < 16 || c->outputs < 8)
    return 0;
  const int tile = winograd_cycles(c, 2, is_frozen) < winograd_cycles(c, 4, is_frozen) ? 2 : 4;
  return 1.1 * winograd_cycles(c, tile, is_frozen) < direct_cycles(c, is_frozen) ? tile : 0;
}

bool tg_has_few_filters(const tg_convolution *c) {
  const double vectors =
      (double)tap_count(c) * vectors_of(tg_gemm_kernel_for(c->out.dtype), c->inputs);
  const double cycles =
      (double)tg_view_count(&c->out) * (vectors * (element_bytes(c) < 4 ? 1.5 : 0.9) + 12);
  return cycles < direct_cycles(c, true) && c->outputs < 8;
}

bool tg_merges_taps(const tg_convolution *c) {
  return c->groups == 1 && c->x.taps > 1 && c->x.dilation == 1 && c->inputs < 16 && c->x.taps <= 64;
}

static int64_t staging_bytes(const tg_convolution *c) {
  const int64_t elements = TG_STAGED_INPUTS * tap_count(c) * c->direct.kernel->panel_columns;
  return tg_stages_filters(c) ? elements * element_bytes(c) : 0;
}

static int64_t lay_out_direct(tg_convolution *c, bool is_packed) {
  tg_direct_blocks *d = &c->direct;
  const tg_gemm_kernel *kernel = d->kernel = tg_gemm_kernel_for(c->out.dtype);
  /* With few pixels, time goes to reading weights, and small blocks are fetched just in time. */
  const int64_t pixels = tg_output_pixels(c), bytes = element_bytes(c);
  const int64_t block_bytes =
      is_packed && pixels <= 24 ? (pixels <= 12 ? 16 : 32) << 10 : PANEL_BYTES;
  const int64_t most = block_bytes / (kernel->panel_columns * bytes);
  d->taps_per_segment = tg_merges_taps(c) ? c->x.taps : 1;
  d->segments = tap_count(c) / d->taps_per_segment;
  d->depth = c->inputs * d->taps_per_segment;
  d->block_depth = d->depth;
  d->block_segments = tg_even_part(d->segments, tg_min(MOST_SEGMENTS, most / d->depth), 1);
  /* Staging transposes all the taps of an input at once. */
  if (!is_packed && tg_stages_filters(c)) d->block_segments = d->segments;
  if (d->taps_per_segment == 1 && (d->block_segments == 1 || !is_packed))
    d->block_depth = tg_min(d->depth, tg_even_part(d->depth, most / d->block_segments, 16));
  d->is_panel_major = tap_count(c) * c->outputs > pixels * c->y.stride * c->x.stride;
  d->block_pixels =
      share_rows(tg_output_pixels(c), is_packed ? (d->is_panel_major ? 204 : 96) : 768,
                 c->groups * tg_ceil_div(c->outputs, kernel->panel_columns), kernel);

  int64_t used = 0;
  const int64_t segments = d->block_pixels * d->block_segments;
  d->pointers = reserve(&used, segments * (int64_t)sizeof(char *));
  d->zeros = reserve(&used, c->groups * d->depth * bytes);
  d->edges = reserve(&used, d->taps_per_segment > 1 ? segments * d->depth * bytes : 0);
  d->sums = reserve(&used, d->block_pixels * kernel->panel_columns * kernel->sum_bytes);
  d->panel = reserve(&used, is_packed ? 0
                                      : d->block_segments * tg_panel_bytes(kernel, d->block_depth,
                                                                           kernel->panel_columns));
  d->staging = reserve(&used, staging_bytes(c));
  return used;
}

int64_t tg_block_directly(tg_convolution *c, bool is_frozen, int64_t *packed_bytes) {
  const bool is_packed = is_frozen || tg_output_pixels(c) > 768;
  const int64_t scratch = lay_out_direct(c, is_packed);
  const tg_direct_blocks *d = &c->direct;
  *packed_bytes =
      is_packed ? c->groups * d->segments * tg_panel_bytes(d->kernel, d->depth, c->outputs) : 0;
  c->method = TG_CONVOLVE_DIRECT;
  c->nanoseconds = direct_cycles(c, is_frozen) / CYCLES_PER_NANOSECOND;
  return scratch;
}

/* An odd number of cache lines. */
static int64_t position_stride(int64_t floats) { return tg_round_up(floats, 16) | 16; }

int64_t tg_block_winograd(tg_convolution *c, int tile, bool is_frozen, int64_t *packed_bytes) {
  tg_winograd_blocks *w = &c->winograd;
  const tg_gemm_kernel *kernel = w->kernel = tg_gemm_kernel_for(TG_F32);
  const int64_t tiles = tile_count(c, tile), size = sizeof(float);
  w->transforms = TG_KERNELS(tg_winograd_kernels)->choose(tile, c->out.dtype);
  w->tile = tile;
  w->positions = (tile + 2) * (tile + 2);
  w->tiles_down = tg_ceil_div(c->y.outputs, tile);
  w->tiles_across = tg_ceil_div(c->x.outputs, tile);

  /* Live weights that would be read only once or twice are transformed as they are needed. */
  const int64_t filter_bytes = w->positions * c->inputs * c->outputs * size;
  const bool is_packed = is_frozen || tiles > 300 || (tiles > 100 && filter_bytes < 4 << 20);
  const int64_t widest = is_packed                          ? kernel->panel_columns
                         : tiles <= 16 || c->outputs <= 128 ? 32
                                                            : 48;
  w->block_outputs = tg_even_part(c->outputs, tg_min(widest, kernel->panel_columns), kernel->lanes);
  w->block_inputs = tg_even_part(c->inputs, is_packed ? 128 : 48, 16);
  const int64_t most_tiles = !is_packed ? 66 : filter_bytes > 3 << 20 ? 48 : 30;
  w->block_tiles = share_rows(tiles, most_tiles, tg_ceil_div(c->outputs, w->block_outputs), kernel);
  w->fetches_images = is_past_caches(c);
  w->input_stride = position_stride(w->block_tiles * w->block_inputs);
  w->filter_stride = position_stride(w->block_inputs * w->block_outputs);
  w->product_stride = position_stride(w->block_tiles * w->block_outputs);

  const int64_t blocks = tg_ceil_div(c->inputs, w->block_inputs),
                block_bytes = w->positions * w->filter_stride * size;
  int64_t used = lay_out_direct(c, false);
  w->staging = c->direct.staging;
  w->inputs = reserve(&used, blocks * w->positions * w->input_stride * size);
  w->products = reserve(&used, w->positions * w->product_stride * size);
  w->filters = reserve(&used, is_packed ? 0 : block_bytes);
  *packed_bytes = is_packed ? blocks * tg_ceil_div(c->outputs, w->block_outputs) * block_bytes : 0;
  c->method = TG_CONVOLVE_WINOGRAD;
  c->nanoseconds = winograd_cycles(c, tile, is_frozen) / CYCLES_PER_NANOSECOND;
  return used;
}

/* Kernels that copy strided rows of a plane to contiguous ones, and that fill those. */
static void choose_copies(const tg_convolution *c, tg_copy_kernel **gather, tg_copy_kernel **fill) {
  const int64_t any = INT32_MAX, bytes = element_bytes(c);
  const tg_tile_strides to = {any + 1, 1}, from = {any + 1, c->x.stride * c->input.strides[TG_X]};
  *gather = TG_KERNELS(tg_copy_kernels)->choose((int)bytes, any, to, from);
  *fill = TG_KERNELS(tg_copy_kernels)->choose((int)bytes, any, to, (tg_tile_strides){0, 0});
}

int64_t tg_block_planes(tg_convolution *c) {
  tg_planar_blocks *p = &c->planar;
  const tg_gemm_kernel *kernel = p->kernel = tg_gemm_kernel_for(c->out.dtype);
  const int64_t pixels = c->y.outputs * c->x.outputs;
  p->block_inputs = tg_even_part(c->inputs, 1200 / tap_count(c), 1);
  /* Gathering pays for each run of pixels, and an odd number of lines spreads rows over the cache.
   */
  const int64_t most =
      tg_clamp(PANEL_BYTES / element_bytes(c) / (p->block_inputs * tap_count(c)), 48, 128);
  p->strip_pixels = tg_round_up(tg_clamp(pixels / 16, 1, most), kernel->panel_columns);
  p->pitch = (tg_round_up(p->strip_pixels * element_bytes(c), TG_ALIGNMENT) | TG_ALIGNMENT) /
             element_bytes(c);
  const int64_t strips = tg_ceil_div(pixels, p->strip_pixels);
  choose_copies(c, &p->gather, &p->fill);
  /* Each block of outputs gathers its strip again, so blocks are small only if strips are few. */
  const int64_t least = strips < 2 ? tg_clamp(c->outputs / 2, 96, 256) : 384;
  p->block_outputs = tg_even_part(
      c->outputs, strips < 8 ? tg_max(least, c->outputs * strips / 16) : 2048, kernel->tile_rows);
  c->method = TG_CONVOLVE_PLANAR;
  c->nanoseconds = direct_cycles(c, true) / CYCLES_PER_NANOSECOND;
  return p->block_inputs * tap_count(c) * p->pitch * element_bytes(c);
}

static bool has_depthwise_taps(const tg_slide *slide) {
  return slide->taps == TG_DEPTHWISE_TAPS && slide->dilation == 1;
}

bool tg_block_depthwise(tg_convolution *c) {
  tg_depthwise_blocks *d = &c->depthwise;
  if (!has_depthwise_taps(&c->y) || !has_depthwise_taps(&c->x) || c->y.stride != c->x.stride ||
      c->inputs > 1)
    return false;
  d->kernel = TG_KERNELS(tg_depthwise_kernels)->choose(c->out.dtype, c->x.stride, c->groups);
  d->block_lines = TG_DEPTHWISE_LINES;
  d->block_channels = c->groups;
  c->method = TG_CONVOLVE_DEPTHWISE;
  c->nanoseconds = (double)tg_view_count(&c->out) / 6;
  return d->kernel;
}

/* Its panel, and a band of the image, must stay in the second-level cache. */
bool tg_can_expand(const tg_convolution *c, const tg_matmul *expansion) {
  const int64_t line_bytes = c->x.inputs * c->groups * element_bytes(c);
  return tg_panel_bytes(expansion->kernel, expansion->depth, expansion->kernel->panel_columns) <=
             PANEL_BYTES &&
         line_bytes * c->y.stride <= PANEL_BYTES;
}

/* Threads must then share it by bands, and each computes some of its neighbours' input again. */
bool tg_can_project(const tg_convolution *c, const tg_matmul *projection) {
  const tg_matmul *expansion = c->depthwise.expansion;
  const int64_t weights = c->groups * (projection->columns + (expansion ? expansion->depth : 0));
  return c->y.outputs >= 12 && weights * element_bytes(c) <= 2 * PANEL_BYTES &&
         c->x.outputs * c->groups * element_bytes(c) <= PANEL_BYTES / 2;
}

/* A small image is one band, so that threads share it by channels and compute no line twice. */
int64_t tg_block_with_products(tg_convolution *c) {
  tg_depthwise_blocks *d = &c->depthwise;
  const int64_t pixels = c->y.stride * c->x.inputs; /* of the input, for a line of the output */
  const bool is_one_band = !d->projection && c->y.outputs * pixels <= 256;
  const int64_t lines = is_one_band
                            ? c->y.outputs
                            : tg_ceil_div(96, tg_max(1, d->projection ? c->x.outputs : pixels));
  d->block_lines = tg_round_up(tg_min(lines, c->y.outputs), TG_DEPTHWISE_LINES);
  d->lines_offset = 0;
  if (d->projection)
    reserve(&d->lines_offset, d->block_lines * c->x.outputs * c->groups * element_bytes(c));
  if (!d->expansion) return d->lines_offset;
  d->keeps_lines = !is_one_band;
  d->block_channels = tg_min(c->groups, d->expansion->kernel->panel_columns);
  const int64_t input_lines = d->block_lines * c->y.stride + TG_DEPTHWISE_TAPS - 1;
  d->band_bytes =
      tg_round_up(input_lines * c->x.inputs * d->block_channels * element_bytes(c), TG_ALIGNMENT);
  return d->lines_offset +
         d->band_bytes * (is_one_band ? 1 : 2 * tg_ceil_div(c->groups, d->block_channels));
}

static void choose_stencil(tg_convolution *c, tg_convolution_method method) {
  c->method = method;
  c->stencil.kernel = TG_KERNELS(tg_stencil_kernels)->choose(c->stencil.kind, c->out.dtype);
  c->nanoseconds = (double)tg_view_count(&c->out) * (double)(c->inputs * tap_count(c) + 6) / 80;
}

int64_t tg_block_stencil(tg_convolution *c) {
  tg_stencil_blocks *s = &c->stencil;
  const int64_t pixels = tg_max(32, (32 << 10) / (c->groups * c->inputs * element_bytes(c)));
  choose_stencil(c, TG_CONVOLVE_STENCIL);
  s->block_columns = tg_min(c->x.outputs, tg_even_part(c->x.outputs, pixels, 4));
  s->fetches = is_past_caches(c);
  s->block_rows = tap_count(c) > 100 ? 1 : tg_max(1, pixels / c->x.outputs);
  const int64_t inside = tg_min(c->y.taps, c->y.inputs) * tg_min(c->x.taps, c->x.inputs);
  return (c->weights.buffer ? tap_count(c) * tg_inputs_as_taps(c) : inside) *
         (int64_t)sizeof(tg_tap);
}

int64_t tg_block_planar_stencil(tg_convolution *c) {
  tg_stencil_blocks *s = &c->stencil;
  const int64_t bytes = element_bytes(c), most = c->inputs > 4 ? (512 << 10) : 24 << 10;
  const double height = (double)(c->y.taps - 1) * (double)c->y.dilation + 8 * (double)c->y.stride;
  const double width = (double)(c->x.taps - 1) * (double)c->x.dilation + 256 * (double)c->x.stride;
  if (height * width * (double)(c->inputs * bytes) > 16 << 20) return -1;
  s->block_columns =
      tg_min(c->x.outputs, tg_even_part(c->x.outputs, c->inputs > 4 ? 128 : 256, 32));
  s->pitch = tg_round_up(s->block_columns + (c->x.taps - 1) * c->x.dilation / c->x.stride,
                         TG_ALIGNMENT / bytes);
  const int64_t row_bytes = c->inputs * c->x.stride * s->pitch * bytes;
  s->block_rows = tg_min(c->y.outputs,
                         tg_even_part(c->y.outputs, tg_max(8, most / row_bytes / c->y.stride), 4));
  s->staged_rows = (s->block_rows - 1) * c->y.stride + (c->y.taps - 1) * c->y.dilation + 1;
  s->padding_bits = s->kind == TG_STENCIL_MAX ? tg_encode_float(c->out.dtype, -INFINITY) : 0;
  choose_copies(c, &s->gather, &s->fill);
  choose_stencil(c, TG_CONVOLVE_PLANAR_STENCIL);
  int64_t used = 0;
  reserve(&used, c->inputs * tap_count(c) * (int64_t)sizeof(tg_tap));
  s->staging = reserve(&used, s->staged_rows * row_bytes);
  return used;
}
