/* Tegula's C API: read a program, compile it, and run it on arrays.
 *
 * A function that can fail returns a status, and tg_last_error() then says why. Nothing here
 * prints, exits or aborts. Programs and executables are immutable, so threads may share them.
 * Pointer arguments are borrowed for the call, unless a comment says otherwise. */
#ifndef TEGULA_TEGULA_H
#define TEGULA_TEGULA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tegula/array.h>

#define TG_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The library ---- */

TG_API const char *tg_version(void);
/* The instruction set in use: "avx512", "avx2", "neon" or "baseline". */
TG_API const char *tg_instruction_set(void);
/* This thread's latest failure, as "file:line:column: error: cause". */
TG_API const char *tg_last_error(void);

/* Caps what the library holds at once, in the whole process. 0, the default, is no cap. */
TG_API void tg_set_memory_limit(size_t bytes);
TG_API size_t tg_memory_in_use(void);
/* Gives the idle memory that is kept for later runs back to the system. */
TG_API void tg_trim_memory(void);

/* Has long loops call `should_stop` now and then, on the thread that started the run. If it
 * returns true, the run ends with TG_INTERRUPTED. NULL turns this off. */
TG_API void tg_set_interrupt_check(bool (*should_stop)(void));

/* Frees text that the library returned. */
TG_API void tg_string_free(char *text);

/* ---- Arrays ---- */

/* As MLIR spells it: "f32". */
TG_API const char *tg_dtype_name(tg_dtype dtype);
TG_API size_t tg_dtype_size(tg_dtype dtype);
/* These two take a shape with no dynamic dimension. */
TG_API int64_t tg_shape_count(const tg_shape *shape);
TG_API size_t tg_shape_bytes(const tg_shape *shape);

/* Uninitialised memory from the library's pool, aligned to 64 bytes. NULL on failure. */
TG_API void *tg_memory_allocate(size_t bytes);
/* `bytes` is what the block was allocated with. NULL is ignored. */
TG_API void tg_memory_free(void *block, size_t bytes);
/* Frees the data of an array that the library made, and sets it to NULL. */
TG_API void tg_array_free(tg_array *array);
/* Makes a row-major copy of an array with any strides. */
TG_API tg_status tg_array_copy(const tg_array *array, tg_array *copy);

/* Makes an array of seeded values: floats in [-1, 1), random Booleans, and small integers. */
TG_API tg_status tg_array_random(const tg_shape *shape, uint64_t seed, tg_array *array);
/* A row-major array's type and values, with the middle of long dimensions left out. */
TG_API tg_status tg_array_to_string(const tg_array *array, char **text);

/* ---- Files ---- */

/* Reads a .npy file into a row-major array, to be freed with tg_array_free. NumPy saves the types
 * that it lacks as raw bytes: two of those read as bf16, and one as ui8. */
TG_API tg_status tg_npy_load(const char *path, tg_array *array);
/* Writes an array to each path. Until all are written in full, no existing file is changed. */
TG_API tg_status tg_npy_save(const char *const *paths, const tg_array *arrays, int count);

/* A safetensors file, mapped into memory. Its arrays are read-only. */
typedef struct tg_weights_file {
  const tg_weight *weights;
  int count;
} tg_weights_file;

TG_API tg_status tg_weights_open(const char *path, tg_weights_file **file);
/* Not before the executables that use its weights are released. NULL is ignored. */
TG_API void tg_weights_close(tg_weights_file *file);

/* These write a file whole or not at all. The weights must have distinct names. */
TG_API tg_status tg_weights_save(const char *path, const tg_weight *weights, int count);
TG_API tg_status tg_file_save(const char *path, const void *bytes, size_t length);

/* ---- Programs ---- */

typedef struct tg_program tg_program;

/* Reads and verifies StableHLO or TTNN text, or StableHLO bytecode. `name` is for messages. */
TG_API tg_status tg_program_read(const char *name, const void *bytes, size_t length,
                                 tg_program **program);
/* The same from a file. "-" is standard input. */
TG_API tg_status tg_program_load(const char *path, tg_program **program);
/* Executables keep their program alive. NULL is ignored. */
TG_API void tg_program_release(tg_program *program);

/* Lends `visit` each section of a file that "// -----" lines split. A section that fails to read
 * comes as NULL, with its reason in tg_last_error(). */
TG_API tg_status tg_program_load_sections(const char *path,
                                          void (*visit)(void *context, tg_program *section),
                                          void *context);

typedef struct tg_function_summary {
  const char *name; /* owned by the program */
  bool is_public;
  int argument_count;
} tg_function_summary;

TG_API int tg_program_function_count(const tg_program *program);
TG_API tg_function_summary tg_program_function(const tg_program *program, int index);

/* ---- Compiling ---- */

/* An option of the target, such as {"tiling", "collapsed"}. */
typedef struct tg_setting {
  const char *name, *value;
} tg_setting;

/* All zeros, or a NULL pointer, gives the defaults. */
typedef struct tg_options {
  const char *entry;  /* "main", or else the only public function */
  int threads;        /* the CPUs that the process may use */
  const char *target; /* "cpu"; or "wormhole" or "blackhole" */
  const tg_setting *settings;
  int setting_count;
  const tg_weight *weights;
  int weight_count;
  bool reference;  /* run on the slow reference evaluator */
  bool no_folding; /* leave ops on constants to the kernels */
  bool verify;     /* verify after every pass, as TEGULA_VERIFY=1 does */
} tg_options;

typedef struct tg_executable tg_executable;

TG_API tg_status tg_compile(tg_program *program, const tg_options *options,
                            tg_executable **executable);
/* NULL is ignored. */
TG_API void tg_executable_release(tg_executable *executable);

/* Prints the program at one stage of compiling: "stablehlo" (as read), "normalised", "simplified",
 * "lowered", "ttnn", "plan" or "python". Only the shapes of `inputs` are used, and only by a
 * program with dynamic dimensions. Free the text with tg_string_free. */
TG_API tg_status tg_program_emit(tg_program *program, const tg_options *options,
                                 const tg_array *inputs, int input_count, const char *stage,
                                 char **text);

/* ---- Running ---- */

typedef struct tg_port {
  const char *name; /* from the argument's location; may be NULL */
  tg_shape shape;   /* sizes may be TG_DYNAMIC */
  int position;     /* among the program's arguments, frozen ones included, or its results */
  int donated_to;   /* the output that may take this input's place, or -1 */
} tg_port;

/* The inputs are the arguments that are not frozen. Tuples are flattened. */
typedef struct tg_signature {
  const tg_port *inputs, *outputs;
  int input_count, output_count;
  bool is_dynamic;
} tg_signature;

/* Owned by the executable. */
TG_API const tg_signature *tg_executable_signature(const tg_executable *executable);

/* Checks the inputs, which may have any strides, and runs. An output whose data is NULL is
 * allocated, and is then freed with tg_array_free. Any other must be row-major, have the right
 * shape, and overlap nothing, except that it may be the very input that is donated to it. */
TG_API tg_status tg_run(tg_executable *executable, const tg_array *inputs, int input_count,
                        tg_array *outputs, int output_count);

/* Checks the inputs' shapes, and gives an executable for just those, with no dynamic dimension.
 * The most recently used are cached. Release the result. */
TG_API tg_status tg_specialise(tg_executable *executable, const tg_array *inputs, int input_count,
                               tg_executable **specialised);

/* The cheapest call. It checks nothing: the executable is not dynamic, and each pointer is to
 * row-major data of the signature's shape, aligned to its elements. Overlap is as for tg_run. */
TG_API tg_status tg_run_unchecked(const tg_executable *executable, void *const *inputs,
                                  void *const *outputs);

typedef struct tg_statistics {
  int threads;
  int ops, host_ops; /* host ops run on the reference evaluator; checks count as neither */
  bool is_brief;     /* a run is sure to take no more than some microseconds */
} tg_statistics;

/* A dynamic executable has no ops until it is specialised. */
TG_API tg_statistics tg_executable_statistics(const tg_executable *executable);

/* Runs `runs` times, timing each step. `table` lists the steps, the slowest first. `trace`, which
 * may be NULL, is JSON that Perfetto opens. Free both with tg_string_free. */
TG_API tg_status tg_executable_profile(tg_executable *executable, const tg_array *inputs,
                                       int input_count, int runs, char **table, char **trace);

#ifdef __cplusplus
}
#endif

#endif
