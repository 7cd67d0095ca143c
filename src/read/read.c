#include "read/read.h"

#include "read/bytecode/bytecode.h"
#include "read/import/import.h"
#include "read/text/text.h"

static tg_span bytes_of(tg_source source) { return (tg_span){source.bytes, source.length}; }

/* What a file that is not text seems to be, or NULL. */
static const char *other_kind(tg_source source) {
  static const struct {
    const char *magic, *kind;
  } kinds[] = {
      {"\x93NUMPY", "a NumPy array"},
      {"PK\3\4", "a zip archive, such as a PyTorch checkpoint or an .npz file"},
      {"\x1f\x8b", "compressed with gzip"},
      {"\x7f"
       "ELF",
       "a compiled program"},
      {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
      {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
      {"HloModule", "XLA's HLO text; pass what lower(...).as_text() gives"},
      {"version https://git-lfs", "a Git LFS pointer"},
  };
  for (size_t i = 0; i < TG_COUNT_OF(kinds); i++)
    if (tg_span_starts(bytes_of(source), kinds[i].magic)) return kinds[i].kind;
  if (source.length > 9 && !source.bytes[7] && source.bytes[8] == '{') return "a safetensors file";
  if (source.length && memchr(source.bytes, 0, tg_min((int64_t)source.length, 256)))
    return "binary data";
  return nullptr;
}

tg_module *tg_read(tg_scope *scope, tg_source source) {
  tg_reader reader = {.scope = scope, .scratch = tg_child_scope(scope)};
  if (source.name) reader.file = tg_copy_string(scope, source.name, strlen(source.name));
  tg_location file = {.file = reader.file};
  if (!source.length) tg_raise(scope, TG_BAD_PROGRAM, &file, "the file is empty");
  tg_span artifact = tg_unwrap_exported(bytes_of(source));
  const char *kind = tg_is_bytecode(artifact) ? nullptr : other_kind(source);
  if (kind)
    tg_raise(scope, TG_BAD_PROGRAM, &file,
             "this is not StableHLO text or bytecode: it seems to be %s", kind);
  tg_module *module =
      tg_import(&reader, tg_is_bytecode(artifact) ? tg_parse_bytecode(&reader, artifact)
                                                  : tg_parse_text(&reader, source));
  tg_scope_release(reader.scratch);
  return module;
}

static bool is_separator(tg_span line) {
  while (line.length && (*line.at == ' ' || *line.at == '\t')) line.at++, line.length--;
  return tg_span_starts(line, "// -----") && !tg_span_starts(line, "// ------");
}

tg_sources tg_split_sections(tg_scope *scope, tg_source source) {
  tg_sources sections = {};
  tg_source rest = source;
  int lines = source.lines_before;
  bool is_text = !tg_is_bytecode(tg_unwrap_exported(bytes_of(source)));
  for (size_t at = 0; is_text && at < source.length;) {
    const char *start = source.bytes + at, *newline = memchr(start, '\n', source.length - at);
    tg_span line = {start, newline ? (size_t)(newline + 1 - start) : source.length - at};
    at += line.length;
    lines++;
    if (!is_separator(line)) continue;
    rest.length = start - rest.bytes;
    if (rest.length) TG_PUSH(scope, sections, rest);
    rest = (tg_source){source.name, source.bytes + at, source.length - at, lines};
  }
  if (rest.length || !sections.count) TG_PUSH(scope, sections, rest);
  return sections;
}
