/* Op-by-op reports: which TTNN ops a model becomes, in which layouts, and how accurate each is. */
#ifndef TEGULA_REPORT_H
#define TEGULA_REPORT_H

#include <tegula/tegula.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Among the ops to reproduce, it stands for the first bad one, if there is one. */
#define TG_FIRST_BAD_OP (-1)

typedef struct tg_report_options {
  double min_pcc, max_atol; /* what an op needs to count as matching */
  bool shapes_only;         /* lower each op, but run nothing */
  /* For each of these positions along the model, a program with just that op, its inputs and its
   * expected outputs go in a new folder inside `reproducer_folder`. */
  const int *reproduce;
  int reproduce_count;
  const char *reproducer_folder;
  void (*progress)(void *context, int done, int total); /* after each op; may be NULL */
  void *context;
} tg_report_options;

/* A PCC of 0.99, any finite ATOL, and nothing else set. */
TG_API tg_report_options tg_report_defaults(void);

/* One or more models' ops, merged. Only one thread may add to it at a time. */
typedef struct tg_report tg_report;

TG_API tg_status tg_report_create(tg_report **report);
/* NULL is ignored. */
TG_API void tg_report_release(tg_report *report);

/* Compiles and runs each op of `program`, and compares it with the reference evaluator. With no
 * `inputs` to a program that takes some, each op gets seeded values instead of the model's own. An
 * op that fails is recorded, and is no failure of the call. The pointers to options may be NULL. */
TG_API tg_status tg_report_add(tg_report *report, const char *name, tg_program *program,
                               const tg_options *options, const tg_report_options *report_options,
                               const tg_array *inputs, int input_count);

/* Whether no op, and no model as a whole, failed or missed a threshold. */
TG_API bool tg_report_passed(const tg_report *report);

/* `format` is "text", "markdown", "json", "html" or "csv". CSV holds one table: that of StableHLO
 * ops, or with "csv:ttnn", "csv:steps" or "csv:models", another. Free with tg_string_free. */
TG_API tg_status tg_report_format(const tg_report *report, const char *format, char **text);

/* Writes it to a file. Markdown goes to a folder, a page for each op, unless `path` ends in ".md".
 * If `format` is NULL, the path's extension gives it. */
TG_API tg_status tg_report_save(const tg_report *report, const char *format, const char *path);

#ifdef __cplusplus
}
#endif

#endif
