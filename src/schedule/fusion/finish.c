/* Turning each finished nest into a copy, an epilogue, or a step of its own. */
#include "base/map.h"
#include "schedule/nest/builder.h"

/* The steps so far, with NULL for those that have moved, and the last to touch each buffer. */
typedef struct finisher {
  tg_scheduler *s;
  tg_steps steps;
  tg_map last_touch;
} finisher;

typedef struct touch {
  int index;
  tg_step *step;
} touch;

static void note_touch(finisher *f, const touch *t, const tg_buffer *buffer) {
  for (; buffer; buffer = buffer->parent)
    *tg_map_slot(f->s->work, &f->last_touch, &buffer->id, sizeof buffer->id) = (void *)t;
}

/* `part` is the step, or one inside it. */
static void note_touches(finisher *f, const touch *t, const tg_step *part) {
  TG_EACH(buffer, part->reads) note_touch(f, t, *buffer);
  TG_EACH(buffer, part->writes) note_touch(f, t, *buffer);
  TG_EACH_NESTED(nested, part)
    TG_EACH(inner, *nested) note_touches(f, t, *inner);
}

static void append(finisher *f, tg_step *step) {
  note_touches(f, tg_duplicate(f->s->work, &(touch){f->steps.count, step}, 1, sizeof(touch)), step);
  TG_PUSH(f->s->work, f->steps, step);
}

static void append_copy(finisher *f, const tg_step *original, const tg_fusion *nest) {
  const tg_output *output = &nest->outputs.items[0];
  tg_view to = tg_view_over_loops(nest, output->buffer, output->node->dtype, output->address);
  tg_view from = tg_view_over_loops(nest, output->node->buffer, to.dtype, output->node->map);
  tg_op_steps copies = {.open = &copies.own}, *current = f->s->current;
  f->s->current = &copies;
  tg_add_copy(f->s, &to, &from);
  f->s->current = current;
  TG_EACH(copy, copies.own) {
    (*copy)->location = original->location;
    (*copy)->source_op = original->source_op;
    append(f, *copy);
  }
}

/* The latest step whose product the nest loads, and which nothing else has read yet. */
static const touch *latest_product(const finisher *f, const tg_fusion *nest, const tg_node **load) {
  const touch *latest = nullptr;
  TG_EACH(node, nest->nodes) {
    if ((*node)->kind != TG_NODE_LOAD) continue;
    const touch *t = tg_map_get(&f->last_touch, &(*node)->buffer->id, sizeof(int));
    if (!t || !t->step->product || t->step->epilogue || t->step->product->buffer != (*node)->buffer)
      continue;
    if (latest && t->index <= latest->index) continue;
    latest = t;
    *load = *node;
  }
  return latest;
}

/* Finds the two loops that walk the product's rows and columns, if the nest has no others. */
static bool match_product(tg_fusion *nest, const tg_node *load, const tg_view *product, int *row,
                          int *column) {
  int64_t count = tg_view_count(product),
          columns = product->rank ? product->dims[product->rank - 1] : 1;
  if (nest->swept || columns == 1 || tg_iterations(nest, tg_live_loops(nest)) != count ||
      count * tg_bytes_of(product->dtype) != product->buffer->bytes || load->map->offset[0] ||
      tg_bytes_of(load->dtype) != tg_bytes_of(product->dtype))
    return false;
  TG_EACH(node, nest->nodes)
    if ((*node)->buffer == load->buffer &&
        ((*node)->kind != TG_NODE_LOAD || (*node)->map != load->map))
      return false;
  *row = *column = -1;
  for (int l = 0; l < nest->loop_count; l++) {
    if (nest->extents[l] == 1) continue;
    if (load->map->step[l] == 1 && nest->extents[l] == count && count > columns &&
        !tg_split_loop(nest, l, columns))
      return false;
    if (load->map->step[l] == 1 && nest->extents[l] == columns)
      *column = l;
    else if (load->map->step[l] == columns && nest->extents[l] == count / columns)
      *row = l;
    else
      return false;
  }
  return true;
}

/* Moves the step that makes one of the nest's inputs down, to have the nest as its epilogue. */
static bool append_as_epilogue(finisher *f, tg_fusion *nest) {
  const tg_node *load = nullptr;
  const touch *producer = latest_product(f, nest, &load);
  int row, column;
  if (!producer || (load->is_frozen && !nest->is_frozen) ||
      !match_product(nest, load, producer->step->product, &row, &column))
    return false;
  tg_step *step = producer->step;
  step->finish = tg_match_finish(f->s, nest, load, column);
  tg_build_epilogue(f->s, step, nest, row, column);
  f->steps.items[producer->index] = nullptr;
  append(f, step);
  return true;
}

static void finish_nest(finisher *f, tg_step *step) {
  tg_fusion *nest = step->detail;
  tg_tidy_nest(f->s, nest);
  if (nest->outputs.count == 1 && nest->outputs.items[0].node->kind == TG_NODE_LOAD) {
    append_copy(f, step, nest);
  } else if (!append_as_epilogue(f, nest)) {
    tg_build_nest(f->s, step, nest);
    append(f, step);
  }
}

tg_steps tg_finish_nests(tg_scheduler *s, tg_steps steps) {
  finisher f = {.s = s};
  TG_EACH(step, steps)
    if ((*step)->kind == TG_STEP_NEST)
      finish_nest(&f, *step);
    else
      append(&f, *step);
  tg_steps finished = {};
  TG_EACH(step, f.steps)
    if (*step) TG_PUSH(s->scope, finished, *step);
  return finished;
}
