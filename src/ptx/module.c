/* The top level of a module: its header, and its declarations and other directives. */
#include "ptx/module.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "ptx/body.h"
#include "ptx/signature.h"
#include "ptx/variables.h"

static rein_status parse_function(rn_parser *parser, const rn_ptx_symbol *prefix) {
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_symbol *symbol;
  REIN_TRY(rn_parse_signature(parser, &symbol));
  symbol->start = prefix->start;
  symbol->linkage = prefix->linkage;
  symbol->defined = rn_lexer_at(lexer, "{");
  if (symbol->defined && symbol->linkage == RN_LINKAGE_UNDEFINED)
    return RN_PARSE_FAIL(parser, symbol->at, "`%s` is .extern, so it cannot have a body",
                         symbol->name);
  REIN_TRY(rn_parser_declare(parser, &symbol));
  if (!symbol->defined && lexer->token.kind != RN_TOKEN_DOTTED && !rn_lexer_accept(lexer, ";"))
    return rn_lexer_fail(lexer, "`{` or `;`");
  if (symbol->defined)
    REIN_TRY(parser->depth == RN_PTX_DECLARATIONS ? rn_lexer_skip_group(lexer, "{", "}")
                                                  : rn_parse_body(parser, &symbol->function));
  symbol->end = lexer->consumed;
  return REIN_OK;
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
      REIN_TRY(rn_parser_declare(parser, &symbol));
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
    const char *name = rn_parser_copy(parser, rn_lexer_take(lexer));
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
  rn_free(module->locations);
  rn_free(module->mentions);
  *module = (rn_ptx_module){0};
}

static rn_param_type param_type(const rn_ptx_variable *param) {
  if (param->rank || param->lanes > 1) return RN_PARAM_UNTYPED;
  rn_type_kind kind = rn_types[param->type].kind;
  if (kind == RN_TYPE_SIGNED || kind == RN_TYPE_UNSIGNED) return RN_PARAM_INTEGER;
  return kind == RN_TYPE_FLOAT ? RN_PARAM_FLOAT : RN_PARAM_UNTYPED;
}

rn_param *rn_ptx_describe_params(const rn_ptx_function *kernel, rn_arena *arena) {
  rn_param *params = rn_arena_alloc(arena, (kernel->param_count + 1) * sizeof *params);
  rn_param *next = params;
  for (const rn_ptx_symbol *param = kernel->params; params && param; param = param->next)
    *next++ = (rn_param){.offset = param->variable.offset,
                         .size = (uint32_t)param->variable.size,
                         .type = param_type(&param->variable)};
  return params;
}
