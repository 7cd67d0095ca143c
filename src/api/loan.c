#include "api/loan.h"

#include "runtime/memory_pool.h"

void *tg_borrow(tg_scope *scope, size_t bytes) {
  void *block = tg_pool_borrow(bytes);
  if (!block) tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory: %zu bytes were needed", bytes);
  return block;
}

typedef struct loan {
  void *block;
  size_t bytes;
} loan;

static void take_loan(tg_scope *scope, void *context) {
  loan *wanted = context;
  wanted->block = tg_borrow(scope, wanted->bytes);
}

static void repay_loan(void *context) {
  const loan *taken = context;
  tg_memory_free(taken->block, taken->bytes);
}

void *tg_borrow_for(tg_scope *scope, size_t bytes) {
  loan *taken = TG_NEW(scope, loan);
  taken->bytes = bytes;
  tg_defer(scope, repay_loan, taken);
  take_loan(scope, taken);
  return taken->block;
}

void *tg_memory_allocate(size_t bytes) {
  loan wanted = {.bytes = bytes};
  tg_guard_lightly(take_loan, &wanted);
  return wanted.block;
}

void tg_memory_free(void *block, size_t bytes) {
  if (block) tg_pool_return(block, bytes);
}
