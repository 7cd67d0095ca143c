/* Words, strings, brackets and messages. */
#include "read/import/import.h"
#include "read/text/parser.h"

#include <stdarg.h>
#include <stdio.h>

static void skip_line(tg_parser *p) {
  while (p->at < p->end && *p->at != '\n' && *p->at != '\r') p->at++;
}

static bool is_at_comment(const tg_parser *p) {
  return p->end - p->at >= 2 && p->at[0] == '/' && p->at[1] == '/';
}

void tg_skip_comments(tg_parser *p) {
  while (is_at_comment(p)) {
    skip_line(p);
    while (p->at < p->end && (uint8_t)(*p->at - 1) < ' ') p->at++;
  }
}

tg_location tg_place(tg_parser *p) {
  while (p->counted < p->at) {
    const char *newline = memchr(p->counted, '\n', p->at - p->counted);
    p->counted = newline ? newline + 1 : p->at;
    if (newline) p->line_start = p->counted, p->line += p->line < INT32_MAX;
  }
  int column = (int)tg_clamp(p->at - p->line_start + 1, 1, INT32_MAX);
  return (tg_location){.file = p->reader->file, .line = p->line, .column = column};
}

void tg_fail(tg_parser *p, const char *format, ...) {
  /* An unknown op's own syntax is the likelier cause. */
  tg_refuse_unknown_ops(p->reader);
  char cause[TG_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  tg_location place = tg_place(p);
  size_t left = p->end - p->at;
  bool is_cut = p->reader->op_count && !memchr(p->at, '\n', left) && !memchr(p->at, '}', left);
  tg_raise(p->reader->scope, TG_BAD_PROGRAM, &place, "%s%s", cause,
           is_cut ? " (the file ends here: is it truncated?)" : "");
}

void tg_fail_expecting(tg_parser *p, const char *wanted) {
  char next = tg_peek(p);
  tg_span word = tg_peek_word(p);
  if (p->at == p->end) tg_fail(p, "expected %s", wanted);
  if (word.length) tg_fail(p, "expected %s, but found '%.*s'", wanted, TG_SHOWN(word));
  if (next > ' ' && next < 127) tg_fail(p, "expected %s, but found '%c'", wanted, next);
  tg_fail(p, "expected %s, but found the byte 0x%02X", wanted, (uint8_t)next);
}

void tg_expect(tg_parser *p, char c) {
  if (!tg_accept(p, c)) tg_fail_expecting(p, (char[]){'\'', c, '\'', 0});
}

bool tg_accept_text(tg_parser *p, const char *text) {
  if (tg_peek(p) != *text || !tg_span_starts((tg_span){p->at, p->end - p->at}, text)) return false;
  p->at += strlen(text);
  return true;
}

void tg_expect_text(tg_parser *p, const char *text) {
  if (!tg_accept_text(p, text)) tg_fail_expecting(p, tg_format(p->reader->scratch, "'%s'", text));
}

static tg_span identifier(const tg_parser *p, bool with_hyphens) {
  const char *c = p->at;
  while (c < p->end && (tg_is_letter(*c) || tg_is_digit(*c) || *c == '.' || *c == '$' ||
                        (with_hyphens && *c == '-')))
    c++;
  return (tg_span){p->at, c - p->at};
}

tg_span tg_peek_word(tg_parser *p) {
  return tg_is_letter(tg_peek(p)) ? identifier(p, false) : (tg_span){p->at, 0};
}

tg_span tg_parse_word(tg_parser *p) {
  tg_span word = tg_peek_word(p);
  if (!word.length) tg_fail_expecting(p, "a name");
  p->at += word.length;
  return word;
}

bool tg_accept_word(tg_parser *p, const char *word) {
  return tg_peek(p) == *word && tg_span_is(tg_peek_word(p), word) && tg_accept_text(p, word);
}

tg_span tg_parse_name(tg_parser *p, char sigil) {
  tg_expect(p, sigil);
  if (p->at < p->end && *p->at == '"') return tg_parse_string(p);
  tg_span name = identifier(p, sigil == '%' || sigil == '^');
  if (!name.length) tg_fail_expecting(p, "a name");
  p->at += name.length;
  return name;
}

static tg_span raw_string(tg_parser *p) {
  tg_expect(p, '"');
  for (const char *start = p->at;;) {
    const char *quote = memchr(p->at, '"', p->end - p->at);
    p->at = quote ? quote + 1 : p->end;
    if (!quote) tg_fail(p, "a string is never closed");
    const char *backslashes = quote;
    while (backslashes > start && backslashes[-1] == '\\') backslashes--;
    if ((quote - backslashes) % 2 == 0) return (tg_span){start, quote - start};
  }
}

static int hex_digit(char c) {
  return tg_is_digit(c) ? c - '0' : (unsigned)((c | 32) - 'a') < 6 ? (c | 32) - 'a' + 10 : -1;
}

tg_span tg_parse_string(tg_parser *p) {
  tg_span raw = raw_string(p);
  if (!memchr(raw.at, '\\', raw.length)) return raw;
  char *plain = tg_allocate(p->reader->scratch, raw.length, 1);
  size_t length = 0;
  for (const char *c = raw.at; c < raw.at + raw.length; c++) {
    int byte = (uint8_t)*c;
    if (*c == '\\') {
      c++; /* the closing quote keeps c[1] in bounds */
      if (hex_digit(c[0]) >= 0 && hex_digit(c[1]) >= 0)
        byte = hex_digit(c[0]) * 16 + hex_digit(c[1]), c++;
      else
        byte = *c == 'n' ? '\n' : *c == 't' ? '\t' : (uint8_t)*c;
    }
    plain[length++] = (char)byte;
  }
  return (tg_span){plain, length};
}

/* Steps over one character, string or comment, and returns the change in depth. */
static int skip_piece(tg_parser *p) {
  if (*p->at == '"') return raw_string(p), 0;
  if (is_at_comment(p)) return skip_line(p), 0;
  switch (*p->at++) {
  case '(':
  case '[':
  case '{':
  case '<': return 1;
  case ')':
  case ']':
  case '}':
  case '>': return -1;
  case '-': p->at += p->at < p->end && *p->at == '>'; return 0;
  default: return 0;
  }
}

void tg_skip_group(tg_parser *p) {
  int64_t depth = 0;
  tg_peek(p);
  do {
    if (p->at == p->end) tg_fail(p, "a bracket is never closed");
    depth += skip_piece(p);
  } while (depth > 0);
}

void tg_skip_statement(tg_parser *p) {
  for (int64_t depth = 0; p->at < p->end && (depth > 0 || (*p->at != '\n' && *p->at != '}'));)
    depth += skip_piece(p);
}

bool tg_next_item(tg_parser *p, char closer, int count) {
  if (tg_accept(p, closer)) return false;
  if (count && !tg_accept(p, ','))
    tg_fail_expecting(p, tg_format(p->reader->scratch, "',' or '%c'", closer));
  return !tg_accept(p, closer);
}

void tg_descend(tg_parser *p) {
  if (++p->depth > TG_MAX_NESTING)
    tg_raise(p->reader->scope, TG_OVER_LIMIT, nullptr, "nesting is deeper than the limit of %d",
             TG_MAX_NESTING);
}

void tg_point_at(tg_parser *p, const char *place) {
  if ((uintptr_t)place - (uintptr_t)p->start > (uintptr_t)(p->end - p->start)) return;
  p->at = place;
  p->counted = p->line_start = p->start;
  p->line = p->first_line;
}
