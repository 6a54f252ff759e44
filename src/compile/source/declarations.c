#include "compile/source/declarations.h"

#include "ptx/c_params.h"

/* The parameter list of each definition, by the kernel's name; "" if there are several. */
typedef struct definitions {
  rn_arena arena;
  rn_map lists;
} definitions;

static void definitions_free(definitions *found) {
  rn_arena_free(&found->arena);
  rn_map_free(&found->lists);
}

/* Copies up to the bracket that closes `open`, on one line and without comments. */
static void read_list(rn_c_lexer *lexer, rn_c_token open, rn_text *list) {
  const char *end_of_last = open.text.data;
  size_t depth = 0;
  for (rn_c_token token = open; token.text.size; token = rn_c_next(lexer)) {
    bool is_close = rn_c_is(token, ")");
    if (token.text.data != end_of_last && list->size > 1 && !is_close && !rn_c_is(token, ","))
      rn_text_append(list, " ", 1);
    rn_text_append(list, token.text.data, token.text.size);
    end_of_last = token.text.data + token.text.size;
    depth += rn_c_is(token, "(");
    if (is_close && --depth == 0) return;
  }
}

/* An attribute such as __launch_bounds__(...) looks like a kernel's name and list, so it is
 * recorded as one too. */
static rein_status read_definition(rn_c_lexer *lexer, definitions *found) {
  rn_c_lexer ahead = *lexer;
  rn_c_token token, word = {0};
  while ((token = rn_c_next(&ahead)).text.size && !rn_c_is(token, "{") && !rn_c_is(token, ";")) {
  }
  const char *end = token.text.data;
  if (!rn_c_is(token, "{")) *lexer = ahead;
  for (; lexer->at < end && (token = rn_c_next(lexer)).text.size; word = token) {
    if (!rn_c_is(token, "(") || !rn_c_is_word(word)) continue;
    RN_AT_EXIT(rn_text_free) rn_text list = {0};
    read_list(lexer, token, &list);
    void **place = list.failed ? NULL : rn_map_place(&found->lists, word.text.data, word.text.size);
    if (place) *place = rn_arena_copy(&found->arena, list.data, *place ? 0 : list.size);
    if (!place || !*place) return rn_fail_memory();
  }
  return REIN_OK;
}

static rein_status read_definitions(const rn_includes *includes, definitions *found) {
  for (size_t i = 0; i < includes->file_count; i++) {
    rn_c_lexer lexer = {includes->files[i].text, false};
    if (!lexer.at || !strstr(lexer.at, "__global__")) continue;
    for (rn_c_token token; (token = rn_c_next(&lexer)).text.size;) {
      if (rn_c_opens_directive(token)) rn_c_skip_line(&lexer);
      if (rn_c_is(token, "__global__")) REIN_TRY(read_definition(&lexer, found));
    }
  }
  return REIN_OK;
}

static bool is_one_of(rn_c_token token, const char *const *words) {
  while (*words && !rn_c_is(token, *words))
    words++;
  return *words;
}

/* Whether it is a well-known type that is no pointer, and then at most the parameter's name. */
static bool is_plain_number(const char *param) {
  static const char *const types[] = {"unsigned", "long",    "int",      "double",
                                      "size_t",   "int64_t", "uint64_t", "ptrdiff_t",
                                      "float2",   "int2",    "uint2",    NULL};
  rn_c_lexer lexer = {param, false};
  bool has_type = false;
  for (rn_c_token token; (token = rn_c_next(&lexer)).text.size;) {
    if (is_one_of(token, types))
      has_type = true;
    else if (!is_one_of(token, REIN_STRINGS("const", "signed", "std", ":")))
      return has_type && !rn_c_next(&lexer).text.size;
  }
  return has_type;
}

static rein_status settles(const char *list, const rn_symbol *kernel, bool *settled) {
  *settled = list && !strpbrk(list, "#=") && rn_c_params_count(list) == kernel->param_count;
  RN_AT_EXIT(rn_text_free) rn_text copy = {0};
  rn_text_printf(&copy, "%s", *settled ? list : "");
  if (copy.failed) return rn_fail_memory();
  char *rest = copy.data;
  for (size_t i = 0; *settled && i < kernel->param_count; i++) {
    rn_param param = kernel->params[i];
    param.c_type = rn_c_params_take(&rest);
    *settled = param.size != sizeof(uint64_t) || param.type == RN_PARAM_FLOAT ||
               rn_c_param_pointing(&param, false) == RN_A_POINTER || is_plain_number(param.c_type);
  }
  return REIN_OK;
}

static bool lacks_types(const rn_symbol *symbol, const rn_text *c_params) {
  return rn_symbol_offers(symbol, RN_SYMBOL_KERNEL) && symbol->param_count &&
         !strstr(symbol->name, "__Z") && strncmp(symbol->name, "_Z", 2) != 0 &&
         !rn_pairs_get(c_params, symbol->name);
}

rein_status rn_declarations_read(const rn_includes *includes, const rn_interface *interface,
                                 rn_text *c_params, rn_strings *undetermined) {
  RN_AT_EXIT(definitions_free) definitions found = {0};
  bool has_read = false;
  for (size_t i = 0; i < interface->count; i++) {
    const rn_symbol *kernel = &interface->symbols[i];
    if (!lacks_types(kernel, c_params)) continue;
    if (!has_read) REIN_TRY(read_definitions(includes, &found));
    has_read = true;
    const char *list = rn_map_get(&found.lists, kernel->name, strlen(kernel->name));
    bool settled;
    REIN_TRY(settles(list, kernel, &settled));
    if (settled) rn_pairs_add(c_params, kernel->name, list);
    if (!settled && undetermined) rn_strings_add(undetermined, "%s", kernel->name);
  }
  return c_params->failed || (undetermined && undetermined->failed) ? rn_fail_memory() : REIN_OK;
}
