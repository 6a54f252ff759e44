#include "cpu/translate/operands.h"

#include "cpu/translate/emit.h"
#include "cpu/translate/modifiers.h"
#include "cpu/translate/translation.h"

RN_FAST1(negate_predicate, pred, pred, a ^ 1)
RN_RARE1(widen_u16, u32, u16, a)
RN_RARE2(add_elements, u64, u64, u64, a + b * mode)

static const rn_ptx_operand missing[RN_MAX_OPERANDS];

uint32_t rn_operand_count(const rn_decoder *d) {
  return d->instruction->operand_count;
}

const rn_ptx_operand *rn_operand(rn_decoder *d, uint32_t index) {
  d->attempt.operands_used = RN_MAX(d->attempt.operands_used, index + 1);
  if (index < rn_operand_count(d)) return &d->instruction->operands[index];
  rn_invalid(d, NULL, "`%s` needs more than %u operand%s", d->instruction->name,
             rn_operand_count(d), rn_operand_count(d) == 1 ? "" : "s");
  return missing;
}

const rn_ptx_operand *rn_items(rn_decoder *d, const rn_ptx_operand *operand, uint32_t count) {
  if (operand->kind == RN_OPERAND_VECTOR && operand->index == count) return operand->items;
  if (operand->kind != RN_OPERAND_VECTOR && count == 1) return operand;
  rn_invalid(d, operand, "`%s` needs %u value%s here", d->instruction->name, count,
             count == 1 ? "" : "s in braces");
  return missing;
}

const rn_ptx_operand *rn_carry(rn_decoder *d) {
  return &d->carry;
}

static rn_value register_value(rn_decoder *d, const rn_ptx_operand *reg) {
  d->draft.values[rn_value_of(reg)].wide = rn_is_wide(reg->type);
  return rn_value_of(reg);
}

/* Only these let a register be wider than the instruction's type. */
static bool converts(const rn_decoder *d) {
  return rn_is(d, "ld") || rn_is(d, "st") || rn_is(d, "cvt") || rn_is(d, "ldu");
}

static bool suits(rn_decoder *d, const rn_ptx_operand *reg, rn_type type) {
  unsigned have = rn_types[reg->type].bytes, need = rn_types[type].bytes;
  if (reg->selector[0])
    rn_invalid(d, reg, "`%s` needs a plain register here", d->instruction->name);
  else if ((reg->type == RN_PRED) != (type == RN_PRED) || have < need ||
           (have > need && !converts(d)))
    rn_invalid(d, reg, "`%s` needs a .%s here, and this register is a .%s", d->instruction->name,
               rn_types[type].name, rn_types[reg->type].name);
  return !d->attempt.invalid_at;
}

/* A register that holds an address or an index, with no stray bits. */
static rn_value address_register(rn_decoder *d, const rn_ptx_operand *reg) {
  rn_value value = register_value(d, reg);
  return rn_types[reg->type].bytes < 4 ? RN_APPLY(d, &widen_u16, 0, value) : value;
}

static rn_value add_index(rn_decoder *d, rn_value base, const rn_ptx_operand *element) {
  const rn_ptx_variable *array = &element->symbol->variable;
  return RN_APPLY(d, &add_elements, rn_types[array->type].bytes * array->lanes,
                  rn_resize(d, base, RN_U32, true),
                  rn_resize(d, address_register(d, element), RN_S32, true));
}

static bool is_host_memory(const rn_entity *entity) {
  return entity->space == RN_SPACE_GLOBAL || entity->space == RN_SPACE_CONST;
}

/* In the symbol's own state space. */
static rn_address address_of(rn_decoder *d, const rn_ptx_operand *operand) {
  rn_entity *entity = rn_entity_of(d->loader, operand->symbol);
  uint32_t id = (uint32_t)(entity - d->loader->program->entities);
  rn_address address = {0, (int64_t)operand->value};
  if (entity->function) {
    entity->address_taken = true;
    address.base = rn_literal(d, RN_B64, entity->address);
  } else if (entity->space == RN_SPACE_SHARED) {
    rn_add_reference(d, id);
    address.base = rn_fresh(d, RN_B32);
    rn_emit(d, (rn_op){.run = d->loader->instruction_set->shared_address,
                       RN_VALUES(address.base),
                       .results = 1,
                       .mode = id,
                       .flags = RN_OP_PURE | RN_OP_INVARIANT});
  } else if (is_host_memory(entity)) {
    address.base = rn_literal(d, RN_B64, entity->address);
  } else if (entity->space == RN_SPACE_PARAM && entity->dynamic) {
    address.base = rn_fresh(d, RN_B32);
    d->loader->instruction_set->emit_load(d, (rn_address){d->frame, (int64_t)entity->address},
                                          RN_B32, address.base);
  } else if (entity->space == RN_SPACE_LOCAL || entity->space == RN_SPACE_PARAM) {
    address.base = entity->address < RN_PARAM_START && !entity->name ? d->frame : 0;
    address.offset = (int64_t)(operand->value + entity->address);
  } else {
    rn_unsupported(d, "a texture, a surface, or a register at module level");
  }
  if (operand->type) address.base = add_index(d, address.base, operand);
  return address;
}

static rn_value read_symbol(rn_decoder *d, const rn_ptx_operand *operand, rn_type type) {
  if (rn_types[type].bytes < 2 || rn_types[type].kind == RN_TYPE_FLOAT)
    rn_invalid(d, operand, "an address cannot be a .%s", rn_types[type].name);
  if (!rn_is_wide(type) && rn_entity_of(d->loader, operand->symbol)->space == RN_SPACE_GLOBAL)
    rn_unsupported(d, "a 32-bit address of global memory");
  rn_address address = address_of(d, operand);
  return rn_add_offset(d, address.base, (uint64_t)address.offset);
}

static rn_value read_constant(rn_decoder *d, const rn_ptx_operand *operand, rn_type type) {
  uint64_t bits;
  if (!rn_constant_as((rn_constant){operand->type, operand->value}, type, &bits))
    rn_invalid(d, operand, "this is not a .%s value", rn_types[type].name);
  return rn_literal(d, type, type == RN_PRED ? bits != 0 : bits);
}

rn_value rn_read(rn_decoder *d, const rn_ptx_operand *operand, rn_type type) {
  rn_value value = 0;
  if (operand->kind == RN_OPERAND_VECTOR && operand->index == 1) operand = operand->items;
  if (operand->kind == RN_OPERAND_REGISTER && operand->value &&
      rn_types[type].kind >= RN_TYPE_FLOAT)
    rn_invalid(d, operand, "`%s` needs a plain register here", d->instruction->name);
  if (operand->negated && type != RN_PRED) rn_invalid(d, operand, "this operand cannot be negated");
  switch (operand->kind) {
  case RN_OPERAND_CONSTANT: return read_constant(d, operand, type);
  case RN_OPERAND_SYMBOL: value = read_symbol(d, operand, type); break;
  case RN_OPERAND_SPECIAL:
    if (!d->loader->instruction_set->read_special(d, operand->name, &value))
      rn_unsupported(d, operand->name);
    if (type == RN_PRED) rn_invalid(d, operand, "`%s` is not a predicate", operand->name);
    break;
  case RN_OPERAND_REGISTER:
    if (suits(d, operand, type))
      value = rn_add_offset(d, register_value(d, operand), operand->value);
    break;
  default: rn_invalid(d, operand, "`%s` needs a register or a constant here", d->instruction->name);
  }
  value = rn_resize(d, value, RN_U32, rn_is_wide(type));
  return operand->negated ? RN_APPLY(d, &negate_predicate, 0, value) : value;
}

void rn_write(rn_decoder *d, const rn_ptx_operand *operand, rn_type type, rn_value value) {
  if (operand->kind == RN_OPERAND_VECTOR && operand->index == 1) operand = operand->items;
  if (operand->kind == RN_OPERAND_SINK) return;
  if (operand->kind == RN_OPERAND_SYMBOL && operand->symbol->kind == RN_SYMBOL_VARIABLE &&
      operand->symbol->variable.space == RN_SPACE_REG)
    rn_unsupported(d, "a register at module level");
  else if (operand->kind != RN_OPERAND_REGISTER || operand->negated || operand->value)
    rn_invalid(d, operand, "`%s` needs a register for its result here", d->instruction->name);
  else if (d->attempt.write_count == RN_MAX_OPERANDS)
    rn_unsupported(d, "so many results");
  else if (suits(d, operand, type)) {
    d->writes[d->attempt.write_count].target = register_value(d, operand);
    d->writes[d->attempt.write_count++].value =
        rn_resize(d, value, type, rn_is_wide(operand->type));
  }
}

const rn_ptx_operand *rn_out_first(rn_decoder *d, uint32_t index, rn_type type, rn_value value) {
  const rn_ptx_operand *operand = rn_operand(d, index);
  bool paired = operand->kind == RN_OPERAND_PAIR;
  rn_write(d, paired ? operand->items : operand, type, value);
  return paired ? &operand->items[1] : NULL;
}

rn_value rn_to_generic(rn_decoder *d, rn_value address, rn_space space) {
  if (space == RN_SPACE_GLOBAL || space == RN_SPACE_CONST) return address;
  address = rn_resize(d, rn_resize(d, address, RN_U64, false), RN_U32, true);
  return rn_add_offset(d, address, space == RN_SPACE_SHARED ? RN_SHARED_WINDOW : RN_LOCAL_WINDOW);
}

static rn_address read_symbol_address(rn_decoder *d, const rn_ptx_operand *operand,
                                      rn_space space) {
  rn_address address = address_of(d, operand);
  rn_space own = rn_entity_of(d->loader, operand->symbol)->space;
  if (space == RN_SPACE_GENERIC && own)
    address.base = rn_to_generic(d, address.base, own);
  else if (space != own && !(space == RN_SPACE_LOCAL && own == RN_SPACE_PARAM))
    rn_invalid(d, operand, "`%s` is not in the .%s space", operand->symbol->name,
               rn_space_names[space]);
  return address;
}

rn_address rn_read_address(rn_decoder *d, const rn_ptx_operand *operand, rn_space space) {
  if (operand->kind == RN_OPERAND_SYMBOL) return read_symbol_address(d, operand, space);
  const rn_ptx_operand *base =
      operand->kind == RN_OPERAND_ADDRESS && operand->index == 1 ? operand->items : missing;
  if (base->kind == RN_OPERAND_SYMBOL) return read_symbol_address(d, base, space);
  if (base->kind == RN_OPERAND_CONSTANT) return (rn_address){0, (int64_t)base->value};
  if (base->kind == RN_OPERAND_REGISTER && rn_types[base->type].bytes >= 2 && !base->negated)
    return (rn_address){address_register(d, base), (int64_t)base->value};
  rn_invalid(d, operand, "`%s` needs an address here, such as [%%rd1+4]", d->instruction->name);
  return (rn_address){0};
}
