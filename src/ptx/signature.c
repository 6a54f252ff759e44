#include "ptx/signature.h"

#include <inttypes.h>

#include "ptx/variables.h"

/* Adds a parameter at `*list`, the end of a list that takes `*bytes` so far. */
static rein_status parse_param(rn_parser *parser, rn_ptx_symbol **list, uint32_t *bytes) {
  rn_ptx_variable type;
  REIN_TRY(rn_parse_variable_type(parser, &type));
  REIN_TRY(rn_parse_variable_name(parser, &type, list));
  rn_ptx_symbol *param = *list;
  if (type.space != RN_SPACE_PARAM && type.space != RN_SPACE_REG)
    return RN_PARSE_FAIL(parser, param->at, "a parameter must be .param or .reg");
  uint64_t offset = rn_align_up(*bytes, type.alignment);
  if (offset + param->variable.size > RN_PTX_MAX_PARAM_BYTES)
    return RN_PTX_FAIL(parser->lexer.source, param->at, REIN_ERROR_LIMIT_EXCEEDED,
                       "the parameters are larger than the limit of %" PRIu64 " bytes",
                       RN_PTX_MAX_PARAM_BYTES);
  param->variable.offset = (uint32_t)offset;
  *bytes = (uint32_t)(offset + param->variable.size);
  return REIN_OK;
}

static rein_status parse_params(rn_parser *parser, rn_ptx_symbol **list, uint32_t *count,
                                uint32_t *bytes) {
  rn_lexer *lexer = &parser->lexer;
  if (!rn_lexer_accept(lexer, "(") || rn_lexer_accept(lexer, ")")) return REIN_OK;
  do {
    REIN_TRY(parse_param(parser, list, bytes));
    ++*count;
    list = &(*list)->next;
  } while (rn_lexer_accept(lexer, ","));
  return rn_lexer_expect(lexer, ")");
}

/* Before PTX 1.4, a kernel's parameters were among the declarations that begin its body. This
 * reads ahead for them, and leaves the lexer where it was. */
static rein_status parse_params_in_body(rn_parser *parser, rn_ptx_function *kernel) {
  rn_lexer *lexer = &parser->lexer, before = *lexer;
  rn_ptx_symbol **list = &kernel->params;
  if (!rn_lexer_accept(lexer, "{")) return REIN_OK;
  while (rn_parser_space(parser)) {
    if (rn_parser_space(parser) == RN_SPACE_PARAM) {
      REIN_TRY(parse_param(parser, list, &kernel->param_bytes));
      kernel->param_count++;
      kernel->has_params_in_body = true;
      list = &(*list)->next;
    }
    REIN_TRY(rn_skip_statement(parser));
  }
  *lexer = before;
  return REIN_OK;
}

/* A prototype's semicolon is optional, so it ends where the module's next statement starts. */
static bool starts_statement(const rn_parser *parser) {
  static const char *const words[] = {".visible", ".extern", ".weak",    ".common", ".func",
                                      ".entry",   ".file",   ".section", ".alias",  ".target"};
  for (size_t i = 0; i < RN_COUNT(words); i++)
    if (rn_lexer_at(&parser->lexer, words[i])) return true;
  return rn_parser_space(parser);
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
  while (lexer->token.kind == RN_TOKEN_DOTTED && !starts_statement(parser)) {
    bool is_pragma = rn_lexer_at(lexer, ".pragma");
    REIN_TRY(parse_performance_directive(parser, function));
    if (!is_pragma) function->signature_end = lexer->consumed;
  }
  bool is_early = is_kernel && !function->params && parser->module->version < 14;
  return is_early ? parse_params_in_body(parser, function) : REIN_OK;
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
