#include "ptx/scope.h"

#include "base/alloc.h"

/* A name's meaning in one scope. Closing a scope removes nothing: its bindings are dead once no
 * open scope at their depth has their serial number. */
typedef struct binding {
  struct binding *shadowed;
  unsigned depth, serial;
  rn_ptx_operand meaning;
  rn_type type; /* these three describe a range */
  uint32_t lanes, count;
} binding;

static binding *first_live(const rn_scopes *scopes, binding *b) {
  while (b && (b->depth > scopes->depth || scopes->open[b->depth].serial != b->serial))
    b = b->shadowed;
  return b;
}

static binding *look_up(const rn_scopes *scopes, const rn_map *map, const char *name, size_t size) {
  return first_live(scopes, rn_map_get(map, name, size));
}

static rein_status bind(rn_scopes *scopes, rn_map *map, rn_token name, unsigned depth,
                        binding fresh) {
  void **place = rn_map_place(map, name.text, name.size);
  if (!place) return rn_fail_memory();
  fresh.shadowed = first_live(scopes, *place);
  if (fresh.shadowed && fresh.shadowed->depth == depth)
    return RN_PARSE_FAIL(scopes->parser, fresh.meaning.at ? fresh.meaning.at : name.text,
                         "`%.*s` is declared twice in this scope", RN_TOKEN_TEXT(name));
  fresh.depth = depth;
  fresh.serial = scopes->open[depth].serial;
  *place = rn_arena_copy(&scopes->arena, &fresh, sizeof fresh);
  return *place ? REIN_OK : rn_fail_memory();
}

rein_status rn_scope_bind(rn_scopes *scopes, rn_token name, rn_ptx_operand meaning) {
  return bind(scopes, &scopes->names, name, scopes->depth, (binding){.meaning = meaning});
}

/* A vector, and a .b128 too, is several registers. */
static rein_status number_registers(rn_scopes *scopes, const char *at, rn_type type, uint32_t lanes,
                                    rn_ptx_operand *meaning) {
  uint32_t *count = &scopes->function->register_count;
  if (type == RN_B128) {
    type = RN_B64;
    lanes *= 2;
  }
  if (*count + lanes > RN_PTX_MAX_REGISTERS)
    return RN_PTX_FAIL(scopes->parser->lexer.source, at, REIN_ERROR_LIMIT_EXCEEDED,
                       "the function uses more than the limit of %u registers",
                       RN_PTX_MAX_REGISTERS);
  rn_ptx_operand *items = meaning;
  if (lanes > 1) {
    items = rn_arena_alloc(&scopes->parser->module->arena, lanes * sizeof *items);
    if (!items) return rn_fail_memory();
    *meaning = (rn_ptx_operand){.kind = RN_OPERAND_VECTOR, .index = lanes, .items = items};
  }
  for (uint32_t i = 0; i < lanes; i++)
    items[i] = (rn_ptx_operand){
        .kind = RN_OPERAND_REGISTER, .type = (uint8_t)type, .index = (*count)++, .at = at};
  return REIN_OK;
}

rein_status rn_scope_add_register(rn_scopes *scopes, rn_token name, const rn_ptx_variable *type,
                                  rn_ptx_operand *meaning) {
  REIN_TRY(number_registers(scopes, name.text, type->type, type->lanes, meaning));
  return rn_scope_bind(scopes, name, *meaning);
}

rein_status rn_scope_add_range(rn_scopes *scopes, rn_token prefix, const rn_ptx_variable *type,
                               uint32_t count) {
  return bind(scopes, &scopes->ranges, prefix, scopes->depth,
              (binding){.type = type->type, .lanes = type->lanes, .count = count});
}

static const binding *range_of(const rn_scopes *scopes, rn_token name) {
  uint64_t number = 0, weight = 1;
  for (size_t size = name.size - 1; size > 0 && weight <= UINT32_MAX; size--, weight *= 10) {
    if (name.text[size] < '0' || name.text[size] > '9') break;
    number += weight * (uint64_t)(name.text[size] - '0');
    if (name.text[size] == '0' && weight > 1) continue;
    for (const binding *b = look_up(scopes, &scopes->ranges, name.text, size); b; b = b->shadowed)
      if (number < b->count) return b;
  }
  return NULL;
}

rein_status rn_scope_find(rn_scopes *scopes, rn_token name, rn_ptx_operand *meaning) {
  const binding *exact = look_up(scopes, &scopes->names, name.text, name.size);
  *meaning = exact ? exact->meaning : (rn_ptx_operand){0};
  if (exact && exact->depth == scopes->depth) return REIN_OK;
  const binding *range = range_of(scopes, name);
  if (!range || (exact && exact->depth >= range->depth)) return REIN_OK;
  REIN_TRY(number_registers(scopes, name.text, range->type, range->lanes, meaning));
  return bind(scopes, &scopes->names, name, range->depth, (binding){.meaning = *meaning});
}

rein_status rn_scope_await_label(rn_scopes *scopes, rn_ptx_operand *use) {
  if (!rn_reserve(&scopes->pending, &scopes->pending_capacity, scopes->pending_count + 1,
                  sizeof(rn_ptx_operand *)))
    return rn_fail_memory();
  scopes->pending[scopes->pending_count++] = use;
  return REIN_OK;
}

rein_status rn_scope_open(rn_scopes *scopes) {
  const rn_lexer *lexer = &scopes->parser->lexer;
  if (scopes->depth == RN_PTX_MAX_NESTING)
    return RN_PTX_FAIL(lexer->source, lexer->consumed - 1, REIN_ERROR_LIMIT_EXCEEDED,
                       "scopes nest more than %d deep", RN_PTX_MAX_NESTING);
  scopes->depth++;
  scopes->open[scopes->depth].serial = ++scopes->opened;
  scopes->open[scopes->depth].scoped_bytes = scopes->open[scopes->depth - 1].scoped_bytes;
  scopes->open[scopes->depth].first_pending = scopes->pending_count;
  return REIN_OK;
}

static bool is_label(const rn_ptx_operand *meaning) {
  return meaning->kind == RN_OPERAND_LABEL || meaning->kind == RN_OPERAND_TARGETS ||
         meaning->kind == RN_OPERAND_CALLEES;
}

rein_status rn_scope_close(rn_scopes *scopes) {
  size_t kept = scopes->open[scopes->depth].first_pending;
  for (size_t i = kept; i < scopes->pending_count; i++) {
    rn_ptx_operand *use = scopes->pending[i];
    const char *at = use->at;
    rn_token name = {.text = use->name, .size = use->index};
    const binding *b = look_up(scopes, &scopes->names, name.text, name.size);
    if (b && b->depth == scopes->depth && is_label(&b->meaning)) {
      *use = b->meaning;
      use->at = at;
    } else if (scopes->depth > 1) {
      scopes->pending[kept++] = use;
    } else {
      return RN_PARSE_FAIL(scopes->parser, at, "`%.*s` is not declared", RN_TOKEN_TEXT(name));
    }
  }
  scopes->pending_count = kept;
  scopes->depth--;
  return REIN_OK;
}

void rn_scopes_free(rn_scopes *scopes) {
  rn_arena_free(&scopes->arena);
  rn_map_free(&scopes->names);
  rn_map_free(&scopes->ranges);
  rn_free(scopes->pending);
}
