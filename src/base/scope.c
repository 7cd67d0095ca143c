#include "base/scope.h"

#include "base/heap.h"
#include "base/poison.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CHUNK_BYTES = 16 << 10, LARGEST_CHUNK_BYTES = 1 << 20, SCALAR_ALIGNMENT = 16 };

struct tg_chunk {
  struct tg_chunk *previous;
  size_t bytes;
  alignas(TG_ALIGNMENT) char data[];
};

struct tg_cleanup {
  struct tg_cleanup *previous;
  void (*run)(void *);
  void *resource;
};

tg_status tg_try(tg_scope *scope, void (*body)(tg_scope *, void *), void *context) {
  jmp_buf exit, *outer = scope->exit;
  scope->exit = &exit;
  if (!setjmp(exit)) {
    body(scope, context);
    scope->status = TG_OK;
  }
  scope->exit = outer;
  return scope->status;
}

[[noreturn]] static void leave(tg_scope *scope, tg_status status, const char *message) {
  while (!scope->exit) scope = scope->parent;
  memmove(scope->message, message, strlen(message) + 1);
  scope->status = status;
  longjmp(*scope->exit, 1);
}

void tg_raise(tg_scope *scope, tg_status status, const tg_location *at, const char *format, ...) {
  char message[TG_MESSAGE_BYTES]; /* the arguments may point into the previous message */
  int used;
  if (at && at->file && at->line)
    used =
        snprintf(message, sizeof message, "%.1024s:%d:%d: error: ", at->file, at->line, at->column);
  else if (at && at->file)
    used = snprintf(message, sizeof message, "%.1024s: error: ", at->file);
  else
    used = snprintf(message, sizeof message, "error: ");
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message + used, sizeof message - used, format, arguments);
  va_end(arguments);
  leave(scope, status, message);
}

void tg_raise_from(tg_scope *scope, const tg_scope *failed) {
  leave(scope, failed->status, failed->message);
}

void tg_scope_release(tg_scope *scope) {
  for (struct tg_cleanup *c = scope->cleanups; c; c = c->previous) c->run(c->resource);
  while (scope->chunks) {
    struct tg_chunk *chunk = scope->chunks;
    scope->chunks = chunk->previous;
    tg_heap_free(chunk, chunk->bytes);
  }
  scope->cleanups = nullptr;
  scope->next = scope->end = nullptr;
  scope->grown = 0;
}

static char *add_chunk(tg_scope *scope, size_t bytes) {
  if (bytes > PTRDIFF_MAX - sizeof(struct tg_chunk)) return nullptr;
  struct tg_chunk *chunk = tg_heap_allocate(sizeof *chunk + bytes);
  if (!chunk) return nullptr;
  chunk->previous = scope->chunks;
  chunk->bytes = sizeof *chunk + bytes;
  scope->chunks = chunk;
  return chunk->data;
}

static void *take(tg_scope *scope, size_t bytes, size_t alignment) {
  size_t skip = TG_POISON_GAP + (-((uintptr_t)scope->next + TG_POISON_GAP) & (alignment - 1));
  size_t room = scope->next ? (size_t)(scope->end - scope->next) : 0;
  if (skip >= room || bytes > room - skip) {
    size_t size = tg_clamp((int64_t)scope->grown, FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES);
    if (bytes > size / 2) return add_chunk(scope, bytes);
    char *fresh = add_chunk(scope, size);
    if (!fresh) return nullptr;
    TG_POISON(fresh, size);
    scope->next = fresh;
    scope->end = fresh + size;
    scope->grown += size;
    skip = 0;
  }
  char *block = scope->next + skip;
  scope->next = block + bytes;
  TG_UNPOISON(block, bytes);
  return block;
}

static void *take_or_raise(tg_scope *scope, size_t count, size_t size, size_t alignment) {
  size_t bytes;
  void *block = ckd_mul(&bytes, count, size) ? nullptr : take(scope, bytes, alignment);
  if (!block)
    tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory: %.0f bytes were needed",
             (double)count * (double)size);
  return block;
}

void *tg_allocate(tg_scope *scope, size_t count, size_t size) {
  return memset(take_or_raise(scope, count, size, SCALAR_ALIGNMENT), 0, count * size);
}

void *tg_duplicate(tg_scope *scope, const void *items, size_t count, size_t size) {
  void *copy = take_or_raise(scope, count, size, SCALAR_ALIGNMENT);
  return count ? memcpy(copy, items, count * size) : copy;
}

void *tg_allocate_data(tg_scope *scope, size_t bytes) {
  return take_or_raise(scope, bytes, 1, TG_ALIGNMENT);
}

void tg_defer(tg_scope *scope, void (*cleanup)(void *), void *resource) {
  struct tg_cleanup *entry = take(scope, sizeof *entry, SCALAR_ALIGNMENT);
  if (!entry) {
    cleanup(resource);
    tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory");
  }
  *entry = (struct tg_cleanup){scope->cleanups, cleanup, resource};
  scope->cleanups = entry;
}

static void release_child(void *child) { tg_scope_release(child); }

tg_scope *tg_child_scope(tg_scope *parent) {
  tg_scope *child = TG_NEW(parent, tg_scope);
  child->parent = parent;
  tg_defer(parent, release_child, child);
  return child;
}
