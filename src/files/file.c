#include "files/file.h"

#include "base/dtype.h"
#include "base/ints.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Below this, reading is quicker than mapping. */
enum { SMALLEST_MAPPED_BYTES = 1 << 16 };

typedef struct open_file {
  int descriptor;
  void *mapping;
  size_t mapped_bytes;
} open_file;

const char *tg_file_name(const char *path) { return strcmp(path, "-") ? path : "<stdin>"; }

void tg_bad_file(tg_scope *scope, const char *path, const char *format, ...) {
  char cause[TG_MESSAGE_BYTES / 2];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  tg_raise(scope, TG_BAD_FILE, &(tg_location){.file = tg_file_name(path)}, "%s", cause);
}

size_t tg_stored_bytes(tg_scope *scope, const char *path, const tg_shape *shape) {
  tg_ints dims = {shape->dims, shape->rank};
  int64_t bound = tg_bytes_of(shape->dtype);
  for (int d = 0; d < dims.count; d++)
    if (ckd_mul(&bound, bound, tg_max(dims.at[d], 1)) || bound > TG_MAX_TENSOR_BYTES)
      tg_bad_file(scope, path, "an array of shape %s is over the limit of %lld bytes",
                  tg_ints_text(scope, dims), TG_MAX_TENSOR_BYTES);
  return tg_ints_product(dims) * tg_bytes_of(shape->dtype);
}

static void close_descriptor(open_file *file) {
  if (file->descriptor >= 0) close(file->descriptor);
  file->descriptor = -1;
}

static void close_file(void *resource) {
  open_file *file = resource;
  close_descriptor(file);
  if (file->mapping) munmap(file->mapping, file->mapped_bytes);
}

static tg_bytes map_whole(tg_scope *scope, const char *path, open_file *file, size_t bytes) {
  void *mapping = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
  if (mapping == MAP_FAILED) tg_bad_file(scope, path, "cannot map it: %s", strerror(errno));
  file->mapping = mapping;
  file->mapped_bytes = bytes;
  return (tg_bytes){mapping, bytes};
}

static tg_bytes read_to_end(tg_scope *scope, const char *path, int descriptor) {
  tg_text text = {.scope = scope};
  char block[1 << 14];
  for (;;) {
    ssize_t count = read(descriptor, block, sizeof block);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) tg_bad_file(scope, path, "cannot read it: %s", strerror(errno));
    tg_write(&text, block, count);
    if (!count) return (tg_bytes){text.data, text.length};
  }
}

tg_bytes tg_read_file(tg_scope *scope, const char *path) {
  if (!strcmp(path, "-")) return read_to_end(scope, path, STDIN_FILENO);
  open_file *file = TG_NEW(scope, open_file);
  file->descriptor = -1;
  tg_defer(scope, close_file, file);
  file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
  struct stat facts;
  if (file->descriptor < 0 || fstat(file->descriptor, &facts))
    tg_bad_file(scope, path, "cannot open it: %s", strerror(errno));
  tg_bytes bytes = S_ISREG(facts.st_mode) && facts.st_size >= SMALLEST_MAPPED_BYTES
                       ? map_whole(scope, path, file, facts.st_size)
                       : read_to_end(scope, path, file->descriptor);
  close_descriptor(file);
  return bytes;
}
