/* Finding a routine, checking a call's shapes against it, and running it over the batch. */
#include "custom/lapack/lapack.h"

#include "custom/lapack/routine.h"

#include <dlfcn.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY "liblapack.so.3"

static const char type_letters[] = "sdcz";
static const tg_dtype dtypes[] = {TG_F32, TG_F64, TG_C64, TG_C128};

typedef struct addresses {
  _Atomic(void *) own, factoriser;
} addresses;

static _Atomic(tg_lapack_finder *) finder;
static addresses found[TG_LAPACK_ROUTINE_COUNT][TG_COUNT_OF(dtypes)];

void tg_use_lapack_finder(tg_lapack_finder *find) {
  finder = find;
  for (int routine = 0; routine < TG_LAPACK_ROUTINE_COUNT; routine++)
    for (size_t type = 0; type < TG_COUNT_OF(dtypes); type++)
      found[routine][type].own = found[routine][type].factoriser = nullptr;
}

/* Indices of a routine and of a dtype. */
typedef struct target {
  int routine, type;
} target;

static const char *name_of(target t) {
  const tg_lapack_routine *routine = &tg_lapack_routines[t.routine];
  return tg_is_complex(dtypes[t.type]) ? routine->complex_name : routine->real_name;
}

static bool is_call_of(const tg_op *op, const char *text, target t) {
  const char *whole = tg_lapack_routines[t.routine].target, *name = name_of(t);
  if (whole)
    return !strcmp(text, whole) && op->operand_count &&
           tg_operand_type(op, 0)->dtype == dtypes[t.type];
  if (strncmp(text, "lapack_", strlen("lapack_")) != 0) return false;
  text += strlen("lapack_");
  return *text == type_letters[t.type] && !strncmp(text + 1, name, strlen(name)) &&
         !strcmp(text + 1 + strlen(name), "_ffi");
}

static bool find_target(const tg_op *op, target *t) {
  const char *text = tg_get_string(op, TG_KEY_CALL_TARGET_NAME);
  for (t->routine = 0; t->routine < TG_LAPACK_ROUTINE_COUNT; t->routine++)
    for (t->type = 0; t->type < (int)TG_COUNT_OF(dtypes); t->type++)
      if (is_call_of(op, text, *t)) return true;
  return false;
}

bool tg_is_lapack_call(const tg_op *op) { return find_target(op, &(target){}); }

static void *find_in_library(const char *routine) {
  char symbol[16];
  snprintf(symbol, sizeof symbol, "%s_", routine);
  void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  return library ? dlsym(library, symbol) : nullptr;
}

static void *address_of(const tg_lapack_call *call, int type, const char *stem,
                        _Atomic(void *) *known) {
  void *address = *known;
  if (address) return address;
  tg_lapack_finder *find = finder;
  const char *name = tg_format(call->scope, "%c%s", type_letters[type], stem);
  *known = address = (find ? find : find_in_library)(name);
  if (!address)
    tg_raise(call->scope, TG_UNSUPPORTED, call->op->location,
             "this program needs LAPACK's %s; install a LAPACK that provides " LIBRARY, name);
  return address;
}

static void find_addresses(tg_lapack_call *call, target t) {
  addresses *known = &found[t.routine][t.type];
  const char *factoriser = tg_lapack_routines[t.routine].factoriser;
  call->address = address_of(call, t.type, name_of(t), &known->own);
  if (factoriser) call->factoriser = address_of(call, t.type, factoriser, &known->factoriser);
}

void tg_lapack_require(const tg_lapack_call *call, bool holds) {
  if (!holds)
    tg_raise(call->scope, TG_BAD_PROGRAM, call->op->location,
             "@%s does not have the operands, results and attributes that JAX gives it",
             tg_get_string(call->op, TG_KEY_CALL_TARGET_NAME));
}

/* A tensor as a batch of matrices; a vector is one row. */
typedef struct port {
  char *data, *item;
  int64_t rows, columns, element_bytes;
  int copied_from; /* or -1 */
  bool takes_info;
} port;

typedef struct ports {
  port at[TG_LAPACK_MOST_TENSORS];
  int count;
} ports;

static int64_t item_bytes(const port *p) { return p->rows * p->columns * p->element_bytes; }

static tg_dtype dtype_of(char letter, tg_dtype dtype) {
  tg_dtype real = tg_part_dtype(dtype);
  return letter == 'T'    ? dtype
         : letter == 'R'  ? real
         : letter == 'I'  ? TG_I32
         : real == TG_F32 ? TG_C64
                          : TG_C128;
}

static int rank_of(const char *word) { return (int)strcspn(word + 1, " =?!"); }

static port match_word(tg_lapack_call *call, const char *word, tg_ints batch,
                       const tg_tensor *tensor) {
  /* Past this, LAPACK's 32-bit sizes of workspaces overflow. */
  enum { MOST_ELEMENTS = 1 << 28 };
  const tg_type *type = tensor->type;
  int rank = rank_of(word);
  tg_lapack_require(call, type->dtype == dtype_of(*word, call->dtype) &&
                              type->rank == batch.count + rank &&
                              tg_ints_equal(batch, (tg_ints){type->dims, batch.count}));
  int64_t dims[2] = {1, 1};
  for (int d = 0; d < rank; d++) dims[2 - rank + d] = type->dims[batch.count + d];
  if (tg_max(dims[0], 1) * tg_max(dims[1], 1) > MOST_ELEMENTS)
    tg_raise(call->scope, TG_OVER_LIMIT, call->op->location,
             "a matrix for LAPACK has over %d elements", MOST_ELEMENTS);
  for (int d = 0; d < rank; d++) {
    int *size = &call->sizes[word[1 + d] - 'a'];
    tg_lapack_require(call, *size < 0 || *size == dims[2 - rank + d]);
    *size = (int)dims[2 - rank + d];
  }
  const char *mark = word + 1 + rank;
  port p = {tensor->data,
            nullptr,
            dims[0],
            dims[1],
            tg_bytes_of(type->dtype),
            *mark == '=' ? mark[1] - '0' : -1,
            *mark == '!'};
  p.item = tg_allocate(call->scope, item_bytes(&p) + p.element_bytes, 1);
  return p;
}

static ports match(tg_lapack_call *call, const char *words, tg_ints batch, const tg_tensor *tensors,
                   int count, void **items) {
  ports all = {.count = 0};
  for (const char *word = words; *word; word += strcspn(word, " "), word += *word == ' ', items++) {
    if (word[1 + rank_of(word)] == '?' && tg_is_complex(call->dtype)) continue;
    tg_lapack_require(call, all.count < count);
    all.at[all.count] = match_word(call, word, batch, &tensors[all.count]);
    *items = all.at[all.count++].item;
  }
  tg_lapack_require(call, all.count == count);
  return all;
}

TG_INLINE void transpose_elements(char *to, const char *from, int64_t rows, int64_t columns,
                                  int64_t bytes) {
  enum { BLOCK = 16 };
  for (int64_t first = 0; first < rows; first += BLOCK)
    for (int64_t j = 0; j < columns; j++)
      for (int64_t i = first; i < tg_min(first + BLOCK, rows); i++)
        memcpy(to + (j * rows + i) * bytes, from + (i * columns + j) * bytes, bytes);
}

static void transpose(char *to, const char *from, int64_t rows, int64_t columns, int64_t bytes) {
  if (bytes == 4)
    transpose_elements(to, from, rows, columns, 4);
  else if (bytes == 8)
    transpose_elements(to, from, rows, columns, 8);
  else
    transpose_elements(to, from, rows, columns, 16);
}

static void resize(tg_lapack_call *call, tg_workspace *space, tg_dtype dtype) {
  /* An answer in f32 may have been rounded down. */
  double wanted = ceil(tg_load_real(tg_part_dtype(dtype), space->data, 0) * (1 + 0x1p-22));
  if (!(wanted < INT32_MAX))
    tg_raise(call->scope, TG_OVER_LIMIT, call->op->location, "a matrix is too large for LAPACK");
  space->length = (int)fmax(wanted, 1);
  space->data = tg_allocate_data(call->scope, (size_t)space->length * tg_bytes_of(dtype));
}

static void make_workspaces(tg_lapack_call *call, const tg_lapack_routine *routine) {
  call->work = (tg_workspace){TG_NEW_ARRAY(call->scope, double, 2), -1};
  call->real_work = (tg_workspace){TG_NEW(call->scope, double), -1};
  call->integer_work = (tg_workspace){TG_NEW(call->scope, int), -1};
  routine->run(call);
  resize(call, &call->work, call->dtype);
  resize(call, &call->real_work, tg_part_dtype(call->dtype));
  resize(call, &call->integer_work, TG_I32);
}

static void run_item(tg_lapack_call *call, const tg_lapack_routine *routine, const ports *in,
                     const ports *out, int64_t index) {
  for (const port *p = in->at; p < in->at + in->count; p++)
    transpose(p->item, p->data + index * item_bytes(p), p->rows, p->columns, p->element_bytes);
  for (const port *p = out->at; p < out->at + out->count; p++)
    if (p->copied_from >= 0) memcpy(p->item, in->at[p->copied_from].item, item_bytes(p));
  call->info = 0;
  routine->run(call);
  for (const port *p = out->at; p < out->at + out->count; p++)
    transpose(p->data + index * item_bytes(p), p->takes_info ? (char *)&call->info : p->item,
              p->columns, p->rows, p->element_bytes);
}

void tg_run_lapack_call(tg_scope *scope, const tg_op *op, const tg_tensor *inputs,
                        const tg_tensor *outputs) {
  target t;
  tg_lapack_call call = {.scope = scope, .op = op};
  tg_lapack_require(&call, find_target(op, &t) && op->operand_count);
  const tg_lapack_routine *routine = &tg_lapack_routines[t.routine];
  call.dtype = dtypes[t.type];
  memset(call.sizes, -1, sizeof call.sizes);
  tg_ints batch = {inputs->type->dims, inputs->type->rank - rank_of(routine->inputs)};
  tg_lapack_require(&call, batch.count >= 0);
  ports in = match(&call, routine->inputs, batch, inputs, op->operand_count, call.in);
  ports out = match(&call, routine->outputs, batch, outputs, op->result_count, call.out);
  find_addresses(&call, t);
  if (routine->has_workspace) make_workspaces(&call, routine);
  for (int64_t i = 0; i < tg_ints_product(batch); i++) run_item(&call, routine, &in, &out, i);
}
