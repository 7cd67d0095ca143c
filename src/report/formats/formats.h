/* Printing a report in a format, by name. <tegula/report.h> has the names. */
#pragma once

#include "report/report.h"

const char *tg_format_report(tg_scope *scope, const tg_report *report, const char *format);
void tg_save_report(tg_scope *scope, const tg_report *report, const char *format, const char *path);

/* Does nothing if it exists. */
void tg_make_folder(tg_scope *scope, const char *path);
