/* One SSA graph for both op sets.
 *
 * A pass never edits its input: it builds a new module (see ir/rewrite.h), which shares types,
 * locations and constant data with the old one. So there are no use lists; a pass that needs facts
 * about values keeps an array indexed by their ids. */
#pragma once

#include "base/list.h"
#include "ir/ops.h"
#include "ir/type.h"

typedef struct tg_op tg_op;

typedef struct tg_value {
  const tg_type *type;
  tg_op *op; /* NULL for a block's argument */
  int index; /* among the op's results, or the block's arguments */
  int id;    /* unique in the module, and below its value_count */
} tg_value;

typedef TG_LIST(tg_value *) tg_values;

/* A list that lasts to the end of the enclosing block, and must not grow. */
#define TG_VALUES(...)                               \
  ((tg_values){.items = (tg_value *[]){__VA_ARGS__}, \
               .count = TG_COUNT_OF(((tg_value *[]){__VA_ARGS__}))})

/* A function's body or an op's region. Its ops may use the values of enclosing blocks. */
typedef struct tg_block {
  tg_values arguments;
  TG_LIST(tg_op *) ops;
  tg_values results; /* what its terminator returns */
} tg_block;

/* The scalar entries of a dictionary whose keys are not ours. */
typedef struct tg_entry {
  const char *name;
  const char *string; /* NULL for a number or a Boolean */
  double number;
} tg_entry;

typedef TG_LIST(tg_entry) tg_dictionary;

typedef struct tg_attr {
  tg_key key;
  union {
    int64_t integer; /* INT, BOOL and ENUM */
    double real;
    tg_ints ints;
    const char *string;
    tg_tensor tensor;
    tg_dictionary dictionary;
  };
} tg_attr;

struct tg_op {
  tg_opcode code;
  int operand_count, result_count;
  tg_value **operands, **results;
  TG_LIST(tg_attr) attrs;
  TG_LIST(tg_block *) regions;
  const tg_location *location;
};

typedef struct tg_parameter {
  const char *name;   /* from the argument's location; may be NULL */
  int aliased_result; /* tf.aliasing_output, or -1 */
  bool is_frozen;     /* its data is fixed when the program is compiled */
} tg_parameter;

typedef struct tg_function {
  const char *name;
  bool is_public;
  tg_block *body;
  tg_parameter *parameters; /* one for each argument of the body */
  const tg_location *location;
} tg_function;

typedef struct tg_module {
  TG_LIST(tg_function *) functions;
  int value_count;
} tg_module;

/* The type of an op's first result, and of one of its operands. */
static inline const tg_type *tg_result_type(const tg_op *op) { return op->results[0]->type; }
static inline const tg_type *tg_operand_type(const tg_op *op, int index) {
  return op->operands[index]->type;
}
static inline tg_values tg_operands(const tg_op *op) {
  return (tg_values){.items = op->operands, .count = op->operand_count};
}

/* The op that makes `value` if it has that opcode, or NULL. */
static inline const tg_op *tg_made_by(const tg_value *value, tg_opcode code) {
  return value->op && value->op->code == code ? value->op : nullptr;
}

/* NULL if absent. */
const tg_attr *tg_find_attr(const tg_op *op, tg_key key);
/* These give zero, an empty list or NULL for an absent attribute. */
int64_t tg_get_int(const tg_op *op, tg_key key);
double tg_get_real(const tg_op *op, tg_key key);
tg_ints tg_get_ints(const tg_op *op, tg_key key);
const char *tg_get_string(const tg_op *op, tg_key key);
const tg_tensor *tg_get_tensor(const tg_op *op, tg_key key);

/* NULL if absent. */
const tg_function *tg_find_function(const tg_module *module, const char *name);

/* Whether the op, or any op in its regions, has an effect. */
bool tg_has_effect(const tg_op *op);

/* The values from outside that the op's regions use, each once, in order of first use. */
tg_values tg_captures(tg_scope *scope, const tg_op *op);

/* How many times each value is used as an operand or returned, by id. */
int *tg_count_uses(tg_scope *scope, const tg_module *module);
