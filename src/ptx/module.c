/* The top level of a module: its header, functions' signatures, and other directives. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "ptx/parser.h"

static char *copy_token(rn_parser *parser, rn_token token) {
  return rn_arena_copy(&parser->module->arena, token.text, token.size);
}

rein_status rn_parser_add_mention(rn_parser *parser, rn_ptx_mention mention) {
  rn_ptx_module *module = parser->module;
  if (parser->depth != RN_PTX_MENTIONS) return REIN_OK;
  if (!RN_RESERVE(module->mentions, module->mention_capacity, module->mention_count + 1))
    return rn_fail_memory();
  module->mentions[module->mention_count++] = mention;
  return REIN_OK;
}

static rein_status add_name(rn_parser *parser, rn_token name, const rn_ptx_symbol *symbol) {
  return rn_parser_add_mention(
      parser, (rn_ptx_mention){.at = name.text, .size = (uint32_t)name.size, .symbol = symbol});
}

rein_status rn_parser_mention(rn_parser *parser, rn_token name, rn_ptx_symbol *symbol) {
  if (!symbol->used_at) symbol->used_at = name.text;
  return add_name(parser, name, symbol);
}

rein_status rn_parse_symbol(rn_parser *parser, rn_symbol_kind kind, rn_ptx_symbol **symbol) {
  if (parser->lexer.token.kind != RN_TOKEN_NAME) return rn_lexer_fail(&parser->lexer, "a name");
  rn_token token = rn_lexer_take(&parser->lexer);
  const char *name = copy_token(parser, token);
  *symbol = rn_arena_alloc(&parser->module->arena, sizeof **symbol);
  if (!name || !*symbol) return rn_fail_memory();
  (*symbol)->name = name;
  (*symbol)->kind = kind;
  (*symbol)->defined = true;
  (*symbol)->id = parser->module->symbol_count++;
  (*symbol)->line = token.line;
  (*symbol)->at = token.text;
  return REIN_OK;
}

rein_status rn_skip_statement(rn_parser *parser) {
  while (parser->lexer.token.size && !rn_lexer_at(&parser->lexer, ";"))
    rn_lexer_take(&parser->lexer);
  return rn_lexer_expect(&parser->lexer, ";");
}

/* Enters a module-level declaration. `*symbol` becomes the one record of its name, which holds the
 * definition once there is one. While parsing, the module's list is newest first. */
static rein_status declare(rn_parser *parser, rn_ptx_symbol **symbol) {
  rn_ptx_symbol *fresh = *symbol;
  rn_token name = {.text = fresh->at, .size = strlen(fresh->name)};
  void **place = rn_map_place(&parser->module->names, fresh->name, name.size);
  if (!place) return rn_fail_memory();
  rn_ptx_symbol *known = *place;
  if (!known) {
    fresh->next = parser->module->symbols;
    *place = parser->module->symbols = known = fresh;
  } else if (known->kind != fresh->kind || (known->defined && fresh->defined)) {
    return RN_PARSE_FAIL(parser, fresh->at, "`%s` was already %s on line %u", fresh->name,
                         known->defined ? "defined" : "declared differently", known->line);
  } else if (fresh->defined) {
    fresh->next = known->next;
    fresh->id = known->id;
    fresh->used_at = known->used_at;
    *known = *fresh;
  }
  if (fresh->defined) *symbol = known;
  return add_name(parser, name, known);
}

static rein_status parse_params(rn_parser *parser, rn_ptx_symbol **list, uint32_t *count,
                                uint32_t *bytes) {
  rn_lexer *lexer = &parser->lexer;
  if (!rn_lexer_accept(lexer, "(") || rn_lexer_accept(lexer, ")")) return REIN_OK;
  do {
    rn_ptx_variable type;
    REIN_TRY(rn_parse_variable_type(parser, &type));
    REIN_TRY(rn_parse_variable_name(parser, &type, list));
    rn_ptx_symbol *param = *list;
    if (type.space != RN_SPACE_PARAM && type.space != RN_SPACE_REG)
      return RN_PARSE_FAIL(parser, param->at, "a parameter must be .param or .reg");
    uint64_t offset = rn_align_up(*bytes, type.alignment);
    if (offset + param->variable.size > RN_PTX_MAX_PARAM_BYTES)
      return RN_PTX_FAIL(lexer->source, param->at, REIN_ERROR_LIMIT_EXCEEDED,
                         "the parameters are larger than the limit of %" PRIu64 " bytes",
                         RN_PTX_MAX_PARAM_BYTES);
    param->variable.offset = (uint32_t)offset;
    *bytes = (uint32_t)(offset + param->variable.size);
    ++*count;
    list = &param->next;
  } while (rn_lexer_accept(lexer, ","));
  return rn_lexer_expect(lexer, ")");
}

static rein_status parse_performance_directive(rn_parser *parser, rn_ptx_function *function) {
  rn_lexer *lexer = &parser->lexer;
  if (rn_lexer_at(lexer, ".pragma")) return rn_skip_statement(parser);
  rn_token directive = rn_lexer_take(lexer);
  uint32_t sizes[3] = {1, 1, 1};
  for (size_t i = 0; i < 3 && lexer->token.kind == RN_TOKEN_NUMBER; i++) {
    uint64_t size;
    REIN_TRY(rn_parse_count(lexer, "a count", UINT32_MAX, &size));
    sizes[i] = (uint32_t)size;
    if (!rn_lexer_accept(lexer, ",")) break;
  }
  if (rn_token_is(&directive, ".maxntid")) memcpy(function->max_block, sizes, sizeof sizes);
  if (rn_token_is(&directive, ".reqntid")) memcpy(function->required_block, sizes, sizeof sizes);
  if (rn_token_is(&directive, ".explicitcluster") || rn_token_is(&directive, ".reqnctapercluster"))
    function->uses_clusters = true;
  return REIN_OK;
}

static rein_status parse_signature(rn_parser *parser, rn_ptx_symbol **symbol) {
  rn_lexer *lexer = &parser->lexer;
  bool is_kernel = rn_lexer_at(lexer, ".entry");
  rn_lexer_take(lexer);
  if (rn_lexer_accept(lexer, ".attribute")) REIN_TRY(rn_lexer_skip_group(lexer, "(", ")"));
  rn_ptx_symbol *results = NULL;
  uint32_t result_count = 0, result_bytes = 0;
  if (!is_kernel) REIN_TRY(parse_params(parser, &results, &result_count, &result_bytes));
  REIN_TRY(rn_parse_symbol(parser, is_kernel ? RN_SYMBOL_KERNEL : RN_SYMBOL_FUNCTION, symbol));
  rn_ptx_function *function = &(*symbol)->function;
  function->results = results;
  REIN_TRY(parse_params(parser, &function->params, &function->param_count, &function->param_bytes));
  function->signature_end = lexer->consumed;
  for (const rn_ptx_symbol *param = function->params; param; param = param->next)
    function->variadic = !is_kernel && !param->variable.size;
  while (lexer->token.kind == RN_TOKEN_DOTTED) {
    if (rn_lexer_at(lexer, ".visible") || rn_lexer_at(lexer, ".extern") ||
        rn_lexer_at(lexer, ".weak") || rn_lexer_at(lexer, ".func") || rn_lexer_at(lexer, ".entry"))
      break; /* a prototype's semicolon is optional */
    bool is_pragma = rn_lexer_at(lexer, ".pragma");
    REIN_TRY(parse_performance_directive(parser, function));
    if (!is_pragma) function->signature_end = lexer->consumed;
  }
  return REIN_OK;
}

static rein_status parse_function(rn_parser *parser, const rn_ptx_symbol *prefix) {
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_symbol *symbol;
  REIN_TRY(parse_signature(parser, &symbol));
  symbol->start = prefix->start;
  symbol->linkage = prefix->linkage;
  symbol->defined = rn_lexer_at(lexer, "{");
  if (symbol->defined && symbol->linkage == RN_LINKAGE_UNDEFINED)
    return RN_PARSE_FAIL(parser, symbol->at, "`%s` is .extern, so it cannot have a body",
                         symbol->name);
  REIN_TRY(declare(parser, &symbol));
  if (!symbol->defined && lexer->token.kind != RN_TOKEN_DOTTED && !rn_lexer_accept(lexer, ";"))
    return rn_lexer_fail(lexer, "`{` or `;`");
  if (symbol->defined)
    REIN_TRY(parser->depth == RN_PTX_DECLARATIONS ? rn_lexer_skip_group(lexer, "{", "}")
                                                  : rn_parse_body(parser, &symbol->function));
  symbol->end = lexer->consumed;
  return REIN_OK;
}

rein_status rn_parse_prototype(rn_parser *parser, rn_linkage linkage) {
  const char *start = parser->lexer.token.text;
  rn_ptx_symbol *symbol;
  REIN_TRY(parse_signature(parser, &symbol));
  symbol->start = start;
  symbol->end = parser->lexer.consumed;
  symbol->linkage = linkage;
  symbol->defined = false;
  REIN_TRY(declare(parser, &symbol));
  return rn_lexer_expect(&parser->lexer, ";");
}

static rein_status parse_variables(rn_parser *parser, const rn_ptx_symbol *prefix) {
  rn_ptx_variable type;
  REIN_TRY(rn_parse_variable_type(parser, &type));
  do {
    rn_ptx_symbol *list;
    REIN_TRY(rn_parse_variable_names(parser, &type, &list));
    while (list) {
      rn_ptx_symbol *symbol = list;
      list = list->next;
      symbol->start = prefix->start;
      symbol->linkage = prefix->linkage;
      symbol->common = prefix->common;
      symbol->defined = prefix->linkage != RN_LINKAGE_UNDEFINED;
      REIN_TRY(declare(parser, &symbol));
      REIN_TRY(rn_parse_initializer(parser, NULL, symbol));
      symbol->end = parser->lexer.consumed;
    }
  } while (rn_lexer_accept(&parser->lexer, ","));
  return rn_lexer_expect(&parser->lexer, ";");
}

static rein_status parse_declared_function(rn_parser *parser, rn_ptx_symbol **symbol) {
  rn_token name = parser->lexer.token;
  *symbol = rn_map_get(&parser->module->names, name.text, name.size);
  if (!*symbol || (*symbol)->kind != RN_SYMBOL_FUNCTION)
    return rn_lexer_fail(&parser->lexer, "the name of a declared function");
  rn_lexer_take(&parser->lexer);
  return REIN_OK;
}

static rein_status parse_alias(rn_parser *parser) {
  rn_ptx_symbol *alias, *target;
  const char *at = parser->lexer.token.text;
  REIN_TRY(parse_declared_function(parser, &alias));
  REIN_TRY(rn_lexer_expect(&parser->lexer, ","));
  REIN_TRY(parse_declared_function(parser, &target));
  if (alias->defined || target->alias_of || alias == target)
    return RN_PARSE_FAIL(parser, at, "an alias must have no body, and must not name an alias");
  if (!target->used_at) target->used_at = at;
  alias->alias_of = target;
  alias->defined = true;
  return rn_lexer_expect(&parser->lexer, ";");
}

rein_status rn_parse_file(rn_parser *parser) {
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_module *module = parser->module;
  uint64_t index, ignored;
  REIN_TRY(rn_parse_count(lexer, "a file's index", UINT32_MAX, &index));
  if (lexer->token.kind != RN_TOKEN_STRING) return rn_lexer_fail(lexer, "a quoted path");
  rn_token path = rn_lexer_take(lexer);
  if (lexer->token.kind == RN_TOKEN_STRING) path = rn_lexer_take(lexer); /* after its folder */
  while (rn_lexer_accept(lexer, ","))
    REIN_TRY(rn_parse_count(lexer, "a file's time or size", UINT64_MAX, &ignored));
  rn_ptx_file file = {(uint32_t)index, copy_token(parser, path)};
  if (!file.quoted_path ||
      !RN_RESERVE(module->files, module->file_capacity, module->file_count + 1))
    return rn_fail_memory();
  module->files[module->file_count++] = file;
  return REIN_OK;
}

static rein_status parse_version(rn_parser *parser) {
  rn_lexer *lexer = &parser->lexer;
  REIN_TRY(rn_lexer_expect(lexer, ".version"));
  rn_token token = lexer->token;
  if (token.kind != RN_TOKEN_NUMBER || token.size < 3 || token.size > 4 ||
      token.text[token.size - 2] != '.')
    return rn_lexer_fail(lexer, "a version, such as 8.0");
  for (size_t i = 0; i < token.size; i++) {
    if (i == token.size - 2) continue;
    if (token.text[i] < '0' || token.text[i] > '9') return rn_lexer_fail(lexer, "a version");
    parser->module->version = 10 * parser->module->version + token.text[i] - '0';
  }
  rn_lexer_take(lexer);
  return REIN_OK;
}

static rein_status parse_target(rn_parser *parser) {
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_module *module = parser->module;
  const char *at = lexer->token.text;
  REIN_TRY(rn_lexer_expect(lexer, ".target"));
  do {
    if (lexer->token.kind != RN_TOKEN_NAME) return rn_lexer_fail(lexer, "a target, such as sm_80");
    const char *name = copy_token(parser, rn_lexer_take(lexer));
    if (!name) return rn_fail_memory();
    if (strncmp(name, "sm_", 3) != 0 && strncmp(name, "compute_", 8) != 0) continue;
    long number = strtol(strchr(name, '_') + 1, NULL, 10);
    module->target = number < 10000 ? (int)number : 0;
    module->target_name = name;
  } while (rn_lexer_accept(lexer, ","));
  return module->target ? REIN_OK
                        : RN_PARSE_FAIL(parser, at, "no architecture, such as sm_80, is named");
}

static rein_status parse_address_size(rn_parser *parser) {
  if (!rn_lexer_at(&parser->lexer, "32") && !rn_lexer_at(&parser->lexer, "64"))
    return rn_lexer_fail(&parser->lexer, "32 or 64");
  parser->module->address_bits = *rn_lexer_take(&parser->lexer).text == '3' ? 32 : 64;
  return REIN_OK;
}

static rein_status skip_line(rn_lexer *lexer) {
  for (uint32_t line = lexer->token.line; lexer->token.size && lexer->token.line == line;)
    rn_lexer_take(lexer);
  return REIN_OK;
}

static rein_status parse_declaration(rn_parser *parser) {
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_symbol prefix = {.common = rn_lexer_accept(lexer, ".common")};
  if (prefix.common || rn_lexer_accept(lexer, ".weak"))
    prefix.linkage = RN_LINKAGE_WEAK;
  else if (rn_lexer_accept(lexer, ".visible"))
    prefix.linkage = RN_LINKAGE_VISIBLE;
  else if (rn_lexer_accept(lexer, ".extern"))
    prefix.linkage = RN_LINKAGE_UNDEFINED;
  prefix.start = lexer->token.text;
  if (rn_lexer_at(lexer, ".entry") || rn_lexer_at(lexer, ".func"))
    return parse_function(parser, &prefix);
  if (rn_parser_space(parser)) return parse_variables(parser, &prefix);
  if (parser->depth == RN_PTX_DECLARATIONS && lexer->token.kind == RN_TOKEN_DOTTED)
    return skip_line(lexer);
  return rn_lexer_fail(lexer, "a declaration");
}

static rein_status parse_directive(rn_parser *parser) {
  rn_lexer *lexer = &parser->lexer;
  if (rn_lexer_accept(lexer, ";")) return REIN_OK;
  if (rn_lexer_accept(lexer, ".address_size")) return parse_address_size(parser);
  if (rn_lexer_accept(lexer, ".file")) return rn_parse_file(parser);
  if (rn_lexer_accept(lexer, ".alias")) return parse_alias(parser);
  if (rn_lexer_at(lexer, ".target")) return parse_target(parser);
  if (rn_lexer_at(lexer, ".pragma")) return rn_skip_statement(parser);
  if (rn_lexer_at(lexer, ".loc") || rn_lexer_at(lexer, "@")) return skip_line(lexer); /* @@DWARF */
  if (!rn_lexer_accept(lexer, ".section")) return parse_declaration(parser);
  rn_lexer_take(lexer);
  return rn_lexer_skip_group(lexer, "{", "}");
}

static rn_ptx_symbol *reversed(rn_ptx_symbol *list) {
  rn_ptx_symbol *done = NULL;
  while (list) {
    rn_ptx_symbol *next = list->next;
    list->next = done;
    done = list;
    list = next;
  }
  return done;
}

rein_status rn_ptx_parse(rn_ptx_source source, rn_ptx_depth depth, rn_ptx_module *module) {
  *module = (rn_ptx_module){.source = source, .address_bits = 32};
  if (source.size > RN_PTX_MAX_TEXT_BYTES)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "%s has %zu bytes, and the limit for PTX is %zu",
                   source.name ? source.name : "the text", source.size, RN_PTX_MAX_TEXT_BYTES);
  rn_parser parser = {.module = module, .depth = depth};
  rn_lexer_start(&parser.lexer, &module->source, source.text, 1);
  REIN_TRY(parse_version(&parser));
  REIN_TRY(parse_target(&parser));
  while (parser.lexer.token.kind != RN_TOKEN_END)
    REIN_TRY(parse_directive(&parser));
  module->symbols = reversed(module->symbols);
  return REIN_OK;
}

void rn_ptx_module_free(rn_ptx_module *module) {
  rn_arena_free(&module->arena);
  rn_map_free(&module->names);
  rn_free(module->files);
  rn_free(module->mentions);
  *module = (rn_ptx_module){0};
}
