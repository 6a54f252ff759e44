/* Declarations of variables and parameters, and their initialisers. */
#include <inttypes.h>

#include "base/text.h"
#include "ptx/parser.h"

#define MAX_ALIGNMENT ((uint64_t)1 << 24)

rn_space rn_parser_space(const rn_parser *parser) {
  const rn_token *token = &parser->lexer.token;
  if (token->kind != RN_TOKEN_DOTTED) return RN_SPACE_GENERIC;
  return rn_space_named(token->text + 1, token->size - 1);
}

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

rein_status rn_parse_name_count(rn_parser *parser, uint32_t *count) {
  uint64_t value;
  REIN_TRY(rn_parse_count(&parser->lexer, "the number of further names",
                          RN_PTX_MAX_NUMBERED_NAMES - parser->numbered_names, &value));
  parser->numbered_names += *count = (uint32_t)value;
  return rn_lexer_expect(&parser->lexer, ">");
}

const char *rn_numbered_name(rn_parser *parser, rn_token prefix, uint32_t number) {
  char name[256];
  rn_format(name, sizeof name, "%.*s%u", RN_TOKEN_TEXT(prefix), number);
  return rn_arena_copy(&parser->module->arena, name, strlen(name));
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

typedef struct reader {
  rn_lexer *lexer;
  const rn_ptx_variable *variable;
  rn_ptx_element_visitor *visit;
  void *context;
} reader;

static bool next_but_one_is(const rn_lexer *lexer, const char *text) {
  rn_lexer ahead = *lexer;
  rn_lexer_take(&ahead);
  return rn_lexer_at(&ahead, text);
}

static rein_status read_address(rn_lexer *lexer, rn_ptx_element *element) {
  element->generic = rn_lexer_at(lexer, "generic") && next_but_one_is(lexer, "(");
  if (element->generic) {
    rn_lexer_take(lexer);
    rn_lexer_take(lexer);
  }
  if (lexer->token.kind != RN_TOKEN_NAME) return rn_lexer_fail(lexer, "a name");
  element->symbol = rn_lexer_take(lexer);
  if (element->generic) REIN_TRY(rn_lexer_expect(lexer, ")"));
  rn_constant addend = {RN_S64, 0};
  if (rn_lexer_at(lexer, "+") || rn_lexer_at(lexer, "-"))
    REIN_TRY(rn_parse_constant(lexer, &addend));
  element->bits = addend.bits;
  return REIN_OK;
}

static rein_status read_value(const reader *r, rn_ptx_element *element) {
  rn_lexer *lexer = r->lexer;
  if (lexer->token.kind == RN_TOKEN_NAME && !rn_lexer_at(lexer, "WARP_SZ"))
    return read_address(lexer, element);
  const char *at = lexer->token.text;
  rn_constant value;
  REIN_TRY(rn_parse_constant(lexer, &value));
  if (rn_constant_as(value, r->variable->type, &element->bits)) return REIN_OK;
  return RN_PTX_FAIL(lexer->source, at, REIN_ERROR_INVALID_PTX, "this is not a .%s value",
                     rn_types[r->variable->type].name);
}

static rein_status read_element(const reader *r, uint64_t offset) {
  rn_ptx_element element = {.offset = offset};
  REIN_TRY(read_value(r, &element));
  if (!element.symbol.size && rn_lexer_accept(r->lexer, "(")) {
    element.mask = element.bits;
    REIN_TRY(read_value(r, &element));
    REIN_TRY(rn_lexer_expect(r->lexer, ")"));
  }
  return r->visit(r->context, &element);
}

static uint64_t length_at(const rn_ptx_variable *variable, unsigned level) {
  return level < variable->rank ? variable->dimensions[level] : variable->lanes;
}

static unsigned levels_of(const rn_ptx_variable *variable) {
  return variable->rank + (variable->lanes > 1);
}

static uint64_t stride_at(const rn_ptx_variable *variable, unsigned level) {
  uint64_t stride = rn_types[variable->type].bytes;
  while (++level < levels_of(variable))
    stride *= length_at(variable, level);
  return stride;
}

static rein_status read_level(const reader *r, unsigned level, uint64_t offset) {
  if (level == levels_of(r->variable)) return read_element(r, offset);
  uint64_t stride = stride_at(r->variable, level), length = length_at(r->variable, level);
  if (!length) length = RN_PTX_MAX_VARIABLE_BYTES / stride;
  REIN_TRY(rn_lexer_expect(r->lexer, "{"));
  if (rn_lexer_accept(r->lexer, "}")) return REIN_OK;
  uint64_t index = 0;
  do {
    if (index == length)
      return RN_PTX_FAIL(r->lexer->source, r->lexer->token.text, REIN_ERROR_INVALID_PTX,
                         "there are more values than the %" PRIu64 " declared", length);
    REIN_TRY(read_level(r, level + 1, offset + index++ * stride));
  } while (rn_lexer_accept(r->lexer, ","));
  return rn_lexer_expect(r->lexer, "}");
}

rein_status rn_ptx_read_initializer(rn_lexer *lexer, const rn_ptx_variable *variable,
                                    rn_ptx_element_visitor *visit, void *context) {
  return read_level(&(reader){lexer, variable, visit, context}, 0, 0);
}

rn_ptx_symbol *rn_ptx_initial_symbol(const rn_ptx_module *module, const rn_ptx_function *function,
                                     rn_token name) {
  rn_ptx_symbol *found = rn_map_get(&module->names, name.text, name.size);
  for (rn_ptx_symbol *local = function ? function->variables : NULL; local && local->at < name.text;
       local = local->next)
    if (rn_token_is(&name, local->name)) found = local;
  return found;
}

typedef struct survey {
  rn_parser *parser;
  const rn_ptx_function *around;
  uint64_t end;
} survey;

static rein_status survey_element(void *context, const rn_ptx_element *element) {
  survey *s = context;
  s->end = element->offset + 1;
  rn_token name = element->symbol;
  if (!name.size || s->parser->depth == RN_PTX_DECLARATIONS) return REIN_OK;
  rn_ptx_symbol *symbol = rn_ptx_initial_symbol(s->parser->module, s->around, name);
  if (!symbol)
    return RN_PARSE_FAIL(s->parser, name.text, "`%.*s` is not declared", RN_TOKEN_TEXT(name));
  return symbol->start ? rn_parser_mention(s->parser, name, symbol) : REIN_OK;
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
  survey s = {parser, around, 0};
  REIN_TRY(rn_ptx_read_initializer(lexer, variable, survey_element, &s));
  uint64_t stride = stride_at(variable, 0);
  if (variable->size == 0) variable->size = (s.end + stride - 1) / stride * stride;
  return REIN_OK;
}
