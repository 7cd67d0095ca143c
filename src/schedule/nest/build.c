/* Building a nest, and telling placement what its step reads, writes and may do in place. */
#include "schedule/nest/builder.h"

enum { MOST_OFFERS = 4 }; /* of outputs that may take over one input */

static void lay_out_scratch(tg_nest_builder *b) {
  tg_nest *nest = b->nest;
  int64_t block = nest->chain_kernels->block_bytes, at = b->scratch_bytes;
  nest->accesses.items[TG_ACCESS_SLOTS].offset = at;
  /* At least a block follows the last temporary, as stages read whole ones. */
  nest->spare_offset = at += tg_max(b->most_slots, 1) * block;
  nest->table_offset = at += tg_round_up(b->most_streams * (block + 8), TG_ALIGNMENT);
  at += 3 * (int64_t)sizeof(uintptr_t) * nest->accesses.count;
  b->s->plan->nest_scratch_bytes =
      tg_max(b->s->plan->nest_scratch_bytes, tg_round_up(at, TG_ALIGNMENT));
}

static void list_buffers(tg_nest_builder *b, tg_step *step) {
  const tg_fusion *f = b->fusion;
  TG_EACH(each, f->nodes) {
    const tg_node *node = *each;
    if (node->kind == TG_NODE_APPLY || node->kind == TG_NODE_REDUCE)
      step->flops += (double)tg_iterations(
          f, (node->kind == TG_NODE_REDUCE ? node->inputs[0] : node)->lane->loops);
    if (!node->buffer) continue;
    tg_view view = tg_view_over_loops(f, node->buffer, node->dtype, node->map);
    tg_step_reads(b->s, step, &view);
  }
  TG_EACH(output, f->outputs) {
    tg_view view = tg_view_over_loops(f, output->buffer, output->node->dtype, output->address);
    tg_step_writes(b->s, step, &view);
  }
}

/* When the nest last reads the load's buffer, if it reads each element once and only as this load
 * does; else INT64_MAX. */
static int64_t last_read(const tg_nest_builder *b, const tg_node *load) {
  int bytes = tg_bytes_of(load->dtype);
  if (load->buffer->bytes != bytes * tg_iterations(b->fusion, tg_live_loops(b->fusion)) ||
      tg_ignored_loops(b->fusion, load->map))
    return INT64_MAX;
  int64_t last = 0;
  for (int a = 0; a < b->uses.count; a++) {
    const tg_access_use *use = &b->uses.items[a];
    if (b->nest->accesses.items[a].buffer != load->buffer) continue;
    if (use->address != load->map || use->element_bytes != bytes) return INT64_MAX;
    last = tg_max(last, use->read_at);
  }
  return last;
}

/* With `only`, no other buffer is offered. */
static void list_overlaps(tg_nest_builder *b, tg_step *step, const tg_buffer *only) {
  TG_EACH(node, b->fusion->nodes) {
    const tg_node *load = *node;
    if (load->kind != TG_NODE_LOAD || (only && load->buffer != only)) continue;
    int64_t read_at = last_read(b, load);
    int offered = 0;
    TG_EACH(target, b->outputs) {
      const tg_output *output = (*target)->output;
      if (output->address != load->map || output->buffer->bytes != load->buffer->bytes ||
          tg_bytes_of((*target)->place.dtype) != tg_bytes_of(load->dtype) ||
          (*target)->stored_at < read_at)
        continue;
      TG_PUSH(b->s->scope, step->overlaps, (struct tg_overlap){load->buffer, output->buffer});
      if (++offered == MOST_OFFERS) break;
    }
  }
}

static tg_nest *build(tg_nest_builder *b, tg_step *step, const tg_buffer *product) {
  tg_nest *nest = b->nest = TG_NEW(b->s->scope, tg_nest);
  b->location = step->location;
  b->clock = 1;
  nest->chain_kernels = TG_KERNELS(tg_chain_kernels);
  tg_lay_out_loops(b, product);
  tg_add_access(b, (tg_access){});
  tg_add_access(b, (tg_access){.is_scratch = true});
  tg_emit_program(b);
  list_buffers(b, step);
  if (!product) tg_add_prefetches(b, step->bytes);
  lay_out_scratch(b);
  list_overlaps(b, step, product);
  if (nest->segments > 1) {
    tg_view partials =
        tg_temporary(b->s, TG_U8, TG_INTS(nest->tiles * nest->segments, nest->segment_bytes));
    nest->partials = partials.buffer;
    tg_step_writes(b->s, step, &partials);
  }
  return nest;
}

void tg_build_nest(tg_scheduler *s, tg_step *step, tg_fusion *fusion) {
  tg_nest_builder b = {.s = s, .fusion = fusion};
  tg_choose_tile_loops(&b);
  step->detail = build(&b, step, nullptr);
}

void tg_build_epilogue(tg_scheduler *s, tg_step *step, tg_fusion *fusion, int row, int column) {
  tg_nest_builder b = {.s = s, .fusion = fusion, .row = row, .column = column};
  step->epilogue = build(&b, step, step->product->buffer);
}
