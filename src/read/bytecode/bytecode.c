/* The header, and the sections that hold tables. */
#include "read/bytecode/bytecode.h"

#include "read/bytecode/decoder.h"

enum { STRINGS, DIALECTS, ENTRIES, ENTRY_SIZES, OPS, PROPERTIES = 8, SECTION_COUNT };
enum { FORMAT_VERSION = 6, NEWEST_MAJOR = 1, NEWEST_MINOR = 20 };

typedef struct job {
  tg_decoder decoder;
  tg_span bytes;
  tg_raw_block *top;
} job;

static int take_version_part(tg_span *text) {
  int value = 0;
  for (; text->length; text->at++, text->length--) {
    if (*text->at < '0' || *text->at > '9') return text->at++, text->length--, value;
    value = (int)tg_min(value * 10 + (*text->at - '0'), 100000);
  }
  return value;
}

static void read_header(tg_decoder *d, tg_span *in) {
  static const char prefix[] = "StableHLO_v";
  tg_scope *scope = d->reader->scope;
  tg_take_bytes(d, in, 4);
  uint64_t format = tg_take_varint(d, in);
  tg_span producer = {in->at, 0};
  while (tg_take_byte(d, in)) producer.length++;
  if (!tg_span_starts(producer, prefix))
    tg_raise(scope, TG_UNSUPPORTED, nullptr,
             "this is MLIR bytecode from \"%.*s\", not a StableHLO portable artifact; pass the "
             "module's text, or serialize it with stablehlo.serialize_portable_artifact",
             TG_SHOWN(producer));
  tg_take_bytes(d, &producer, strlen(prefix));
  tg_span rest = producer;
  int major = take_version_part(&rest), minor = take_version_part(&rest);
  if (format != FORMAT_VERSION || major > NEWEST_MAJOR ||
      (major == NEWEST_MAJOR && minor > NEWEST_MINOR))
    tg_raise(scope, TG_UNSUPPORTED, nullptr,
             "this bytecode is StableHLO %.*s in format %llu, and Tegula reads 1.0 to %d.%d in "
             "format %d; serialize it for one of those, or pass its text",
             TG_SHOWN(producer), (unsigned long long)format, NEWEST_MAJOR, NEWEST_MINOR,
             FORMAT_VERSION);
}

/* The lengths come first, and last to first. Each counts a final NUL. */
static void read_strings(tg_decoder *d, tg_span in) {
  int count = d->strings.count = tg_take_count(d, &in);
  tg_span *strings = d->strings.items = TG_NEW_ARRAY(d->reader->scratch, tg_span, count);
  for (int i = count - 1; i >= 0; i--) strings[i].length = tg_take_varint(d, &in);
  for (int i = 0; i < count; i++) {
    strings[i] = tg_take_bytes(d, &in, strings[i].length);
    strings[i].length -= strings[i].length > 0;
  }
}

static tg_span take_flagged_string(tg_decoder *d, tg_span *in, bool *flag) {
  return d->strings.items[tg_checked_index(d, tg_take_flagged(d, in, flag), d->strings.count)];
}

static void read_dialects(tg_decoder *d, tg_span in) {
  bool flag;
  for (int count = tg_take_count(d, &in); count; count--) {
    TG_PUSH(d->reader->scratch, d->dialects, take_flagged_string(d, &in, &flag));
    if (flag) tg_take_section(d, &in, &(int){}); /* the dialect's version */
  }
  tg_take_varint(d, &in); /* how many op names follow */
  while (in.length) {
    tg_span dialect = TG_TAKE_ITEM(d, &in, d->dialects);
    for (int count = tg_take_count(d, &in); count; count--)
      TG_PUSH(d->reader->scratch, d->op_names,
              tg_name_op(d, dialect, take_flagged_string(d, &in, &flag)));
  }
}

static void read_entries(tg_decoder *d, tg_span sizes, tg_span data) {
  int attribute_count = tg_take_count(d, &sizes);
  tg_take_count(d, &sizes);
  while (sizes.length) {
    tg_table_entry entry = {.dialect = TG_TAKE_ITEM(d, &sizes, d->dialects)};
    for (int count = tg_take_count(d, &sizes); count; count--) {
      entry.bytes = tg_take_bytes(d, &data, tg_take_flagged(d, &sizes, &entry.is_binary));
      if (d->attributes.count < attribute_count)
        TG_PUSH(d->reader->scratch, d->attributes, entry);
      else
        TG_PUSH(d->reader->scratch, d->types, entry);
    }
  }
}

static void read_properties(tg_decoder *d, tg_span in) {
  for (int count = in.length ? tg_take_count(d, &in) : 0; count; count--)
    TG_PUSH(d->reader->scratch, d->properties, tg_take_bytes(d, &in, tg_take_varint(d, &in)));
}

static void read_file(tg_scope *, void *context) {
  job *work = context;
  tg_decoder *d = &work->decoder;
  tg_span in = work->bytes, sections[SECTION_COUNT] = {};
  read_header(d, &in);
  while (in.length) {
    int id;
    tg_span section = tg_take_section(d, &in, &id);
    sections[tg_checked_index(d, id, SECTION_COUNT)] = section;
  }
  read_strings(d, sections[STRINGS]);
  read_dialects(d, sections[DIALECTS]);
  read_entries(d, sections[ENTRY_SIZES], sections[ENTRIES]);
  read_properties(d, sections[PROPERTIES]);
  tg_take_block(d, &sections[OPS], work->top, 0, 0);
}

static tg_location place_of(void *context) {
  return (tg_location){.file = ((job *)context)->decoder.reader->file};
}

tg_raw_block *tg_parse_bytecode(tg_reader *reader, tg_span bytes) {
  job work = {{.reader = reader}, bytes, TG_NEW(reader->scratch, tg_raw_block)};
  tg_parse_with_places(reader, read_file, place_of, &work);
  return work.top;
}
