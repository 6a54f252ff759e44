#include "ptx/signature.h"

#include <inttypes.h>

#include "ptx/variables.h"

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

rein_status rn_parse_signature(rn_parser *parser, rn_ptx_symbol **symbol) {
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

rein_status rn_parse_prototype(rn_parser *parser, rn_linkage linkage) {
  const char *start = parser->lexer.token.text;
  rn_ptx_symbol *symbol;
  REIN_TRY(rn_parse_signature(parser, &symbol));
  symbol->start = start;
  symbol->end = parser->lexer.consumed;
  symbol->linkage = linkage;
  symbol->defined = false;
  REIN_TRY(rn_parser_declare(parser, &symbol));
  return rn_lexer_expect(&parser->lexer, ";");
}
