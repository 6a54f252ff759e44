#include "ptx/variables.h"

#include <inttypes.h>

#include "ptx/initializer.h"

#define MAX_ALIGNMENT ((uint64_t)1 << 24)

static rein_status parse_alignment(rn_parser *parser, uint32_t *alignment) {
  const char *at = parser->lexer.token.text;
  uint64_t value;
  REIN_TRY(rn_parse_count(&parser->lexer, "an alignment", MAX_ALIGNMENT, &value));
  if (value == 0 || (value & (value - 1)))
    return RN_PARSE_FAIL(parser, at, "an alignment must be a power of two");
  *alignment = (uint32_t)value;
  return REIN_OK;
}

/* What follows .ptr describes the memory pointed to, not the parameter. */
static rein_status parse_pointee(rn_parser *parser) {
  uint32_t alignment;
  if (rn_parser_space(parser)) rn_lexer_take(&parser->lexer);
  return rn_lexer_accept(&parser->lexer, ".align") ? parse_alignment(parser, &alignment) : REIN_OK;
}

static rein_status parse_attribute(rn_parser *parser, rn_ptx_variable *type) {
  rn_lexer *lexer = &parser->lexer;
  if (rn_lexer_accept(lexer, ".align")) return parse_alignment(parser, &type->alignment);
  if (rn_lexer_accept(lexer, ".ptr")) return parse_pointee(parser);
  if (rn_lexer_accept(lexer, ".attribute")) {
    const char *start = lexer->token.text;
    REIN_TRY(rn_lexer_skip_group(lexer, "(", ")"));
    type->managed |= memmem(start, (size_t)(lexer->consumed - start), ".managed", 8) != NULL;
    return REIN_OK;
  }
  rn_type named = rn_type_named(lexer->token.text + 1, lexer->token.size - 1);
  if (named && !type->type)
    type->type = named;
  else if (rn_lexer_at(lexer, ".v2") || rn_lexer_at(lexer, ".v4") || rn_lexer_at(lexer, ".v8"))
    type->lanes = (uint32_t)(lexer->token.text[2] - '0');
  else if (parser->depth != RN_PTX_DECLARATIONS)
    return rn_lexer_fail(lexer, type->type ? "a name" : "a type");
  rn_lexer_take(lexer);
  return REIN_OK;
}

rein_status rn_parse_variable_type(rn_parser *parser, rn_ptx_variable *type) {
  *type = (rn_ptx_variable){.space = rn_parser_space(parser), .lanes = 1};
  if (!type->space) return rn_lexer_fail(&parser->lexer, "a state space, such as .param");
  rn_lexer_take(&parser->lexer);
  if (type->space == RN_SPACE_CONST) rn_skip_bank(parser);
  while (parser->lexer.token.kind == RN_TOKEN_DOTTED)
    REIN_TRY(parse_attribute(parser, type));
  if (!type->type) return rn_lexer_fail(&parser->lexer, "a type");
  type->size = (uint64_t)rn_types[type->type].bytes * type->lanes;
  type->alignment = RN_MAX(type->alignment, (uint32_t)type->size);
  return REIN_OK;
}

static rein_status multiply_size(rn_parser *parser, rn_ptx_symbol *symbol, uint64_t length) {
  if (length && symbol->variable.size > RN_PTX_MAX_VARIABLE_BYTES / length)
    return RN_PTX_FAIL(parser->lexer.source, symbol->at, REIN_ERROR_LIMIT_EXCEEDED,
                       "`%s` is larger than the limit of %" PRIu64 " bytes", symbol->name,
                       RN_PTX_MAX_VARIABLE_BYTES);
  symbol->variable.size *= length;
  return REIN_OK;
}

rein_status rn_parse_variable_name(rn_parser *parser, const rn_ptx_variable *type,
                                   rn_ptx_symbol **symbol) {
  rn_lexer *lexer = &parser->lexer;
  REIN_TRY(rn_parse_symbol(parser, RN_SYMBOL_VARIABLE, symbol));
  rn_ptx_variable *variable = &(*symbol)->variable;
  *variable = *type;

  uint64_t dimensions[RN_PTX_MAX_DIMENSIONS] = {0};
  while (rn_lexer_accept(lexer, "[")) {
    if (variable->rank == RN_PTX_MAX_DIMENSIONS)
      return RN_PTX_FAIL(lexer->source, (*symbol)->at, REIN_ERROR_LIMIT_EXCEEDED,
                         "an array may have at most %d dimensions", RN_PTX_MAX_DIMENSIONS);
    rn_constant length = {RN_S64, 0};
    if (variable->rank || !rn_lexer_at(lexer, "]")) REIN_TRY(rn_parse_constant(lexer, &length));
    if (variable->rank && !length.bits)
      return RN_PARSE_FAIL(parser, (*symbol)->at, "only an array's first length may be zero");
    REIN_TRY(rn_lexer_expect(lexer, "]"));
    if (length.bits) REIN_TRY(multiply_size(parser, *symbol, length.bits));
    dimensions[variable->rank++] = length.bits;
  }
  if (!variable->rank) return REIN_OK;
  if (!dimensions[0]) variable->size = 0;
  variable->dimensions =
      rn_arena_copy(&parser->module->arena, dimensions, variable->rank * sizeof *dimensions);
  return variable->dimensions ? REIN_OK : rn_fail_memory();
}

rein_status rn_parse_variable_names(rn_parser *parser, const rn_ptx_variable *type,
                                    rn_ptx_symbol **list) {
  rn_token prefix = parser->lexer.token;
  REIN_TRY(rn_parse_variable_name(parser, type, list));
  const rn_ptx_symbol *model = *list;
  if (model->variable.rank || !rn_lexer_accept(&parser->lexer, "<")) return REIN_OK;
  uint32_t count;
  REIN_TRY(rn_parse_name_count(parser, &count));
  *list = NULL;
  for (uint32_t number = 0; number < count; number++, list = &(*list)->next) {
    *list = rn_arena_copy(&parser->module->arena, model, sizeof *model);
    if (!*list || !((*list)->name = rn_numbered_name(parser, prefix, number)))
      return rn_fail_memory();
    (*list)->id = parser->module->symbol_count++;
  }
  return rn_lexer_at(&parser->lexer, "=") ? rn_lexer_expect(&parser->lexer, ";") : REIN_OK;
}

/* A first reading of an initialiser, which checks the names in it and finds where it ends. */
typedef struct first_pass {
  rn_parser *parser;
  const rn_ptx_function *around;
  uint64_t end;
} first_pass;

static rein_status check_element(void *context, const rn_ptx_element *element) {
  first_pass *pass = context;
  pass->end = element->offset + 1;
  rn_token name = element->symbol;
  if (!name.size || pass->parser->depth == RN_PTX_DECLARATIONS) return REIN_OK;
  rn_ptx_symbol *symbol = rn_ptx_initial_symbol(pass->parser->module, pass->around, name);
  if (!symbol)
    return RN_PARSE_FAIL(pass->parser, name.text, "`%.*s` is not declared", RN_TOKEN_TEXT(name));
  return symbol->start ? rn_parser_mention(pass->parser, name, symbol) : REIN_OK;
}

rein_status rn_parse_initializer(rn_parser *parser, const rn_ptx_function *around,
                                 rn_ptx_symbol *symbol) {
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_variable *variable = &symbol->variable;
  if (!rn_lexer_accept(lexer, "=")) return REIN_OK;
  if (variable->space != RN_SPACE_GLOBAL && variable->space != RN_SPACE_CONST)
    return RN_PARSE_FAIL(parser, symbol->at,
                         "only .global and .const variables have initial values");
  bool needed = parser->depth != RN_PTX_DECLARATIONS || variable->size == 0;
  if (rn_types[variable->type].kind == RN_TYPE_OPAQUE || (!needed && rn_lexer_at(lexer, "{")))
    return rn_lexer_skip_group(lexer, "{", "}");

  variable->initializer = lexer->token.text;
  first_pass pass = {parser, around, 0};
  REIN_TRY(rn_ptx_read_initializer(lexer, variable, check_element, &pass));
  uint64_t stride = rn_ptx_outer_stride(variable);
  if (variable->size == 0) variable->size = (pass.end + stride - 1) / stride * stride;
  return REIN_OK;
}
