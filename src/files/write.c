/* Files appear whole or not at all. */
#include "base/text.h"
#include "files/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct draft {
  const char *path;      /* as it was given */
  const char *target;    /* with links followed */
  const char *temporary; /* NULL unless there is one to remove */
  int descriptor;
} draft;

static void discard(void *resource) {
  const draft *file = resource;
  if (file->descriptor >= 0) close(file->descriptor);
  if (file->temporary) unlink(file->temporary);
}

[[noreturn]] static void fail(tg_scope *scope, const draft *file) {
  tg_bad_file(scope, file->path, "cannot write it: %s", strerror(errno));
}

static void open_beside_target(tg_scope *scope, draft *file) {
  static atomic_uint serial;
  const char *slash = strrchr(file->target, '/'), *name;
  int folder_length = slash ? (int)(slash + 1 - file->target) : 0;
  do {
    name = tg_format(scope, "%.*s.tegula-%d-%u", folder_length, file->target, getpid(), serial++);
    file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (file->descriptor < 0 && errno == EEXIST);
  if (file->descriptor >= 0) file->temporary = name;
}

static void open_draft(tg_scope *scope, draft *file) {
  struct stat old;
  bool exists = !stat(file->path, &old);
  char *resolved = tg_allocate(scope, PATH_MAX, 1);
  file->target = realpath(file->path, resolved) ? resolved : file->path;
  if (exists && !S_ISREG(old.st_mode))
    file->descriptor = open(file->path, O_WRONLY | O_CLOEXEC);
  else if (!exists || !access(file->path, W_OK))
    open_beside_target(scope, file);
  if (file->descriptor < 0) fail(scope, file);
  if (exists && file->temporary && fchmod(file->descriptor, old.st_mode & 0777)) fail(scope, file);
}

static void write_piece(tg_scope *scope, const draft *file, tg_bytes piece) {
  while (piece.length) {
    ssize_t written = write(file->descriptor, piece.data, piece.length);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail(scope, file);
    piece = (tg_bytes){piece.data + written, piece.length - written};
  }
}

void tg_write_files(tg_scope *scope, const tg_output_file *files, int count) {
  draft *drafts = TG_NEW_ARRAY(scope, draft, count);
  for (int i = 0; i < count; i++) {
    draft *file = &drafts[i];
    *file = (draft){.path = files[i].path, .descriptor = -1};
    tg_defer(scope, discard, file);
    open_draft(scope, file);
    for (int p = 0; p < files[i].piece_count; p++) write_piece(scope, file, files[i].pieces[p]);
    int closed = close(file->descriptor);
    file->descriptor = -1;
    if (closed) fail(scope, file);
  }
  for (draft *file = drafts; file < drafts + count; file++) {
    if (file->temporary && rename(file->temporary, file->target)) fail(scope, file);
    file->temporary = nullptr;
  }
}
