/* Feeding a chain the blocks of a tile. */
#include "kernels/vector/chain/stage.h"

TG_INLINE void run_blocks(const tg_chain *chain, const uintptr_t *addresses, int64_t at,
                          int64_t end) {
  vu32 none = {};
  for (; at < end; at += chain->stretch)
    ((stage_function *)chain->stages->code)(
        chain->stages, addresses, at, tg_min(chain->block, end - at),
        tg_min(at + chain->stretch, end), none, none, none, none, none, none, none, none);
}

TG_INLINE void move_rows(const tg_chain *chain, uintptr_t *addresses, int64_t rows) {
  for (const tg_stream *s = chain->streams; s < chain->streams + chain->stream_count; s++)
    addresses[s->index] += rows * s->row_stride;
}

/* One past the last byte that a stage reads for the block at `at`. */
TG_INLINE uintptr_t reach(const tg_stream *s, uintptr_t row, int64_t at) {
  return row + at * s->read_bytes + BLOCK_BYTES / 4 * tg_min(s->read_bytes, 4);
}

TG_INLINE bool stays_inside(const tg_chain *chain, const uintptr_t *addresses,
                            const uintptr_t *ends, int64_t rows, int64_t at) {
  bool inside = true;
  for (const tg_stream *s = chain->streams; s < chain->streams + chain->stream_count; s++) {
    uintptr_t furthest_row = addresses[s->index] + tg_max(0, (rows - 1) * s->row_stride);
    inside &= !s->read_bytes || reach(s, furthest_row, at) <= ends[s->index];
  }
  return inside;
}

/* Runs one block on copies of the streams that end too soon. Stream k's copy is the kth block of
 * `spare`, and how far its address was moved is kept after all the blocks. */
static void run_on_copies(const tg_chain *chain, uintptr_t *addresses, const uintptr_t *ends,
                          char *spare, int64_t at, int64_t columns) {
  int count = chain->stream_count;
  uintptr_t *moved = (uintptr_t *)(spare + (size_t)count * BLOCK_BYTES);
  for (int k = 0; k < count; k++) {
    const tg_stream *s = &chain->streams[k];
    moved[k] = 0;
    if (!s->read_bytes || reach(s, addresses[s->index], at) <= ends[s->index]) continue;
    const char *from = (const char *)addresses[s->index] + at * s->read_bytes;
    char *copy = spare + (size_t)k * BLOCK_BYTES;
    int64_t bytes = tg_min(chain->block, columns - at) * s->read_bytes;
    for (int64_t done = 0; done < bytes; done += VECTOR_BYTES)
      store(copy + done, load_part(from + done, tg_min(bytes - done, VECTOR_BYTES)));
    moved[k] = (uintptr_t)copy - (uintptr_t)from;
    addresses[s->index] += moved[k];
  }
  run_blocks(chain, addresses, at, tg_min(at + chain->block, columns));
  for (int k = 0; k < count; k++) addresses[chain->streams[k].index] -= moved[k];
}

static void run_row_with_care(const tg_chain *chain, uintptr_t *addresses, const uintptr_t *ends,
                              char *spare, int64_t columns) {
  /* No stage reads more than two blocks' worth, so only the last two can overrun. */
  int64_t at = tg_max(columns - chain->block, 0) & -chain->block;
  run_blocks(chain, addresses, 0, at);
  for (; at < columns; at += chain->block)
    run_on_copies(chain, addresses, ends, spare, at, columns);
}

static void run(const tg_chain *chain, uintptr_t *addresses, const uintptr_t *ends, char *spare,
                int64_t rows, int64_t columns) {
  if (columns == chain->flat_columns) {
    columns *= rows;
    rows = 1;
  }
  bool is_safe = stays_inside(chain, addresses, ends, rows, (columns - 1) & -chain->block);
  for (int64_t row = 0; row < rows; row++) {
    if (row) move_rows(chain, addresses, 1);
    if (is_safe)
      run_blocks(chain, addresses, 0, columns);
    else
      run_row_with_care(chain, addresses, ends, spare, columns);
  }
  if (rows > 1) move_rows(chain, addresses, 1 - rows);
}

static void fence(void) { end_streaming(); }

const struct tg_chain_kernels TG_ISA_NAME(tg_chain_kernels) = {
    BLOCK_BYTES,
    {&TG_ISA_NAME(tg_i32_stages), &TG_ISA_NAME(tg_i64_stages), &TG_ISA_NAME(tg_f32_stages),
     &TG_ISA_NAME(tg_f64_stages)},
    run,
    fence,
};
