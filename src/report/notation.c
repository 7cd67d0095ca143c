#include "report/notation.h"

#include "ir/passes.h"
#include "ir/print_attrs.h"
#include "ir/spelling.h"

#include <inttypes.h>
#include <string.h>

tg_origin tg_origin_of(tg_scope *scope, const tg_location *location) {
  if (!location) return (tg_origin){};
  tg_origin origin = {.framework_op = location->name, .source = location->source};
  const char *slash = location->name ? strrchr(location->name, '/') : nullptr;
  if (slash) {
    origin.module = tg_copy_string(scope, location->name, slash - location->name);
    origin.framework_op = slash + 1;
  }
  if (!origin.source && location->file)
    origin.source = tg_format(scope, "%s:%d", location->file, location->line);
  return origin;
}

const char *tg_bytes_text(tg_scope *scope, double bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < TG_COUNT_OF(units); unit++) bytes /= 1000;
  return tg_format(scope, "%.3g %s", bytes, units[unit]);
}

static void separate(tg_text *text, const char *separator) {
  if (text->length) tg_print(text, "%s", separator);
}

static void print_numbers(tg_text *text, tg_ints numbers, const char *separator) {
  for (int i = 0; i < numbers.count; i++)
    tg_print(text, "%s%" PRId64, i ? separator : "", numbers.at[i]);
}

static void print_value(tg_text *text, const tg_op *op, const tg_attr *attr) {
  switch (tg_keys[attr->key].kind) {
  case TG_ATTR_INT:
    tg_print(text, "%" PRId64 "%s", attr->integer, tg_is_ttnn(op->code) ? " : i64" : "");
    break;
  case TG_ATTR_BOOL: tg_print(text, attr->integer ? "true" : "false"); break;
  case TG_ATTR_ENUM:
    tg_print(text, "%s", tg_enum_names_of(attr->key)->values[attr->integer]);
    break;
  case TG_ATTR_REAL: tg_print(text, "%.9g", attr->real); break;
  case TG_ATTR_INTS:
    tg_print(text, attr->key == TG_KEY_SLICE_SIZES ? "array<i64: " : "[");
    print_numbers(text, attr->ints, ", ");
    tg_print(text, attr->key == TG_KEY_SLICE_SIZES ? ">" : "]");
    break;
  case TG_ATTR_STRING: tg_print_quoted(text, attr->string, strlen(attr->string)); break;
  case TG_ATTR_TENSOR:
    tg_print(text, "%.9g", tg_load_real(attr->tensor.type->dtype, attr->tensor.data, 0));
    break;
  case TG_ATTR_DICTIONARY:
    TG_EACH(entry, attr->dictionary) {
      tg_print(text, "%s%s = ", entry == attr->dictionary.items ? "" : ", ", entry->name);
      tg_print(text, "%s",
               entry->string ? entry->string : tg_format(text->scope, "%.17g", entry->number));
    }
  }
}

/* A constant's value is data, and no part of its variation. */
static void print_attr(tg_text *text, const tg_op *op, const tg_attr *attr) {
  bool is_empty = tg_keys[attr->key].kind == TG_ATTR_INTS && !attr->ints.count;
  if (is_empty || attr->key == TG_KEY_VALUE) return;
  separate(text, "\n");
  tg_print(text, "%s: ", attr->key == TG_KEY_DIMENSIONS ? "dim" : tg_keys[attr->key].name);
  if (attr->key == TG_KEY_LAYOUT)
    tg_print(text, attr->integer ? "tile" : "row_major");
  else if (attr->key == TG_KEY_COMPUTE_CONFIG)
    tg_print(text, "%d passes, sums in %s", tg_passes_of(attr->integer),
             tg_sums_in_f32(attr->integer) ? "f32" : "bf16");
  else
    print_value(text, op, attr);
}

static void print_attrs(tg_text *text, const tg_op *op) {
  static const tg_key gather_order[] = {
      TG_KEY_OFFSET_DIMS,           TG_KEY_COLLAPSED_SLICE_DIMS,
      TG_KEY_OPERAND_BATCHING_DIMS, TG_KEY_START_INDICES_BATCHING_DIMS,
      TG_KEY_START_INDEX_MAP,       TG_KEY_INDEX_VECTOR_DIM,
      TG_KEY_INDICES_ARE_SORTED,    TG_KEY_SLICE_SIZES};
  if (op->code != TG_OP_GATHER) {
    TG_EACH(attr, op->attrs) print_attr(text, op, attr);
    return;
  }
  for (size_t i = 0; i < TG_COUNT_OF(gather_order); i++) {
    const tg_attr *attr = tg_find_attr(op, gather_order[i]);
    print_attr(text, op, attr ? attr : &(tg_attr){.key = gather_order[i], .ints = {}});
  }
}

static const char *variation_of(tg_scope *scope, const tg_op *op) {
  tg_text text = {.scope = scope};
  for (int i = 0; i < op->operand_count; i++) {
    const tg_type *type = tg_operand_type(op, i);
    separate(&text, "\n");
    tg_print(&text, type->rank ? "Tensor<[" : "Scalar,");
    print_numbers(&text, tg_dims(type), ",");
    if (type->rank) tg_print(&text, "]>,");
  }
  print_attrs(&text, op);
  return text.data;
}

static const char *types_of(tg_scope *scope, const tg_op *op) {
  tg_text text = {.scope = scope};
  for (int i = 0; i < op->operand_count; i++)
    tg_print(&text, "%s%s", tg_dtypes[tg_operand_type(op, i)->dtype].name,
             i + 1 < op->operand_count ? ", " : " -> ");
  for (int i = 0; i < op->result_count; i++)
    tg_print(&text, "%s%s", i ? ", " : "", tg_type_text(scope, op->results[i]->type));
  return text.data;
}

static const char *element_name(const tg_type *type, tg_layout layout) {
  if (!layout.magnitude_bits) return tg_dtypes[type->dtype].name;
  return layout.magnitude_bits == 7 ? "bfloat8_b" : "bfloat4_b";
}

/* "4x8xf32, i32 -> 4xf32". On a card, each is followed by "tile", "rows" or "host". */
static const char *brief_of(tg_scope *scope, const tg_card_program *program, const tg_op *op) {
  tg_text text = {.scope = scope};
  for (int i = 0; i < op->operand_count + op->result_count; i++) {
    const tg_value *value =
        i < op->operand_count ? op->operands[i] : op->results[i - op->operand_count];
    tg_layout layout = program->target ? tg_layout_of(program, value) : (tg_layout){};
    separate(&text, i == op->operand_count ? " -> " : ", ");
    print_numbers(&text, tg_dims(value->type), "x");
    tg_print(&text, "%s%s", value->type->rank ? "x" : "", element_name(value->type, layout));
    if (program->target)
      tg_print(&text, !layout.on_device ? " host" : layout.is_tiled ? " tile" : " rows");
  }
  return text.data;
}

/* A reduction is named with its one op: "stablehlo.reduce_stablehlo.add". */
static const char *name_of(tg_scope *scope, const tg_op *op) {
  bool reduces = op->code == TG_OP_REDUCE || op->code == TG_OP_REDUCE_WINDOW;
  if (!reduces || op->regions.items[0]->ops.count != 1) return tg_ops[op->code].name;
  return tg_format(scope, "%s_%s", tg_ops[op->code].name,
                   tg_ops[op->regions.items[0]->ops.items[0]->code].name);
}

static void print_regions(tg_text *text, const tg_op *op) {
  TG_EACH(region, op->regions)
    TG_EACH(inner, (*region)->ops) {
      tg_print(text, "%s", tg_ops[(*inner)->code].name);
      print_attrs(text, *inner);
      print_regions(text, *inner);
    }
}

typedef struct tensor_cells {
  tg_text shapes, layouts;
  double logical_bytes, padded_bytes;
} tensor_cells;

static void add_tensor(tensor_cells *cells, const tg_card_program *program, const tg_value *value,
                       const tg_type *type) {
  separate(&cells->shapes, "\n");
  tg_print(&cells->shapes, "tensor<[");
  print_numbers(&cells->shapes, tg_dims(type), ",");
  tg_layout layout = program->target ? tg_layout_of(program, value) : (tg_layout){};
  tg_print(&cells->shapes, "%s%s]>", type->rank ? "," : "", element_name(type, layout));
  cells->logical_bytes += (double)tg_logical_bytes(type, layout);
  if (!program->target) return;
  if (layout.on_device)
    cells->padded_bytes += (double)tg_allocated_bytes(program->target, type, layout);
  separate(&cells->layouts, "\n");
  tg_print(&cells->layouts, "%s",
           tg_layout_text(cells->layouts.scope, program->target, type, layout));
}

/* The tables that have collapsed tiles also have the older forms of cumsum and arange. */
tg_ttnn_row tg_describe_ttnn(tg_scope *scope, const tg_card_program *program, const tg_op *op) {
  tensor_cells in = {.shapes.scope = scope, .layouts.scope = scope}, out = in;
  tg_text attributes = {.scope = scope};
  bool is_old = program->target && program->target->collapses;
  bool is_moreh = is_old && op->code == TG_OP_TTNN_CUMSUM && !tg_get_int(op, TG_KEY_REVERSE_ORDER);
  print_attrs(&attributes, op);
  for (int i = 0; i < op->operand_count; i++)
    add_tensor(&in, program, op->operands[i], tg_operand_type(op, i));
  if (is_moreh) add_tensor(&in, program, op->results[0], tg_result_type(op));
  for (int i = 0; i < op->result_count; i++) {
    const tg_type *type = op->results[i]->type;
    if (is_old && op->code == TG_OP_TTNN_ARANGE) {
      tg_print(&in.shapes, "!tt.device<#device>");
      type = tg_tensor_type(scope, type->dtype, TG_INTS(1, 1, 1, type->dims[0]));
    }
    add_tensor(&out, program, op->results[i], type);
  }
  return (tg_ttnn_row){.name = is_moreh ? "ttnn.moreh_cumsum" : tg_ops[op->code].name,
                       .brief = brief_of(scope, program, op),
                       .input_shapes = in.shapes.data,
                       .input_layouts = in.layouts.data,
                       .attributes = attributes.data,
                       .output_shapes = out.shapes.data,
                       .output_layouts = out.layouts.data,
                       .logical_bytes = out.logical_bytes,
                       .padded_bytes = out.padded_bytes};
}

static const char *card_limits(tg_scope *scope, const tg_block *block) {
  tg_text text = {.scope = scope};
  TG_EACH(op, block->ops) {
    const char *limit = tg_card_limit(scope, *op);
    if (!limit || (text.length && strstr(text.data, limit))) continue;
    separate(&text, "\n");
    tg_print(&text, "%s", limit);
  }
  return text.data;
}

/* Views and elementwise ops often only fit operands and results to the op that does the work. */
static int importance(tg_opcode code) {
  switch (code) {
  case TG_OP_TTNN_FULL:
  case TG_OP_TTNN_CONSTANT:
  case TG_OP_TTNN_RESHAPE: return 0;
  case TG_OP_TTNN_PERMUTE:
  case TG_OP_TTNN_REPEAT:
  case TG_OP_TTNN_TYPECAST: return 1;
  case TG_OP_TTNN_SLICE_STATIC:
  case TG_OP_TTNN_PAD: return 2;
  case TG_OP_TTNN_ARGMAX: return 5;
  default: return tg_ops[code].traits & TG_ELEMENTWISE ? 3 : 4;
  }
}

static const char *main_ttnn_op(const tg_block *block) {
  const tg_op *found = nullptr;
  TG_EACH(op, block->ops) {
    if (!tg_is_ttnn((*op)->code)) return "host";
    if (!found || importance((*op)->code) >= importance(found->code)) found = *op;
  }
  return found ? tg_ops[found->code].name : "none";
}

tg_description tg_describe(tg_scope *scope, const tg_op *op, const tg_module *lowered,
                           bool for_card) {
  tg_text regions = {.scope = scope}, attributes = regions;
  print_attrs(&attributes, op);
  print_regions(&regions, op);
  tg_description words = {.row = {.name = name_of(scope, op),
                                  .inputs = variation_of(scope, op),
                                  .types = types_of(scope, op),
                                  .brief = brief_of(scope, &(tg_card_program){}, op),
                                  .attributes = attributes.data,
                                  .torch_name = tg_origin_of(scope, op->location).framework_op},
                          .detail = regions.data};
  if (!lowered) return words;
  const tg_block *body = lowered->functions.items[0]->body;
  words.row.ttnn_ops = main_ttnn_op(body);
  words.is_host = !strcmp(words.row.ttnn_ops, "host");
  if (for_card) words.row.card_limit = card_limits(scope, body);
  return words;
}
