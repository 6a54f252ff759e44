#include "measure/tuning/rules.h"

#include "measure/tuning/expression.h"

enum { GRID, BLOCK, SHARED_BYTES, SHAPE_PARTS };
static const char *const part_names[] = {"grid", "block", "shared memory"};
static const size_t part_ranks[] = {3, 3, 1};

rein_status rn_rules_read(const rein_tuner_desc *desc, const char *const *defines,
                          const rn_space *space, rn_rules *rules) {
  *rules =
      (rn_rules){.space = space, .allows = desc->allows, .shapes = desc->shape, .user = desc->user};
  if (!desc->shape && !(desc->grid && *desc->grid && desc->block && *desc->block))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a tuner needs `grid` and `block`, or a `shape` callback");
  const char *const parts[] = {desc->grid, desc->block, desc->shared_bytes};
  for (size_t i = 0; i < SHAPE_PARTS; i++)
    rn_strings_add(&rules->shape, "%s", parts[i] ? parts[i] : "");
  rn_strings_add_each(&rules->constraints, "", desc->constraints);
  rn_strings_add_each(&rules->defines, "", defines);
  if (rules->shape.failed || rules->constraints.failed || rules->defines.failed)
    return rn_fail_memory();
  for (size_t i = 0; i < rules->defines.count; i++) {
    rn_span name = {defines[i], rn_identifier_size(defines[i])};
    if (rn_space_find_param(space, name) < space->count)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%.*s is both a parameter and a fixed macro",
                     (int)name.size, name.data);
  }
  return REIN_OK;
}

void rn_rules_free(rn_rules *rules) {
  rn_strings_free(&rules->shape);
  rn_strings_free(&rules->constraints);
  rn_strings_free(&rules->defines);
}

typedef struct scope {
  const rn_rules *rules;
  const char *problem;
  const rein_variant *variant; /* NULL while only names are checked */
} scope;

static bool defines_integer(rn_span item, rn_span name, int64_t *value) {
  return item.size > name.size && memcmp(item.data, name.data, name.size) == 0 &&
         item.data[name.size] == '=' && rn_read_integer(rn_span_from(item, name.size + 1), value);
}

static rein_status find_name(const void *user, rn_span name, int64_t *value) {
  const scope *in = user;
  const rn_space *space = in->rules->space;
  size_t param = rn_space_find_param(space, name);
  if (param < space->count) {
    *value = in->variant ? in->variant->values[param] : 0;
    if (space->params[param].is_integer) return REIN_OK;
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s has a value that is no integer",
                   space->names[param]);
  }
  for (const char *at = in->problem; *at; at += *at != '\0') {
    rn_span item = {at, strcspn(at, ", ")};
    if (defines_integer(item, name, value)) return REIN_OK;
    at += item.size;
  }
  for (size_t i = in->rules->defines.count; i--;)
    if (defines_integer(rn_span_of_string(in->rules->defines.items[i]), name, value))
      return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "%.*s is not a parameter, and neither the problem nor a macro makes it an integer",
                 (int)name.size, name.data);
}

static rein_status evaluate(const scope *in, const char *what, const char *text, size_t most,
                            int64_t *values, size_t *count) {
  rein_status status =
      rn_expressions_evaluate(text, &(rn_names){find_name, in}, most, values, count);
  if (status != REIN_OK) rn_error_prefix("the %s ", what);
  return status;
}

rein_status rn_rules_check(const rn_rules *rules, const char *problem) {
  const scope in = {rules, problem, NULL};
  size_t count;
  for (size_t i = 0; i < SHAPE_PARTS; i++)
    if (*rules->shape.items[i])
      REIN_TRY(evaluate(&in, part_names[i], rules->shape.items[i], part_ranks[i], NULL, &count));
  for (size_t i = 0; i < rules->constraints.count; i++)
    REIN_TRY(evaluate(&in, "constraint", rules->constraints.items[i], 1, NULL, &count));
  return REIN_OK;
}

bool rn_rules_allow(const rn_rules *rules, const char *problem, const rein_variant *variant) {
  const scope in = {rules, problem, variant};
  for (size_t i = 0; i < rules->constraints.count; i++) {
    RN_DIVERTED(undefined);
    int64_t holds;
    if (evaluate(&in, "", rules->constraints.items[i], 1, &holds, &(size_t){0}) != REIN_OK ||
        !holds)
      return false;
  }
  return !rules->allows || rules->allows(variant, problem, rules->user);
}

rein_status rn_rules_shape(const rn_rules *rules, const char *problem, const rein_variant *variant,
                           rein_launch_desc *shape) {
  const scope in = {rules, problem, variant};
  rein_dim parts[SHAPE_PARTS] = {{0}};
  for (size_t i = 0; i < SHAPE_PARTS; i++) {
    int64_t sizes[] = {1, 1, 1};
    size_t rank;
    if (!*rules->shape.items[i]) continue;
    REIN_TRY(evaluate(&in, part_names[i], rules->shape.items[i], part_ranks[i], sizes, &rank));
    parts[i] = (rein_dim){(int64_t)rank, sizes[0], sizes[1], sizes[2]};
  }
  *shape = *REIN_LAUNCH(.grid = parts[GRID], .block = parts[BLOCK],
                        .shared_bytes = (uint64_t)parts[SHARED_BYTES].x);
  if (rules->shapes) rules->shapes(variant, problem, shape, rules->user);
  return REIN_OK;
}
