#include "measure/tuning/space.h"

#include "measure/tuning/expression.h"

#define MOST_COMBINATIONS (UINT64_C(1) << 48)
#define SPACES " \t\r\n"

static rn_span trim(rn_span text) {
  while (text.size && strchr(SPACES, text.data[text.size - 1]))
    text.size--;
  return rn_span_from(text, RN_MIN(strspn(text.data, SPACES), text.size));
}

/* Up to the next comma outside brackets, since a type such as pair<int, int> has its own. */
static size_t value_size(const char *text) {
  size_t size = 0;
  for (int depth = 0; text[size] && (text[size] != ',' || depth > 0); size++) {
    bool is_shift = text[size] == '<' && (text[size + 1] == '<' || (size && text[size - 1] == '<'));
    depth += (text[size] == '(' || (text[size] == '<' && !is_shift)) -
             (depth > 0 && (text[size] == ')' || text[size] == '>'));
  }
  return size;
}

static size_t find_value(const rn_tuned_param *param, rn_span text) {
  size_t step = 0;
  while (step < param->count &&
         (strlen(param->texts[step]) != text.size || !rn_span_starts(text, param->texts[step])))
    step++;
  return step;
}

/* A value has no '=', which is what lets a variant's name be read back. */
static rein_status add_value(rn_space *space, rn_tuned_param *param, rn_span text) {
  if (!text.size || text.size > RN_MOST_VALUE_SIZE || memchr(text.data, '=', text.size) ||
      memchr(text.data, '\n', text.size))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "each value must have 1 to %d bytes on one line, and no '='",
                   RN_MOST_VALUE_SIZE);
  if (find_value(param, text) < param->count)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "it lists %.*s twice", (int)text.size, text.data);
  if (!(param->texts[param->count] = rn_arena_copy(&space->arena, text.data, text.size)))
    return rn_fail_memory();
  int64_t value;
  bool is_integer = rn_read_integer(text, &value);
  param->is_integer &= is_integer;
  param->values[param->count++] = is_integer ? value : 0;
  rn_key_add(&space->key, text.data, text.size);
  return REIN_OK;
}

static rein_status read_values(rn_space *space, rn_tuned_param *param, const char *list) {
  size_t count = 1;
  for (const char *at = list; *(at += value_size(at)); at++)
    count++;
  if (count > RN_MOST_VALUES)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "it has %zu values, and the limit is %d", count,
                   RN_MOST_VALUES);
  param->texts = rn_arena_alloc(&space->arena, count * sizeof *param->texts);
  param->values = rn_arena_alloc(&space->arena, count * sizeof *param->values);
  if (!param->texts || !param->values) return rn_fail_memory();
  param->is_integer = true;
  for (size_t size; param->count < count; list += size + 1)
    REIN_TRY(add_value(space, param, trim((rn_span){list, size = value_size(list)})));
  return REIN_OK;
}

static rein_status read_param(rn_space *space, const char *text) {
  size_t equals = strcspn(text, "=");
  rn_span name = trim((rn_span){text, equals});
  if (!text[equals] || !name.size || name.size > RN_MOST_VALUE_SIZE ||
      rn_identifier_size(name.data) != name.size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "expected NAME=VALUE,VALUE,..., as in TILE=8,16,32");
  if (rn_space_find_param(space, name) < space->count)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "it is given twice");
  if (!(space->names[space->count] = rn_arena_copy(&space->arena, name.data, name.size)))
    return rn_fail_memory();
  rn_key_add(&space->key, name.data, name.size);
  return read_values(space, &space->params[space->count++], text + equals + 1);
}

rein_status rn_space_read(const char *const *params, rn_space *space) {
  for (; params && *params; params++) {
    if (space->count == REIN_MAX_TUNED_PARAMS)
      return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "a tuner has at most %d parameters",
                     REIN_MAX_TUNED_PARAMS);
    rein_status status = read_param(space, *params);
    if (status == REIN_OK) continue;
    rn_error_prefix("the parameter \"%.100s\": ", *params);
    return status;
  }
  space->size = 1;
  for (size_t i = space->count; i--;) {
    space->params[i].stride = space->size;
    space->size *= space->params[i].count;
    if (space->size > MOST_COMBINATIONS)
      return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "the parameters have more than 2^48 combinations");
  }
  return REIN_OK;
}

void rn_space_free(rn_space *space) {
  rn_arena_free(&space->arena);
}

size_t rn_space_find_param(const rn_space *space, rn_span name) {
  size_t i = 0;
  while (i < space->count &&
         (strlen(space->names[i]) != name.size || !rn_span_starts(name, space->names[i])))
    i++;
  return i;
}

/* In "T=unsigned int N=4", a value ends at the last space before the next '='. */
static size_t named_value_size(const char *text) {
  size_t size = strcspn(text, "=");
  if (!text[size]) return size;
  while (size && text[size] != ' ')
    size--;
  return size;
}

bool rn_space_find(const rn_space *space, const char *name, uint64_t *number) {
  uint64_t seen = 0;
  for (*number = 0; *name; name += *name == ' ') {
    size_t size = strcspn(name, "="), i = rn_space_find_param(space, (rn_span){name, size});
    if (!name[size] || i == space->count || seen >> i & 1) return false;
    rn_span value = {name + size + 1, named_value_size(name + size + 1)};
    size_t step = find_value(&space->params[i], value);
    if (step == space->params[i].count) return false;
    seen |= UINT64_C(1) << i;
    *number += step * space->params[i].stride;
    name = value.data + value.size;
  }
  return seen == (UINT64_C(1) << space->count) - 1;
}

static char *put(char *at, char separator, const char *text) {
  if (separator) *at++ = separator;
  size_t size = strlen(text);
  return (char *)memcpy(at, text, size + 1) + size;
}

void rn_space_point(const rn_space *space, uint64_t number, rn_point *point) {
  char *end = put(point->name, 0, "");
  for (size_t i = 0; i < space->count; i++) {
    size_t step = rn_space_step(space, number, i);
    point->texts[i] = space->params[i].texts[step];
    point->values[i] = space->params[i].values[step];
    end = put(put(end, i ? ' ' : 0, space->names[i]), '=', point->texts[i]);
  }
  point->number = number;
  point->variant = (rein_variant){.name = point->name,
                                  .count = space->count,
                                  .names = space->names,
                                  .texts = point->texts,
                                  .values = point->values,
                                  .reason = ""};
}
