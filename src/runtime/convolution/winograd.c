/* A task is a block of tiles by a block of output channels. Tasks with the same tiles are
 * neighbours, and a worker keeps their transformed inputs from one to the next. */
#include "base/limits.h"
#include "runtime/convolution/convolution.h"

typedef struct winograd_run {
  const tg_convolution_run *run;
  int64_t *first_tile_held; /* by worker */
} winograd_run;

/* Where a tile's outputs start. */
typedef struct tile_place {
  int64_t image, y, x;
} tile_place;

static tile_place place_of(const tg_winograd_blocks *w, int64_t tile) {
  const int64_t line = tile / w->tiles_across;
  return (tile_place){line / w->tiles_down, line % w->tiles_down * w->tile,
                      tile % w->tiles_across * w->tile};
}

static int64_t tile_count(const tg_convolution *c) {
  return c->out.dims[TG_IMAGE] * c->winograd.tiles_down * c->winograd.tiles_across;
}
static int64_t output_blocks(const tg_convolution *c) {
  return tg_ceil_div(c->outputs, c->winograd.block_outputs);
}
static int64_t input_blocks(const tg_convolution *c) {
  return tg_ceil_div(c->inputs, c->winograd.block_inputs);
}

static tg_patch patch_at(const tg_convolution_run *run, const tg_view *view, const char *data,
                         tile_place at, int side) {
  const tg_range rows = tg_inside(at.y, 1, side, view->dims[TG_Y]);
  const tg_range columns = tg_inside(at.x, 1, side, view->dims[TG_X]);
  const int64_t offset = at.image * view->strides[TG_IMAGE] +
                         (at.y + rows.begin) * view->strides[TG_Y] +
                         (at.x + columns.begin) * view->strides[TG_X];
  return (tg_patch){.data = (char *)data + offset * run->bytes,
                    .row_stride = view->strides[TG_Y] * run->bytes,
                    .column_stride = view->strides[TG_X] * run->bytes,
                    .top = (int)rows.begin,
                    .bottom = (int)rows.end,
                    .left = (int)columns.begin,
                    .right = (int)columns.end};
}

/* To [block of inputs][position][tile][input]. */
static void transform_inputs(const tg_convolution_run *run, int64_t first, int64_t tiles,
                             float *inputs) {
  const tg_convolution *c = run->c;
  const tg_winograd_blocks *w = &c->winograd;
  for (int64_t i = 0; i < tiles; i++) {
    tile_place at = place_of(w, first + i);
    at.y -= c->y.pad;
    at.x -= c->x.pad;
    tg_patch patch = patch_at(run, &c->input, run->input, at, w->tile + 2);
    float *to = inputs + i * w->block_inputs;
    for (int64_t input = 0; input < c->inputs; input += w->block_inputs) {
      w->transforms.transform_input(&patch, tg_min(w->block_inputs, c->inputs - input), to,
                                    w->input_stride);
      patch.data += w->block_inputs * run->bytes;
      to += w->positions * w->input_stride;
    }
  }
}

/* One block of inputs by one of outputs, to [position][input][output]. */
static void transform_filters(const tg_convolution_run *run, int64_t input, int64_t output,
                              float *to, char *scratch) {
  const tg_convolution *c = run->c;
  const tg_winograd_blocks *w = &c->winograd;
  const int64_t outputs = tg_min(w->block_outputs, c->outputs - output);
  for (const int64_t end = tg_min(input + w->block_inputs, c->inputs); input < end;
       input += TG_STAGED_INPUTS) {
    const int64_t inputs = tg_min(TG_STAGED_INPUTS, end - input);
    const tg_filters filters =
        tg_read_filters(run, output, outputs, input, inputs, scratch + w->staging);
    w->transforms.transform_filters(&filters, to, w->filter_stride);
    to += inputs * tg_round_up(outputs, w->kernel->lanes);
  }
}

static float *packed_filters(const tg_convolution_run *run, int64_t block) {
  return (float *)run->packed + block * run->c->winograd.positions * run->c->winograd.filter_stride;
}

static void pack_blocks(void *context, int64_t begin, int64_t end, int worker) {
  const tg_convolution_run *run = context;
  const tg_convolution *c = run->c;
  for (int64_t block = begin; block < end; block++)
    transform_filters(run, block % input_blocks(c) * c->winograd.block_inputs,
                      block / input_blocks(c) * c->winograd.block_outputs,
                      packed_filters(run, block), tg_scratch(run->frame, worker));
}

void tg_pack_winograd_filters(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  tg_parallel_for(run->frame, input_blocks(c) * output_blocks(c),
                  (double)tg_view_count(&c->packed) / 10, pack_blocks, run);
}

/* One position's share of the weights that are to be transformed next. */
static void fetch_weights(const tg_convolution_run *run, int64_t input, int64_t output,
                          int position) {
  const tg_convolution *c = run->c;
  const tg_winograd_blocks *w = &c->winograd;
  if (input >= c->inputs) {
    input = 0;
    output += w->block_outputs;
  }
  const int64_t *strides = c->weights.strides, end = tg_min(output + w->block_outputs, c->outputs);
  const int64_t length = w->block_inputs * strides[TG_FILTER_INPUT] * run->bytes;
  for (int64_t filter = output + position; filter < end; filter += w->positions) {
    const char *from =
        run->weights +
        (filter * strides[TG_FILTER] + input * strides[TG_FILTER_INPUT]) * run->bytes;
    for (int64_t at = 0; at <= length; at += TG_ALIGNMENT) __builtin_prefetch(from + at, 0, 2);
  }
  __asm__ volatile(""); /* or GCC finds that the function does nothing, and drops it */
}

/* Images too large to cache matter more than the next panel. Each position fetches a third of a
 * row: of the next tiles' inputs, and then of these tiles' outputs. */
static void look_ahead_in_images(const tg_convolution_run *run, int64_t first, int position,
                                 tg_gemm *gemm) {
  const tg_convolution *c = run->c;
  const tg_winograd_blocks *w = &c->winograd;
  const int row = position / 3, side = w->tile + 2;
  if (row >= side + w->tile) return;
  const tg_view *view = row < side ? &c->input : &c->out;
  const tile_place at = place_of(w, row < side ? first + gemm->rows : first);
  const int64_t y = at.y + (row < side ? row - c->y.pad : row - side);
  const int64_t offset =
      at.image * view->strides[TG_IMAGE] + y * view->strides[TG_Y] + at.x * view->strides[TG_X];
  const int64_t bytes = gemm->rows * w->tile * view->strides[TG_X] * run->bytes / 3;
  const char *start = (row < side ? run->input : run->out) + offset * run->bytes;
  gemm->ahead = tg_one_run(start + position % 3 * bytes, bytes);
}

/* To [position][tile][output]. */
static void multiply_positions(const tg_convolution_run *run, int64_t first, int64_t tiles,
                               int64_t output_block, char *scratch) {
  const tg_convolution *c = run->c;
  const tg_winograd_blocks *w = &c->winograd;
  const int64_t output = output_block * w->block_outputs, size = sizeof(float);
  const bool fetches = !run->packed && tg_stages_filters(c);
  tg_gemm gemm = {.rows = tiles,
                  .columns = tg_min(w->block_outputs, c->outputs - output),
                  .left = scratch + w->inputs,
                  .left_stride = w->block_inputs * size,
                  .out_stride = w->block_outputs * size,
                  .initial_stride = w->block_outputs * size};
  for (int64_t block = 0; block < input_blocks(c); block++) {
    const int64_t input = block * w->block_inputs;
    float *filters = run->packed ? packed_filters(run, output_block * input_blocks(c) + block)
                                 : (float *)(scratch + w->filters);
    if (!run->packed) transform_filters(run, input, output, filters, scratch);
    gemm.depth = tg_min(w->block_inputs, c->inputs - input);
    const int64_t panel_bytes = tg_panel_bytes(w->kernel, gemm.depth, gemm.columns);
    for (int position = 0; position < w->positions; position++) {
      gemm.panel = (char *)(filters + position * w->filter_stride);
      gemm.ahead = tg_one_run(gemm.panel + w->filter_stride * size, run->packed ? panel_bytes : 0);
      gemm.out = scratch + w->products + position * w->product_stride * size;
      gemm.initial = block ? gemm.out : nullptr;
      if (fetches) fetch_weights(run, input + w->block_inputs, output, position);
      if (w->fetches_images && !block && !output) look_ahead_in_images(run, first, position, &gemm);
      w->kernel->multiply(&gemm);
      gemm.left += w->input_stride * size;
    }
  }
}

/* The transforms spread a NaN or an infinity over its tile, so those pixels are computed again. */
static void finish_pixels(const tg_convolution_run *run, int worker, tg_output_block block,
                          bool is_finite) {
  const int64_t most = run->c->direct.block_pixels;
  for (int64_t done = 0; !is_finite && done < block.pixels; done += most) {
    tg_output_block part = block;
    part.pixel += done;
    part.pixels = tg_min(most, block.pixels - done);
    tg_convolve_block(run, part, nullptr, tg_scratch(run->frame, worker), false);
  }
  tg_finish_block(run, worker, block);
}

/* Tiles that lie side by side. */
static void write_tiles(const tg_convolution_run *run, int worker, tile_place at, int64_t tiles,
                        int64_t output, const float *products) {
  const tg_convolution *c = run->c;
  const tg_winograd_blocks *w = &c->winograd;
  tg_output_block block = {.pixel = (at.image * c->y.outputs + at.y) * c->x.outputs + at.x,
                           .pixels = tg_min(tiles * w->tile, c->x.outputs - at.x),
                           .channel = output,
                           .channels = tg_min(w->block_outputs, c->outputs - output)};
  bool is_finite = true;
  for (int64_t i = 0; i < tiles; i++, at.x += w->tile, products += w->block_outputs) {
    tg_patch tile = patch_at(run, &c->out, run->out + output * run->bytes, at, w->tile);
    tile.finish = (tg_finish_at){run->finish, block.pixel + i * w->tile, output};
    tile.image_width = c->x.outputs;
    is_finite &= w->transforms.transform_output(&tile, block.channels, products, w->product_stride);
  }
  int64_t lines = tg_min(w->tile, c->y.outputs - at.y);
  if (block.pixels == c->x.outputs) {
    block.pixels *= lines;
    lines = 1;
  }
  for (; lines; lines--, block.pixel += c->x.outputs) finish_pixels(run, worker, block, is_finite);
}

static void convolve_blocks(void *context, int64_t begin, int64_t end, int worker) {
  const winograd_run *shared = context;
  const tg_convolution_run *run = shared->run;
  const tg_winograd_blocks *w = &run->c->winograd;
  char *scratch = tg_scratch(run->frame, worker);
  for (int64_t task = begin; task < end; task++) {
    const int64_t first = task / output_blocks(run->c) * w->block_tiles,
                  block = task % output_blocks(run->c);
    const int64_t tiles = tg_min(w->block_tiles, tile_count(run->c) - first);
    if (shared->first_tile_held[worker] != first)
      transform_inputs(run, first, tiles, (float *)(scratch + w->inputs));
    shared->first_tile_held[worker] = first;
    multiply_positions(run, first, tiles, block, scratch);
    for (int64_t done = 0, count; done < tiles; done += count) {
      count = tg_min(tiles - done, w->tiles_across - (first + done) % w->tiles_across);
      write_tiles(run, worker, place_of(w, first + done), count, block * w->block_outputs,
                  (float *)(scratch + w->products) + done * w->block_outputs);
    }
  }
}

void tg_convolve_by_winograd(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  int64_t held[TG_MAX_THREADS];
  for (int worker = 0; worker < run->frame->threads; worker++) held[worker] = -1;
  tg_parallel_for(run->frame,
                  tg_ceil_div(tile_count(c), c->winograd.block_tiles) * output_blocks(c),
                  c->nanoseconds, convolve_blocks, &(winograd_run){run, held});
}
