#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char *make_room(tg_text *text, size_t length) {
  if (length >= text->capacity - text->length) {
    size_t capacity = text->capacity * 2 + length + 1;
    char *moved = tg_allocate(text->scope, capacity, 1);
    if (text->length) memcpy(moved, text->data, text->length);
    text->data = moved;
    text->capacity = capacity;
  }
  return text->data + text->length;
}

void tg_write(tg_text *text, const char *bytes, size_t length) {
  char *end = make_room(text, length);
  if (length) memcpy(end, bytes, length);
  end[length] = '\0';
  text->length += length;
}

TG_PRINTF(2, 0) static void print_list(tg_text *text, const char *format, va_list arguments) {
  char brief[256];
  va_list again;
  va_copy(again, arguments);
  size_t length = tg_max(vsnprintf(brief, sizeof brief, format, again), 0);
  va_end(again);
  if (length < sizeof brief) {
    tg_write(text, brief, length);
  } else {
    vsnprintf(make_room(text, length), length + 1, format, arguments);
    text->length += length;
  }
}

void tg_print(tg_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(text, format, arguments);
  va_end(arguments);
}

char *tg_format(tg_scope *scope, const char *format, ...) {
  tg_text text = {.scope = scope};
  va_list arguments;
  va_start(arguments, format);
  print_list(&text, format, arguments);
  va_end(arguments);
  return text.data;
}

char *tg_copy_string(tg_scope *scope, const char *bytes, size_t length) {
  tg_text text = {.scope = scope};
  tg_write(&text, bytes, length);
  return text.data;
}
