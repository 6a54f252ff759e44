#include "ptx/initializer.h"

#include <inttypes.h>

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

uint64_t rn_ptx_outer_stride(const rn_ptx_variable *variable) {
  return stride_at(variable, 0);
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
