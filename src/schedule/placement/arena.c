/* Laying out an arena by playing the run through an allocator. Free extents are joined with their
 * neighbours and binned by size, and the latest to be freed, which is the likeliest to be in cache,
 * is the first to be taken. */
#include "schedule/placement/placement.h"

enum {
  BIN_COUNT = 64,
  MOST_TRIES_IN_A_BIN = 8,
  PAGE_BYTES = 4096,
  STAGGER_BYTES = 5 * TG_ALIGNMENT,
};

typedef struct extent {
  int64_t offset, bytes;
  bool is_free;
  struct extent *below, *above;      /* in the arena */
  struct extent *older, **bin_entry; /* in its bin, and what points to it there */
  struct extent *next_to_die;        /* among those that one step is the last to use */
} extent;

typedef struct arena {
  tg_scope *scope;
  extent *bins[BIN_COUNT];
  extent *top;
} arena;

int64_t tg_padded_bytes(const tg_buffer *buffer) {
  int64_t bytes = tg_round_up(buffer->bytes, TG_ALIGNMENT);
  /* Streams a multiple of a page apart fight over cache sets, and stall on each other's stores. */
  bool would_alias = bytes >= PAGE_BYTES && bytes % (PAGE_BYTES / 4) == 0;
  return would_alias ? bytes + STAGGER_BYTES : bytes;
}

static int bin_of(int64_t bytes) { return 63 - __builtin_clzll(bytes); }

static void add_to_bin(arena *a, extent *e) {
  e->is_free = true;
  e->bin_entry = &a->bins[bin_of(e->bytes)];
  e->older = *e->bin_entry;
  if (e->older) e->older->bin_entry = &e->older;
  *e->bin_entry = e;
}

static void remove_from_bin(extent *e) {
  e->is_free = false;
  *e->bin_entry = e->older;
  if (e->older) e->older->bin_entry = e->bin_entry;
}

static void link_above(arena *a, extent *lower, extent *upper) {
  lower->above = upper;
  *(upper ? &upper->below : &a->top) = lower;
}

static extent *insert_above(arena *a, extent *lower, int64_t bytes) {
  extent *e = TG_NEW(a->scope, extent);
  e->offset = lower->offset + lower->bytes;
  e->bytes = bytes;
  link_above(a, e, lower->above);
  link_above(a, lower, e);
  return e;
}

static extent *find_free(const arena *a, int64_t bytes) {
  for (int bin = bin_of(bytes); bin < BIN_COUNT; bin++) {
    extent *e = a->bins[bin];
    for (int tries = 0; e && tries < MOST_TRIES_IN_A_BIN; tries++, e = e->older)
      if (e->bytes >= bytes) return e;
  }
  return a->top->is_free ? a->top : nullptr;
}

static extent *take(arena *a, int64_t bytes) {
  extent *e = find_free(a, bytes);
  if (!e) return insert_above(a, a->top, bytes);
  remove_from_bin(e);
  int64_t left = e->bytes - bytes; /* negative when the top grows */
  e->bytes = bytes;
  if (left > 0) add_to_bin(a, insert_above(a, e, left));
  return e;
}

static void absorb_upper(arena *a, extent *e) {
  e->bytes += e->above->bytes;
  link_above(a, e, e->above->above);
}

static void give_back(arena *a, extent *e) {
  if (e->above && e->above->is_free) {
    remove_from_bin(e->above);
    absorb_upper(a, e);
  }
  if (e->below->is_free) {
    e = e->below;
    remove_from_bin(e);
    absorb_upper(a, e);
  }
  add_to_bin(a, e);
}

int64_t tg_lay_out_arena(tg_placement *p, tg_interval steps) {
  int step_count = steps.last - steps.first + 1;
  tg_buffers *born = TG_NEW_ARRAY(p->temporary, tg_buffers, step_count);
  extent **dying = TG_NEW_ARRAY(p->temporary, extent *, step_count);
  TG_EACH(buffer, p->plan->buffers) {
    tg_interval life = p->lives[(*buffer)->id];
    if ((*buffer)->kind != TG_BUFFER_TEMPORARY || life.first < steps.first ||
        life.last > steps.last)
      continue;
    (*buffer)->slot = TG_SLOT_ARENA;
    if ((*buffer)->bytes) TG_PUSH(p->temporary, born[life.first - steps.first], *buffer);
  }

  extent floor = {};
  arena a = {.scope = p->temporary, .top = &floor};
  for (int at = 0; at < step_count; at++) {
    TG_EACH(buffer, born[at]) {
      extent *e = take(&a, tg_padded_bytes(*buffer));
      (*buffer)->offset = e->offset;
      extent **list = &dying[p->lives[(*buffer)->id].last - steps.first];
      e->next_to_die = *list;
      *list = e;
    }
    for (extent *e = dying[at]; e; e = e->next_to_die) give_back(&a, e);
  }
  return a.top->offset + a.top->bytes;
}
