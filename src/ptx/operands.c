#include "ptx/operands.h"

#include "base/alloc.h"
#include "base/text.h"
#include "ptx/vocabulary.h"

#define MAX_BRACKET_DEPTH 3 /* as in a texture's [name, {x, y}] */

typedef struct context {
  rn_scopes *scopes;
  rn_parser *parser;
  rn_lexer *lexer;
  bool is_call, wants_labels;
  int depth;
} context;

static rein_status parse_list(context c, const char *close, rn_ptx_operand *list);

static bool at_name(const rn_lexer *lexer) {
  return lexer->token.kind == RN_TOKEN_NAME && !rn_lexer_at(lexer, "WARP_SZ");
}

static rein_status parse_special(const context *c, rn_token name, rn_ptx_operand *operand) {
  char text[96];
  rn_token part = {.text = ""};
  if (c->lexer->token.kind == RN_TOKEN_DOTTED) part = rn_lexer_take(c->lexer);
  rn_format(text, sizeof text, "%.*s%.*s", RN_TOKEN_TEXT(name), RN_TOKEN_TEXT(part));
  *operand = (rn_ptx_operand){.kind = RN_OPERAND_SPECIAL};
  operand->name = rn_arena_copy(&c->parser->module->arena, text, strlen(text));
  return operand->name ? REIN_OK : rn_fail_memory();
}

static rein_status resolve(const context *c, rn_token name, rn_ptx_operand *operand) {
  if (!c->wants_labels) REIN_TRY(rn_scope_find(c->scopes, name, operand));
  if (operand->kind != RN_OPERAND_NONE && operand->kind != RN_OPERAND_LABEL) return REIN_OK;
  rn_ptx_symbol *symbol = rn_map_get(&c->parser->module->names, name.text, name.size);
  if (symbol && !c->wants_labels && operand->kind == RN_OPERAND_NONE) {
    *operand = (rn_ptx_operand){.kind = RN_OPERAND_SYMBOL, .symbol = symbol};
    return rn_parser_mention(c->parser, name, symbol);
  }
  if (*name.text == '%' && rn_is_special_register(name)) return parse_special(c, name, operand);
  *operand =
      (rn_ptx_operand){.kind = RN_OPERAND_LABEL, .index = (uint32_t)name.size, .name = name.text};
  return REIN_OK;
}

static rein_status parse_selector(const context *c, rn_ptx_operand *operand) {
  static const char components[] = "xyzwrgba";
  rn_token part = rn_lexer_take(c->lexer);
  if (operand->kind == RN_OPERAND_VECTOR && part.size == 2) {
    const char *found = strchr(components, part.text[1]);
    if (found && (uint32_t)(found - components) % 4 < operand->index) {
      *operand = operand->items[(found - components) % 4];
      return REIN_OK;
    }
  } else if (operand->kind == RN_OPERAND_REGISTER && part.size <= sizeof operand->selector) {
    memcpy(operand->selector, part.text + 1, part.size - 1);
    return REIN_OK;
  }
  return RN_PARSE_FAIL(c->parser, part.text, "the operand has no part `%.*s`", RN_TOKEN_TEXT(part));
}

static rein_status parse_offset(const context *c, rn_ptx_operand *operand) {
  rn_constant offset = {RN_S64, 0};
  if (rn_lexer_at(c->lexer, "+") || rn_lexer_at(c->lexer, "-"))
    REIN_TRY(rn_parse_constant(c->lexer, &offset));
  operand->value = offset.bits;
  return REIN_OK;
}

/* The rest of array[3], array[i] or array[i + 3]. */
static rein_status parse_element(const context *c, rn_ptx_operand *operand) {
  const rn_ptx_variable *array = &operand->symbol->variable;
  rn_ptx_operand index = {0};
  if (at_name(c->lexer)) {
    REIN_TRY(rn_scope_find(c->scopes, c->lexer->token, &index));
    if (index.kind != RN_OPERAND_REGISTER || rn_types[index.type].kind >= RN_TYPE_FLOAT)
      return rn_lexer_fail(c->lexer, "an integer register or a constant");
    rn_lexer_take(c->lexer);
    REIN_TRY(parse_offset(c, &index));
  } else {
    rn_constant number;
    REIN_TRY(rn_parse_constant(c->lexer, &number));
    index.value = number.bits;
  }
  operand->type = index.type;
  operand->index = index.index;
  operand->value = index.value * rn_types[array->type].bytes * array->lanes;
  return rn_lexer_expect(c->lexer, "]");
}

static rein_status parse_named(const context *c, rn_ptx_operand *operand) {
  if (c->lexer->token.kind != RN_TOKEN_NAME) return rn_lexer_fail(c->lexer, "a name");
  rn_token name = rn_lexer_take(c->lexer);
  *operand = (rn_ptx_operand){.kind = rn_token_is(&name, "_") ? RN_OPERAND_SINK : RN_OPERAND_NONE};
  if (operand->kind == RN_OPERAND_NONE) REIN_TRY(resolve(c, name, operand));
  if (operand->kind != RN_OPERAND_LABEL && c->lexer->token.kind == RN_TOKEN_DOTTED)
    REIN_TRY(parse_selector(c, operand));
  operand->at = name.text;
  if (operand->kind == RN_OPERAND_LABEL && c->lexer->token.kind == RN_TOKEN_DOTTED)
    return RN_PARSE_FAIL(c->parser, name.text, "`%.*s` is not declared", RN_TOKEN_TEXT(name));
  bool is_variable =
      operand->kind == RN_OPERAND_SYMBOL && operand->symbol->kind == RN_SYMBOL_VARIABLE;
  return is_variable && rn_lexer_accept(c->lexer, "[") ? parse_element(c, operand)
                                                       : parse_offset(c, operand);
}

static rein_status parse_single(const context *c, rn_ptx_operand *operand) {
  rn_lexer *lexer = c->lexer;
  if (at_name(lexer)) return parse_named(c, operand);
  rn_lexer start = *lexer;
  *operand = (rn_ptx_operand){.at = lexer->token.text};
  if (rn_lexer_accept(lexer, "[")) {
    operand->kind = RN_OPERAND_ADDRESS;
    REIN_TRY(parse_list(*c, "]", operand));
    rn_lexer_accept(lexer, ".unified");
    return REIN_OK;
  }
  if (rn_lexer_accept(lexer, "{")) {
    operand->kind = RN_OPERAND_VECTOR;
    return parse_list(*c, "}", operand);
  }
  if (c->is_call && c->depth == 1 && rn_lexer_accept(lexer, "(")) {
    operand->kind = RN_OPERAND_LIST;
    return parse_list(*c, ")", operand);
  }
  if ((rn_lexer_accept(lexer, "!") || rn_lexer_accept(lexer, "-")) && at_name(lexer)) {
    REIN_TRY(parse_named(c, operand));
    operand->negated = true;
    return REIN_OK;
  }
  *lexer = start;
  if (lexer->token.kind == RN_TOKEN_DOTTED || lexer->token.size == 0 || rn_lexer_at(lexer, ";") ||
      rn_lexer_at(lexer, ",") || rn_lexer_at(lexer, "}"))
    return rn_lexer_fail(lexer, "an operand");
  rn_constant value;
  REIN_TRY(rn_parse_constant(lexer, &value));
  operand->kind = RN_OPERAND_CONSTANT;
  operand->type = (uint8_t)value.type;
  operand->value = value.bits;
  return REIN_OK;
}

static rein_status keep_items(const context *c, const rn_ptx_operand *items, size_t count,
                              rn_ptx_operand *list) {
  list->index = (uint32_t)count;
  list->items = rn_arena_copy(&c->parser->module->arena, items, count * sizeof *items);
  if (!list->items) return rn_fail_memory();
  for (size_t i = 0; i < count; i++)
    if (items[i].kind == RN_OPERAND_LABEL)
      REIN_TRY(rn_scope_await_label(c->scopes, &list->items[i]));
  return REIN_OK;
}

static rein_status parse_operand(const context *c, rn_ptx_operand *operand) {
  REIN_TRY(parse_single(c, operand));
  if (!rn_lexer_accept(c->lexer, "|")) return REIN_OK;
  rn_ptx_operand pair[2] = {*operand};
  REIN_TRY(parse_named(c, &pair[1]));
  *operand = (rn_ptx_operand){.kind = RN_OPERAND_PAIR, .at = pair[0].at};
  return keep_items(c, pair, 2, operand);
}

typedef struct item_list {
  rn_ptx_operand *items;
  size_t count, capacity;
} item_list;

static void free_items(item_list *list) {
  rn_free(list->items);
}

/* Replaces the last item, `name`, with the labels of `name<count>`. */
static rein_status number_labels(const context *c, item_list *list) {
  rn_ptx_operand label = list->items[--list->count];
  const rn_token prefix = {.text = label.name, .size = label.index};
  uint32_t count;
  REIN_TRY(rn_parse_name_count(c->parser, &count));
  if (!RN_RESERVE(list->items, list->capacity, list->count + count)) return rn_fail_memory();
  for (uint32_t number = 0; number < count; number++) {
    if (!(label.name = rn_numbered_name(c->parser, prefix, number))) return rn_fail_memory();
    label.index = (uint32_t)strlen(label.name);
    list->items[list->count++] = label;
  }
  return REIN_OK;
}

static rein_status parse_list(context c, const char *close, rn_ptx_operand *list) {
  if (c.depth++ == MAX_BRACKET_DEPTH)
    return RN_PARSE_FAIL(c.parser, c.lexer->consumed - 1, "no operand has brackets this deep");
  if (rn_lexer_accept(c.lexer, close)) return REIN_OK;
  RN_AT_EXIT(free_items) item_list found = {0};
  do {
    if (!RN_RESERVE(found.items, found.capacity, found.count + 1)) return rn_fail_memory();
    rn_ptx_operand *item = &found.items[found.count++];
    REIN_TRY(parse_operand(&c, item));
    if (item->kind == RN_OPERAND_LABEL && c.wants_labels && rn_lexer_accept(c.lexer, "<"))
      REIN_TRY(number_labels(&c, &found));
  } while (rn_lexer_accept(c.lexer, ","));
  REIN_TRY(rn_lexer_expect(c.lexer, close));
  return keep_items(&c, found.items, found.count, list);
}

rein_status rn_parse_operands(rn_scopes *scopes, rn_token opcode, rn_ptx_operand *list) {
  context c = {
      scopes, scopes->parser, &scopes->parser->lexer, .is_call = rn_token_is(&opcode, "call"),
      .wants_labels = rn_token_is(&opcode, "bra") || rn_token_is(&opcode, ".branchtargets")};
  return parse_list(c, ";", list);
}
