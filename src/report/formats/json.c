/* JSON, and the HTML page that holds it. */
#include "files/json.h"
#include "report/formats/table.h"

#include <math.h>
#include <string.h>

static const unsigned char page[] = {
#embed "page.html" suffix(, )
    0};

/* Names from a program need not be valid UTF-8. */
static json_t *words_as_json(tg_scope *scope, const char *words) {
  json_t *valid = json_string(words);
  if (valid) return valid;
  char *ascii = tg_copy_string(scope, words, strlen(words));
  for (char *at = ascii; *at; at++)
    if (*at & 0x80) *at = '?';
  return json_string(ascii);
}

/* JSON has no NaN or infinity, so those are strings. */
static json_t *cell_as_json(tg_scope *scope, tg_column_kind kind, tg_cell cell) {
  if (cell.words) return words_as_json(scope, cell.words);
  if (!cell.has_number) return json_null();
  if (!isfinite(cell.number)) return json_string(isnan(cell.number) ? "nan" : "inf");
  bool is_whole = (kind == TG_COUNT || kind == TG_BYTES) && cell.number < 0x1p63;
  return is_whole ? json_integer((json_int_t)cell.number) : json_real(cell.number);
}

static void require(tg_scope *scope, int status) {
  if (status) tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory for the report's JSON");
}

static json_t *tables_as_json(tg_scope *scope, const tg_table *tables) {
  json_t *root = tg_own_json(scope, json_object());
  for (const tg_table *table = tables; table < tables + TG_TABLE_COUNT; table++) {
    json_t *rows = json_array();
    require(scope, json_object_set_new(root, table->key, rows));
    TG_EACH(row, table->rows) {
      json_t *object = json_object();
      require(scope, json_array_append_new(rows, object));
      for (int c = 0; c < table->column_count; c++)
        require(scope, json_object_set_new(object, table->columns[c].key,
                                           cell_as_json(scope, table->columns[c].kind, (*row)[c])));
    }
  }
  return root;
}

static json_t *columns_as_json(tg_scope *scope, const tg_table *tables) {
  static const char *const kinds[] = {"words", "count", "bytes", "pcc", "error"};
  json_t *root = tg_own_json(scope, json_object());
  for (const tg_table *table = tables; table < tables + TG_TABLE_COUNT; table++) {
    json_t *columns = json_array();
    require(scope, json_object_set_new(root, table->key, columns));
    for (int i = 0; i < table->column_count; i++) {
      const tg_column *c = &table->columns[i];
      require(scope, json_array_append_new(columns, json_pack("{ssssss}", "title", c->title, "key",
                                                              c->key, "kind", kinds[c->kind])));
    }
  }
  return root;
}

void tg_write_tables_as_json(tg_text *text, const tg_table *tables) {
  tg_write_json(text, tables_as_json(text->scope, tables));
  tg_print(text, "\n");
}

void tg_write_html(tg_text *text, const tg_table *tables) {
  static const char marker[] = "{{report}}";
  tg_scope *scope = text->scope;
  const char *start = (const char *)page, *gap = strstr(start, marker);
  json_t *data = tg_own_json(scope, json_pack("{sOsO}", "columns", columns_as_json(scope, tables),
                                              "rows", tables_as_json(scope, tables)));
  tg_text json = {.scope = scope};
  tg_write_json(&json, data);
  tg_write(text, start, gap - start);
  /* With no '<' in the data, nothing in it can close its element. */
  for (const char *at = json.data; *at; at++)
    tg_write(text, *at == '<' ? "\\u003c" : at, *at == '<' ? 6 : 1);
  tg_print(text, "%s", gap + strlen(marker));
}
