/* The comment that opens an emitted program. */
#include "ir/passes.h"
#include "ir/print.h"
#include "report/emit.h"

#include <inttypes.h>
#include <string.h>

const char *tg_plain_name(tg_scope *scope, const char *name) {
  char *plain = tg_copy_string(scope, name, strlen(name));
  for (char *at = plain; *at; at++)
    if (*at < ' ' || *at > '~' || *at == '\\') *at = '?';
  return plain;
}

/* Weights and fills wait on the host, and conversions lead there and back. */
static bool is_host_op(const tg_card_program *program, const tg_op *op) {
  if (!tg_is_ttnn(op->code)) return true;
  tg_residence result = program->residences[op->results[0]->id];
  return !result.layout.on_device && !result.is_weight && op->code != TG_OP_TTNN_FULL &&
         op->code != TG_OP_TTNN_TO_LAYOUT && op->code != TG_OP_TTNN_TYPECAST;
}

static void list_host_ops(tg_text *list, const tg_card_program *program, const tg_block *block,
                          bool *is_listed) {
  TG_EACH(op, block->ops) {
    tg_opcode code = (*op)->code;
    if (is_host_op(program, *op) && !is_listed[code]) {
      tg_print(list, "%s%s", list->length ? ", " : "", tg_ops[code].name);
      is_listed[code] = true;
    }
    if (tg_is_control_flow(*op))
      TG_EACH(region, (*op)->regions) list_host_ops(list, program, *region, is_listed);
  }
}

void tg_describe_card_program(tg_text *text, const tg_card_program *program, const char *mark) {
  tg_scope *scope = text->scope;
  const tg_target *target = program->target;
  tg_card_memory memory = tg_weigh_on_card(scope, program);
  tg_print(text,
           "%s DRAM on %s: a peak of %" PRId64 " bytes, %" PRId64
           " of them weights. It %s in %" PRId64 ".\n",
           mark, target->name, memory.peak_bytes, memory.weight_bytes,
           memory.peak_bytes <= target->dram_bytes ? "fits" : "DOES NOT FIT", target->dram_bytes);
  const tg_value *worst = memory.worst_padded;
  if (worst) {
    const tg_location *at = worst->op->location;
    tg_layout layout = tg_layout_of(program, worst);
    tg_print(text, "%s Worst padding: %s grows from %" PRId64 " to %" PRId64 " bytes, in %s.\n",
             mark, tg_type_text(scope, worst->type), tg_logical_bytes(worst->type, layout),
             tg_allocated_bytes(target, worst->type, layout),
             at && at->name ? tg_plain_name(scope, at->name) : tg_ops[worst->op->code].name);
  }
  tg_text host_ops = {.scope = scope};
  list_host_ops(&host_ops, program, program->module->functions.items[0]->body,
                TG_NEW_ARRAY(scope, bool, TG_OP_COUNT));
  if (host_ops.length) tg_print(text, "%s Host ops: %s.\n", mark, host_ops.data);
}
