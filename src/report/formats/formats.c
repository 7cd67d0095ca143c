#include "report/formats/formats.h"

#include "files/file.h"
#include "report/formats/table.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
  const char *name, *extension;
  tg_writer *write;
} formats[] = {{"text", ".txt", nullptr},
               {"markdown", ".md", tg_write_markdown},
               {"json", ".json", tg_write_tables_as_json},
               {"html", ".html", tg_write_html},
               {"csv", ".csv", nullptr}};

const char *tg_format_report(tg_scope *scope, const tg_report *report, const char *format) {
  const tg_table *tables = tg_tabulate(scope, report);
  tg_text text = {.scope = scope};
  tg_print(&text, "%s", "");
  if (!strcmp(format, "text")) {
    tg_write_text(&text, report, tables);
    return text.data;
  }
  if (!strcmp(format, "csv")) format = "csv:stablehlo";
  for (int t = 0; t < TG_TABLE_COUNT; t++)
    if (!strncmp(format, "csv:", 4) && !strcmp(format + 4, tables[t].key)) {
      tg_write_csv(&text, &tables[t]);
      return text.data;
    }
  for (size_t i = 0; i < TG_COUNT_OF(formats); i++)
    if (formats[i].write && !strcmp(format, formats[i].name)) {
      formats[i].write(&text, tables);
      return text.data;
    }
  tg_raise(scope, TG_BAD_ARGUMENT, nullptr,
           "unknown format '%s'; try text, markdown, json, csv or html", format);
}

/* NULL if the path has no known extension. */
static const char *format_of(const char *path) {
  const char *extension = strrchr(path, '.');
  for (size_t i = 0; extension && i < TG_COUNT_OF(formats); i++)
    if (!strcmp(extension, formats[i].extension)) return formats[i].name;
  return nullptr;
}

void tg_make_folder(tg_scope *scope, const char *path) {
  if (mkdir(path, 0777) && errno != EEXIST)
    tg_bad_file(scope, path, "cannot make the folder: %s", strerror(errno));
}

static tg_output_file text_file(tg_scope *scope, const char *path, const char *text) {
  tg_bytes whole = {text, strlen(text)};
  return (tg_output_file){path, tg_duplicate(scope, &whole, 1, sizeof whole), 1};
}

static void save_pages(tg_scope *scope, const tg_report *report, const char *folder) {
  const tg_table *tables = tg_tabulate(scope, report);
  tg_strings names = tg_page_names(scope, tables);
  TG_LIST(tg_output_file) files = {};
  tg_text index = {.scope = scope};
  tg_write_markdown_index(&index, tables);
  TG_PUSH(scope, files, text_file(scope, tg_format(scope, "%s/index.md", folder), index.data));
  TG_EACH(name, names) {
    tg_text page = {.scope = scope};
    tg_write_markdown_page(&page, tables, *name);
    TG_PUSH(scope, files, text_file(scope, tg_format(scope, "%s/%s.md", folder, *name), page.data));
  }
  tg_make_folder(scope, folder);
  tg_write_files(scope, files.items, files.count);
}

void tg_save_report(tg_scope *scope, const tg_report *report, const char *format,
                    const char *path) {
  const char *implied = format_of(path);
  if (!format) format = implied ? implied : "text";
  if (!strcmp(format, "markdown") && !implied) {
    save_pages(scope, report, path);
    return;
  }
  tg_output_file file = text_file(scope, path, tg_format_report(scope, report, format));
  tg_write_files(scope, &file, 1);
}
