#include "ptx/body.h"

#include "base/alloc.h"
#include "ptx/operands.h"
#include "ptx/signature.h"
#include "ptx/variables.h"
#include "ptx/vocabulary.h"

typedef struct body {
  rn_scopes scopes;
  rn_ptx_symbol **next_variable;
  rn_ptx_instruction *instructions;
  size_t count, capacity;
  uint32_t source_file, source_line;
} body;

static void free_body(body *b) {
  rn_scopes_free(&b->scopes);
  rn_free(b->instructions);
}

static rein_status bind_variable(body *b, const rn_ptx_symbol *symbol) {
  return rn_scope_bind(
      &b->scopes, (rn_token){.text = symbol->name, .size = strlen(symbol->name)},
      (rn_ptx_operand){.kind = RN_OPERAND_SYMBOL, .at = symbol->at, .symbol = symbol});
}

static rein_status bind_params(body *b, rn_ptx_symbol *list) {
  for (rn_ptx_symbol *param = list; param; param = param->next) {
    if (param->variable.space == RN_SPACE_PARAM) {
      REIN_TRY(bind_variable(b, param));
      continue;
    }
    rn_ptx_operand *meaning = rn_arena_alloc(&b->scopes.parser->module->arena, sizeof *meaning);
    if (!meaning) return rn_fail_memory();
    rn_token name = {RN_TOKEN_NAME, param->line, param->at, strlen(param->name)};
    REIN_TRY(rn_scope_add_register(&b->scopes, name, &param->variable, meaning));
    param->variable.registers = meaning;
  }
  return REIN_OK;
}

static rein_status parse_register(body *b, const rn_ptx_variable *type) {
  rn_lexer *lexer = &b->scopes.parser->lexer;
  if (lexer->token.kind != RN_TOKEN_NAME) return rn_lexer_fail(lexer, "a register's name");
  rn_token name = rn_lexer_take(lexer);
  if (!rn_lexer_accept(lexer, "<"))
    return rn_scope_add_register(&b->scopes, name, type, &(rn_ptx_operand){0});
  uint64_t count;
  REIN_TRY(rn_parse_count(lexer, "the number of registers", INT32_MAX, &count));
  REIN_TRY(rn_lexer_expect(lexer, ">"));
  return rn_scope_add_range(&b->scopes, name, type, (uint32_t)count);
}

static void place_argument(rn_scopes *scopes, rn_ptx_variable *argument) {
  rn_ptx_function *function = scopes->function;
  uint32_t *used = &scopes->open[scopes->depth].scoped_bytes;
  uint32_t alignment = rn_ptx_argument_alignment(argument);
  uint64_t offset = rn_align_up(*used, alignment);
  if (offset + argument->size > RN_PTX_MAX_PARAM_BYTES) return;
  argument->scoped = true;
  argument->offset = (uint32_t)offset;
  *used = (uint32_t)(offset + argument->size);
  function->scoped_bytes = RN_MAX(function->scoped_bytes, *used);
  function->scoped_alignment = RN_MAX(function->scoped_alignment, alignment);
}

static rein_status parse_variable(body *b, const rn_ptx_variable *type) {
  REIN_TRY(rn_parse_variable_names(b->scopes.parser, type, b->next_variable));
  for (rn_ptx_symbol *symbol; (symbol = *b->next_variable); b->next_variable = &symbol->next) {
    if (type->space == RN_SPACE_PARAM && b->scopes.depth > 1)
      place_argument(&b->scopes, &symbol->variable);
    REIN_TRY(rn_parse_initializer(b->scopes.parser, b->scopes.function, symbol));
    REIN_TRY(bind_variable(b, symbol));
  }
  return REIN_OK;
}

static rein_status parse_declaration(body *b) {
  rn_parser *parser = b->scopes.parser;
  rn_ptx_variable type;
  REIN_TRY(rn_parse_variable_type(parser, &type));
  do {
    REIN_TRY(type.space == RN_SPACE_REG ? parse_register(b, &type) : parse_variable(b, &type));
  } while (rn_lexer_accept(&parser->lexer, ","));
  return rn_lexer_expect(&parser->lexer, ";");
}

static rein_status parse_location(body *b, rn_ptx_mention *place) {
  rn_lexer *lexer = &b->scopes.parser->lexer;
  uint32_t *fields[] = {&place->file, &place->line, &place->column};
  for (size_t i = 0; i < RN_COUNT(fields); i++) {
    uint64_t value;
    REIN_TRY(rn_parse_count(lexer, "a file, line or column number", UINT32_MAX, &value));
    *fields[i] = (uint32_t)value;
  }
  return REIN_OK;
}

/* .loc FILE LINE COLUMN [, function_name LABEL [+ N], inlined_at FILE LINE COLUMN] */
static rein_status parse_loc(body *b, rn_ptx_mention *place) {
  rn_lexer *lexer = &b->scopes.parser->lexer;
  REIN_TRY(parse_location(b, place));
  while (rn_lexer_accept(lexer, ",")) {
    if (rn_lexer_accept(lexer, "inlined_at")) {
      REIN_TRY(parse_location(b, &(rn_ptx_mention){0}));
      continue;
    }
    REIN_TRY(rn_lexer_expect(lexer, "function_name"));
    rn_lexer_take(lexer);
    if (rn_lexer_accept(lexer, "+")) rn_lexer_take(lexer);
  }
  if (place->line) {
    b->source_file = place->file;
    b->source_line = place->line;
  }
  return REIN_OK;
}

static rein_status parse_directive(body *b) {
  rn_parser *parser = b->scopes.parser;
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_mention place = {.at = lexer->token.text};
  if (rn_lexer_at(lexer, ".pragma") ||
      (rn_lexer_at(lexer, ".param") && b->scopes.function->has_params_in_body))
    return rn_skip_statement(parser);
  bool external = rn_lexer_accept(lexer, ".extern");
  if (rn_lexer_at(lexer, ".func"))
    return rn_parse_prototype(parser, external ? RN_LINKAGE_UNDEFINED : RN_LINKAGE_PRIVATE);
  if (external || rn_parser_space(parser)) return parse_declaration(b);
  if (rn_lexer_accept(lexer, ".loc"))
    REIN_TRY(parse_loc(b, &place));
  else if (rn_lexer_accept(lexer, ".file"))
    REIN_TRY(rn_parse_file(parser));
  else
    return rn_lexer_fail(lexer, "an instruction, a declaration or `}`");
  place.size = (uint32_t)(lexer->consumed - place.at);
  return rn_parser_add_mention(parser, place);
}

static rein_status parse_label(body *b, rn_token name) {
  rn_parser *parser = b->scopes.parser;
  rn_token directive = parser->lexer.token;
  rn_ptx_operand meaning = {.kind = RN_OPERAND_LABEL, .index = (uint32_t)b->count};
  if (rn_lexer_accept(&parser->lexer, ".branchtargets")) {
    meaning = (rn_ptx_operand){.kind = RN_OPERAND_TARGETS};
    REIN_TRY(rn_parse_operands(&b->scopes, directive, &meaning));
  } else if (rn_lexer_accept(&parser->lexer, ".calltargets")) {
    meaning = (rn_ptx_operand){.kind = RN_OPERAND_CALLEES};
    REIN_TRY(rn_parse_operands(&b->scopes, directive, &meaning));
  } else if (rn_lexer_accept(&parser->lexer, ".callprototype")) {
    meaning = (rn_ptx_operand){.kind = RN_OPERAND_CALLEES};
    REIN_TRY(rn_skip_statement(parser));
  }
  return rn_scope_bind(&b->scopes, name, meaning);
}

static rein_status parse_guard(body *b, rn_ptx_instruction *instruction) {
  rn_parser *parser = b->scopes.parser;
  bool negated = rn_lexer_accept(&parser->lexer, "!");
  rn_ptx_operand guard = {0};
  if (parser->lexer.token.kind == RN_TOKEN_NAME)
    REIN_TRY(rn_scope_find(&b->scopes, parser->lexer.token, &guard));
  if (guard.kind != RN_OPERAND_REGISTER || guard.type != RN_PRED)
    return rn_lexer_fail(&parser->lexer, "a declared predicate register");
  guard.at = rn_lexer_take(&parser->lexer).text;
  guard.negated = negated;
  instruction->guard = rn_arena_copy(&parser->module->arena, &guard, sizeof guard);
  return instruction->guard ? REIN_OK : rn_fail_memory();
}

static rein_status parse_name(rn_parser *parser, rn_token opcode, const char **name) {
  /* A later ISA may have words that rein has not heard of. */
  bool strict = parser->module->version <= RN_PTX_KNOWN_VERSION;
  if (strict && !rn_is_opcode(opcode))
    return RN_PARSE_FAIL(parser, opcode.text, "`%.*s` is not a PTX instruction",
                         RN_TOKEN_TEXT(opcode));
  char text[256];
  size_t size = 0;
  for (rn_token part = opcode;; part = rn_lexer_take(&parser->lexer)) {
    if (size + part.size >= sizeof text || (size && strict && !rn_may_modify(opcode, part)))
      return RN_PARSE_FAIL(parser, part.text, "`%.*s` does not take `%.*s`", RN_TOKEN_TEXT(opcode),
                           RN_TOKEN_TEXT(part));
    memcpy(text + size, part.text, part.size);
    size += part.size;
    if (rn_token_is(&part, ".const")) rn_skip_bank(parser);
    if (parser->lexer.token.kind != RN_TOKEN_DOTTED) break;
  }
  *name = rn_arena_copy(&parser->module->arena, text, size);
  return *name ? REIN_OK : rn_fail_memory();
}

static rein_status parse_instruction_or_label(body *b) {
  rn_parser *parser = b->scopes.parser;
  rn_lexer *lexer = &parser->lexer;
  rn_ptx_instruction instruction = {.source_file = b->source_file, .source_line = b->source_line};
  if (rn_lexer_accept(lexer, "@")) REIN_TRY(parse_guard(b, &instruction));
  if (lexer->token.kind != RN_TOKEN_NAME) return rn_lexer_fail(lexer, "an instruction or `}`");
  rn_token opcode = rn_lexer_take(lexer);
  if (!instruction.guard && rn_lexer_accept(lexer, ":")) return parse_label(b, opcode);

  rn_ptx_operand operands = {0};
  REIN_TRY(parse_name(parser, opcode, &instruction.name));
  REIN_TRY(rn_parse_operands(&b->scopes, opcode, &operands));
  instruction.at = opcode.text;
  instruction.line = opcode.line;
  instruction.operands = operands.items;
  instruction.operand_count = operands.index;
  if (!RN_RESERVE(b->instructions, b->capacity, b->count + 1)) return rn_fail_memory();
  b->instructions[b->count++] = instruction;
  return REIN_OK;
}

static rein_status parse_statement(body *b) {
  rn_lexer *lexer = &b->scopes.parser->lexer;
  if (lexer->token.kind == RN_TOKEN_DOTTED) return parse_directive(b);
  if (rn_lexer_accept(lexer, "{")) return rn_scope_open(&b->scopes);
  if (rn_lexer_accept(lexer, "}")) return rn_scope_close(&b->scopes);
  return rn_lexer_accept(lexer, ";") ? REIN_OK : parse_instruction_or_label(b);
}

rein_status rn_parse_body(rn_parser *parser, rn_ptx_function *function) {
  RN_AT_EXIT(free_body)
  body b = {.scopes = {.parser = parser, .function = function},
            .next_variable = &function->variables};
  REIN_TRY(bind_params(&b, function->results));
  REIN_TRY(bind_params(&b, function->params));
  do {
    REIN_TRY(parse_statement(&b));
  } while (b.scopes.depth);
  if (!b.count) return REIN_OK;
  function->instructions =
      rn_arena_copy(&parser->module->arena, b.instructions, b.count * sizeof *b.instructions);
  function->instruction_count = (uint32_t)b.count;
  return function->instructions ? REIN_OK : rn_fail_memory();
}
