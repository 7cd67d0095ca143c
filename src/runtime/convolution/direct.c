/* Convolution as a product whose left rows are found through pointers into the image. */
#include "runtime/convolution/convolution.h"

#include <string.h>

/* Several whole segments, or part of one. */
typedef struct depth_block {
  int64_t segment, segments, at, depth;
} depth_block;

/* Steps to the next block, from all zeros. False after the last. */
static bool next_depth_block(const tg_direct_blocks *d, depth_block *block) {
  block->at += block->depth;
  if (block->at == d->depth) {
    block->segment += block->segments;
    block->at = 0;
  }
  block->segments = tg_min(d->block_segments, d->segments - block->segment);
  block->depth = tg_min(d->block_depth, d->depth - block->at);
  return block->segments > 0;
}

static int64_t packed_bytes(const tg_direct_blocks *d, int64_t channels) {
  return d->segments * tg_panel_bytes(d->kernel, d->depth, channels);
}
static char *packed_panel(const tg_convolution_run *run, tg_output_block block) {
  const tg_direct_blocks *d = &run->c->direct;
  return run->packed + block.group * packed_bytes(d, run->c->outputs) +
         packed_bytes(d, block.channel);
}

/* The planner merges a row of taps only when their weights follow each other, input by input. */
static void pack_block(const tg_convolution_run *run, tg_output_block block, depth_block part,
                       char *panel, char *staging) {
  const tg_convolution *c = run->c;
  const tg_gemm_kernel *kernel = c->direct.kernel;
  const bool stages = tg_stages_filters(c);
  const int64_t filter = block.group * c->outputs + block.channel;
  const int64_t segment_bytes = tg_panel_bytes(kernel, part.depth, block.channels);
  const int64_t step = stages ? TG_STAGED_INPUTS : part.depth;
  for (int64_t at = 0; at < part.depth; at += step) {
    const int64_t depth = tg_min(step, part.depth - at);
    const tg_filters f = tg_read_filters(run, filter, block.channels, part.at + at, depth, staging);
    char *to = panel + tg_panel_bytes(kernel, at, block.channels);
    for (int64_t i = 0; i < part.segments; i++, to += segment_bytes) {
      const int64_t tap = (part.segment + i) * c->direct.taps_per_segment;
      const char *from =
          f.data + tap / c->x.taps * f.row_stride + tap % c->x.taps * f.column_stride;
      kernel->pack(to, from, depth, block.channels, f.input_stride / run->bytes,
                   stages ? 1 : c->weights.strides[TG_FILTER]);
    }
  }
}

static tg_output_block panel_block(const tg_convolution *c, int64_t panel) {
  const int64_t width = c->direct.kernel->panel_columns, panels = tg_ceil_div(c->outputs, width);
  const int64_t channel = panel % panels * width;
  return (tg_output_block){
      .group = panel / panels, .channel = channel, .channels = tg_min(width, c->outputs - channel)};
}
static int64_t panel_count(const tg_convolution *c) {
  return c->groups * tg_ceil_div(c->outputs, c->direct.kernel->panel_columns);
}

static void pack_panels(void *context, int64_t begin, int64_t end, int worker) {
  const tg_convolution_run *run = context;
  const tg_direct_blocks *d = &run->c->direct;
  for (int64_t panel = begin; panel < end; panel++) {
    const tg_output_block block = panel_block(run->c, panel);
    pack_block(run, block, (depth_block){0, d->segments, 0, d->depth}, packed_panel(run, block),
               tg_scratch(run->frame, worker) + d->staging);
  }
}

void tg_pack_direct_filters(tg_convolution_run *run) {
  tg_parallel_for(run->frame, panel_count(run->c), (double)tg_view_count(&run->c->weights) / 4,
                  pack_panels, run);
}

/* A row of taps that sticks out of the image, copied with its padding. */
static void copy_edge(const tg_convolution_run *run, char *to, const char *row, int64_t x) {
  const tg_convolution *c = run->c;
  const int64_t pixel_bytes = c->inputs * run->bytes;
  const tg_range inside = tg_inside(x, 1, c->x.taps, c->x.inputs);
  memset(to, 0, c->x.taps * pixel_bytes);
  if (inside.begin < inside.end)
    memcpy(to + inside.begin * pixel_bytes, row + (x + inside.begin) * pixel_bytes,
           (inside.end - inside.begin) * pixel_bytes);
}

/* Fills the table of where each pixel finds each segment, by runs along the output's rows. */
static void point_at_inputs(const tg_convolution_run *run, tg_output_block block, depth_block part,
                            char *scratch) {
  const tg_convolution *c = run->c;
  const tg_direct_blocks *d = &c->direct;
  const int64_t *strides = c->input.strides, bytes = run->bytes,
                step = c->x.stride * strides[TG_X] * bytes;
  const int64_t first_tap = part.segment * d->taps_per_segment;
  const char *input = run->input + part.at * bytes;
  char *edge = scratch + d->edges;
  for (int64_t done = 0, count; done < block.pixels; done += count) {
    const int64_t line = (block.pixel + done) / c->x.outputs,
                  column = (block.pixel + done) % c->x.outputs;
    const char *image = input + line / c->y.outputs * strides[TG_IMAGE] * bytes;
    const char **pointers = (const char **)(scratch + d->pointers) + done;
    int64_t y =
        line % c->y.outputs * c->y.stride - c->y.pad + first_tap / c->x.taps * c->y.dilation;
    int64_t tap = first_tap % c->x.taps;
    count = tg_min(block.pixels - done, c->x.outputs - column);
    for (int64_t segment = 0; segment < part.segments; segment++, pointers += block.pixels) {
      const int64_t x = column * c->x.stride - c->x.pad + tap * c->x.dilation;
      const bool has_row = y >= 0 && y < c->y.inputs;
      const char *row = has_row ? image + y * strides[TG_Y] * bytes : image;
      const tg_range inside =
          tg_inside(x, c->x.stride, has_row ? count : 0, c->x.inputs - d->taps_per_segment + 1);
      const char *from = row + (x + inside.begin * c->x.stride) * strides[TG_X] * bytes;
      for (int64_t i = inside.begin; i < inside.end; i++, from += step) pointers[i] = from;
      for (int64_t i = 0; i < count; i++) {
        if (i == inside.begin) i = inside.end;
        if (i == count) break;
        pointers[i] = scratch + d->zeros;
        if (!has_row || d->taps_per_segment == 1) continue;
        copy_edge(run, edge, row, x + i * c->x.stride);
        pointers[i] = edge;
        edge += d->depth * bytes;
      }
      tap += d->taps_per_segment;
      if (tap == c->x.taps) {
        tap = 0;
        y += c->y.dilation;
      }
    }
  }
}

void tg_convolve_block(const tg_convolution_run *run, tg_output_block block, const char *panel,
                       char *scratch, bool is_repeat) {
  const tg_convolution *c = run->c;
  const tg_direct_blocks *d = &c->direct;
  const int64_t out_stride = c->out.strides[TG_X] * run->bytes;
  const int64_t sums_stride = (int64_t)d->kernel->panel_columns * d->kernel->sum_bytes;
  char *out =
      run->out + block.pixel * out_stride + (block.group * c->outputs + block.channel) * run->bytes;
  const bool has_pointers =
      is_repeat && d->block_segments == d->segments && d->block_depth == d->depth;
  if (!is_repeat) memset(scratch + d->zeros, 0, c->groups * d->depth * run->bytes);
  tg_gemm gemm = {.rows = block.pixels,
                  .columns = block.channels,
                  .panel = scratch + d->panel,
                  .pointers = (const char **)(scratch + d->pointers),
                  .pointer_stride = block.pixels,
                  .left_offset = block.group * c->inputs * run->bytes,
                  .initial_stride = sums_stride};
  for (depth_block part = {}; next_depth_block(d, &part); gemm.initial = gemm.out) {
    const bool is_last =
        part.segment + part.segments == d->segments && part.at + part.depth == d->depth;
    if (!has_pointers) point_at_inputs(run, block, part, scratch);
    gemm.segments = part.segments;
    gemm.depth = part.depth;
    gemm.out = is_last ? out : scratch + d->sums;
    gemm.out_stride = is_last ? out_stride : sums_stride;
    gemm.narrows = is_last && run->bytes < d->kernel->sum_bytes;
    if (is_last)
      gemm.finish =
          (tg_finish_at){run->finish, block.pixel, block.group * c->outputs + block.channel};
    if (panel) {
      const int64_t bytes = part.segments * tg_panel_bytes(d->kernel, part.depth, block.channels);
      gemm.panel = panel;
      panel += bytes;
      gemm.ahead = tg_one_run(panel, bytes);
    } else {
      pack_block(run, block, part, scratch + d->panel, scratch + d->staging);
    }
    d->kernel->multiply(&gemm);
  }
}

static void convolve_blocks(void *context, int64_t begin, int64_t end, int worker) {
  const tg_convolution_run *run = context;
  const tg_convolution *c = run->c;
  const tg_direct_blocks *d = &c->direct;
  const int64_t panels = panel_count(c), bands = tg_ceil_div(tg_output_pixels(c), d->block_pixels);
  for (int64_t task = begin, last_pixel = -1; task < end; task++) {
    tg_output_block block = panel_block(c, d->is_panel_major ? task / bands : task % panels);
    block.pixel = (d->is_panel_major ? task % bands : task / panels) * d->block_pixels;
    block.pixels = tg_min(d->block_pixels, tg_output_pixels(c) - block.pixel);
    tg_convolve_block(run, block, run->packed ? packed_panel(run, block) : nullptr,
                      tg_scratch(run->frame, worker), block.pixel == last_pixel);
    last_pixel = block.pixel;
    tg_finish_block(run, worker, block);
  }
}

void tg_convolve_directly(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  const int64_t tasks = panel_count(c) * tg_ceil_div(tg_output_pixels(c), c->direct.block_pixels);
  tg_parallel_for(run->frame, tasks, c->nanoseconds, convolve_blocks, run);
}
