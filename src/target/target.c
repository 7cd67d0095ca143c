/* The cards, and their settings. */
#include "target/target.h"

#include <string.h>

static const tg_target cards[] = {
    {.name = "wormhole", .dram_bytes = 12 * (1LL << 30), .row_alignment = 32},
    {.name = "blackhole", .dram_bytes = 8 * 4278190080LL, .row_alignment = 64},
};

tg_target *tg_new_target(tg_scope *scope, const char *name) {
  if (!strcmp(name, "cpu")) return nullptr;
  for (size_t i = 0; i < TG_COUNT_OF(cards); i++) {
    if (strcmp(name, cards[i].name) != 0) continue;
    tg_target *target = tg_duplicate(scope, &cards[i], 1, sizeof *target);
    tg_apply_setting(scope, target, "fidelity", "hifi4");
    tg_apply_setting(scope, target, "accumulate", "f32");
    return target;
  }
  tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "unknown target '%s'; try cpu, wormhole or blackhole",
           name);
}

enum { MOST_WORDS = 5 };

/* A word's position is its value. */
static int find_word(tg_scope *scope, const char *setting, const char *word,
                     const char *const words[MOST_WORDS]) {
  tg_text known = {.scope = scope};
  for (int i = 0; i < MOST_WORDS; i++) {
    if (!words[i]) continue;
    if (!strcmp(word, words[i])) return i;
    tg_print(&known, "%s%s", known.length ? ", " : "", words[i]);
  }
  tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "%s cannot be '%s'; it is one of %s", setting, word,
           known.data);
}

/* `value` is "WORD" or "MODULE=WORD". */
static void add_choice(tg_scope *scope, tg_choices *choices, const char *setting, const char *value,
                       const char *const words[MOST_WORDS]) {
  const char *equals = strrchr(value, '=');
  if (equals == value)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "%s '%s' names no module", setting, value);
  tg_choice choice = {equals ? tg_copy_string(scope, value, equals - value) : nullptr,
                      find_word(scope, setting, equals ? equals + 1 : value, words)};
  TG_PUSH(scope, *choices, choice);
}

void tg_apply_setting(tg_scope *scope, tg_target *target, const char *name, const char *value) {
  static const char *const tilings[MOST_WORDS] = {"padded", "collapsed"};
  static const char *const formats[MOST_WORDS] = {nullptr, "bf16", "bfloat8_b", "bfloat4_b"};
  static const char *const fidelities[MOST_WORDS] = {nullptr, "lofi", "hifi2", "hifi3", "hifi4"};
  static const char *const sums[MOST_WORDS] = {"bf16", "f32"};
  tg_target unused = {}, *t = target ? target : &unused;
  if (!strcmp(name, "tiling"))
    t->collapses = find_word(scope, name, value, tilings);
  else if (!strcmp(name, "dtype"))
    add_choice(scope, &t->weight_formats, name, value, formats);
  else if (!strcmp(name, "fidelity"))
    add_choice(scope, &t->passes, name, value, fidelities);
  else if (!strcmp(name, "accumulate"))
    add_choice(scope, &t->sums_in_f32, name, value, sums);
  else
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr,
             "unknown setting '%s'; try tiling, dtype, fidelity or accumulate", name);
  if (!target)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr,
             "%s is a setting of the targets wormhole and blackhole", name);
}

static bool is_separator(char c) { return !c || c == '.' || c == '/'; }

/* "layers.1" is part of "model.layers.1.mlp/aten::mm", but not of "layers.12". */
static bool names_module(const char *name, const char *module) {
  for (const char *at = name; (at = strstr(at, module)); at++)
    if ((at == name || is_separator(at[-1])) && is_separator(at[strlen(module)])) return true;
  return false;
}

int tg_choice_for(tg_choices choices, const tg_op *op) {
  const char *name = op->location ? op->location->name : nullptr;
  int value = 0;
  TG_EACH(choice, choices)
    if (!choice->module) value = choice->value;
  TG_EACH(choice, choices)
    if (choice->module && name && names_module(name, choice->module)) value = choice->value;
  return value;
}
