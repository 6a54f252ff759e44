#include "ptx/c_params.h"

#include <string.h>

/* The first of `wanted` outside `brackets`, which come in pairs, or else the end of the text. */
static const char *find_outside(const char *text, const char *wanted, const char *brackets) {
  for (size_t depth = 0; *text && (depth || !strchr(wanted, *text)); text++) {
    const char *bracket = strchr(brackets, *text);
    if (bracket && (bracket - brackets) % 2 == 0)
      depth++;
    else if (bracket && depth)
      depth--;
  }
  return text;
}

static const char *end_of_param(const char *text) {
  return find_outside(text, ",)", "()<>[]{}");
}

size_t rn_c_params_count(const char *list) {
  size_t count = 0;
  if (list[0] != '(' || list[1] == ')') return 0;
  for (; *list && *list != ')'; count++)
    list = end_of_param(list + 1);
  return *list ? count : 0;
}

const char *rn_c_params_take(char **list) {
  char *start = *list + 1;
  *list = start + (end_of_param(start) - start);
  **list = '\0';
  return start + strspn(start, " ");
}

rn_pointing rn_c_param_pointing(const rn_param *param, bool is_of_template) {
  if (param->size != sizeof(uint64_t) || param->type == RN_PARAM_FLOAT) return RN_NOT_A_POINTER;
  if (strstr(param->c_type, "decltype")) return RN_MAYBE_A_POINTER;
  if (*find_outside(param->c_type, "*&[", "<>")) return RN_A_POINTER;
  /* The symbol of a template leaves a type such as `typename T::pointer` unresolved. */
  return is_of_template && strstr(param->c_type, "::") ? RN_MAYBE_A_POINTER : RN_NOT_A_POINTER;
}
