#include "api/weight_names.h"

#include "base/map.h"
#include "base/text.h"

#include <string.h>

/* params['layers'][0].w becomes params.layers.0.w */
static char *dotted_path(tg_scope *scope, const char *name) {
  char *path = tg_allocate(scope, strlen(name) + 1, 1), *end = path;
  for (; *name; name++) {
    if (*name == '[' && end > path) *end++ = '.';
    if (!strchr("[]'\"", *name)) *end++ = *name;
  }
  return path;
}

static const tg_weight *find_named(const tg_map *by_name, const char *name) {
  return tg_map_get(by_name, name, strlen(name));
}

static const tg_weight *find_for_argument(tg_scope *scope, const tg_map *by_name,
                                          const char *name) {
  const tg_weight *weight = find_named(by_name, name);
  if (weight) return weight;
  const char *path = dotted_path(scope, name), *after_root = strchr(path, '.');
  weight = find_named(by_name, path);
  return weight || !after_root ? weight : find_named(by_name, after_root + 1);
}

const tg_weight **tg_match_weights(tg_scope *scope, const tg_port *arguments, int argument_count,
                                   const tg_weight *weights, int weight_count) {
  const tg_weight **matches = TG_NEW_ARRAY(scope, const tg_weight *, argument_count);
  tg_map by_name = {};
  for (int i = 0; i < weight_count; i++) {
    const tg_weight *weight = &weights[i];
    if (weight->name)
      *tg_map_slot(scope, &by_name, weight->name, strlen(weight->name)) = (void *)weight;
    else if (weight->position >= 0 && weight->position < argument_count)
      matches[weight->position] = weight;
    else
      tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "a weight is for argument %d, but there are %d",
               weight->position, argument_count);
  }
  for (int i = 0; by_name.count && i < argument_count; i++)
    if (!matches[i] && arguments[i].name)
      matches[i] = find_for_argument(scope, &by_name, arguments[i].name);
  return matches;
}
