#include "ptx/parser.h"

#include "base/alloc.h"
#include "base/format.h"

rn_space rn_parser_space(const rn_parser *parser) {
  const rn_token *token = &parser->lexer.token;
  if (token->kind != RN_TOKEN_DOTTED) return RN_SPACE_GENERIC;
  return rn_space_named(token->text + 1, token->size - 1);
}

char *rn_parser_copy(rn_parser *parser, rn_token token) {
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
  const char *name = rn_parser_copy(parser, token);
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

void rn_skip_bank(rn_parser *parser) {
  rn_lexer ahead = parser->lexer;
  if (rn_lexer_accept(&ahead, "[") && rn_lexer_take(&ahead).kind == RN_TOKEN_NUMBER &&
      rn_lexer_accept(&ahead, "]") && ahead.token.kind == RN_TOKEN_DOTTED)
    parser->lexer = ahead;
}

rein_status rn_parser_declare(rn_parser *parser, rn_ptx_symbol **symbol) {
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
  rn_ptx_file file = {(uint32_t)index, rn_parser_copy(parser, path)};
  if (!file.quoted_path ||
      !RN_RESERVE(module->files, module->file_capacity, module->file_count + 1))
    return rn_fail_memory();
  module->files[module->file_count++] = file;
  return REIN_OK;
}
