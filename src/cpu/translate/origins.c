#include "cpu/translate/origins.h"

/* A set of origins has a bit for each. With UNKNOWN, the value may also come from none of them. */
#define MAX_ORIGINS 31
#define UNKNOWN (1U << MAX_ORIGINS)
#define MAX_PASSES 16

typedef struct tracer {
  const rn_decoder *d;
  uint32_t *registers;
  rn_origin origins[MAX_ORIGINS];
  uint32_t count, shared; /* `shared` has the bits of the shared variables */
  bool changed;
} tracer;

static uint32_t bit_of(tracer *t, rn_origin origin) {
  uint32_t i = 0;
  while (i < t->count &&
         (t->origins[i].is_shared != origin.is_shared || t->origins[i].which != origin.which))
    i++;
  if (i == MAX_ORIGINS) return UNKNOWN;
  if (i == t->count) t->origins[t->count++] = origin;
  t->shared |= (uint32_t)origin.is_shared << i;
  return 1U << i;
}

static uint32_t of_operand(tracer *t, const rn_ptx_operand *operand) {
  if (operand->kind == RN_OPERAND_ADDRESS && operand->index == 1) operand = operand->items;
  if (operand->kind == RN_OPERAND_REGISTER) return t->registers[operand->index];
  if (operand->kind != RN_OPERAND_SYMBOL) return UNKNOWN;
  const rn_entity *entity = rn_entity_of(t->d->loader, operand->symbol);
  if (entity->space != RN_SPACE_SHARED) return UNKNOWN;
  return bit_of(t, (rn_origin){true, (uint32_t)(entity - t->d->loader->program->entities)});
}

/* What a load gives is known only if it is a whole 64-bit parameter of the kernel. */
static uint32_t of_load(tracer *t, const rn_ptx_operand *to, const rn_ptx_operand *from) {
  if (from->kind == RN_OPERAND_ADDRESS && from->index == 1) from = from->items;
  if (from->kind != RN_OPERAND_SYMBOL || from->value || to->kind != RN_OPERAND_REGISTER)
    return UNKNOWN;
  const rn_entity *entity = rn_entity_of(t->d->loader, from->symbol);
  if (entity->space != RN_SPACE_PARAM || entity->address < RN_PARAM_START ||
      from->symbol->variable.size != 8)
    return UNKNOWN;
  return bit_of(t, (rn_origin){false, (uint32_t)(entity->address - RN_PARAM_START)});
}

/* A pointer plus anything is that pointer. */
static uint32_t sum(uint32_t a, uint32_t b) {
  return ((a | b) & ~UNKNOWN) | (a & b & UNKNOWN);
}

static bool is(const rn_ptx_instruction *instruction, const char *opcode) {
  const char *name = instruction->name;
  while (*opcode && *name == *opcode)
    name++, opcode++;
  return !*opcode && *name == '.';
}

static bool only_aligns(const rn_ptx_operand *mask) {
  return mask->kind == RN_OPERAND_CONSTANT && (uint32_t)mask->value >> 16 == 0xffff;
}

static uint32_t of_result(tracer *t, const rn_ptx_instruction *i) {
  const rn_ptx_operand *operands = i->operands;
  if (is(i, "ld")) return of_load(t, &operands[0], &operands[1]);
  if (operands[0].kind != RN_OPERAND_REGISTER || operands[1].kind == RN_OPERAND_ADDRESS)
    return UNKNOWN;
  uint32_t a = of_operand(t, &operands[1]);
  if (i->operand_count == 2) return is(i, "mov") || is(i, "cvta") || is(i, "cvt") ? a : a | UNKNOWN;
  uint32_t b = of_operand(t, &operands[2]);
  if (is(i, "add") || is(i, "or") || is(i, "xor")) return sum(a, b);
  if (is(i, "sub")) return b & ~UNKNOWN ? a | b | UNKNOWN : a;
  if (is(i, "and") && only_aligns(&operands[2])) return a;
  if (is(i, "selp")) return a | b;
  if (is(i, "mad") && i->operand_count == 4)
    return sum(a | b | UNKNOWN, of_operand(t, &operands[3]));
  return a | b | UNKNOWN;
}

static void give(tracer *t, const rn_ptx_operand *result, uint32_t origins) {
  if (result->kind == RN_OPERAND_REGISTER) {
    t->changed |= (origins & ~t->registers[result->index]) != 0;
    t->registers[result->index] |= origins;
  } else if (result->kind >= RN_OPERAND_VECTOR) {
    for (uint32_t i = 0; i < result->index; i++)
      give(t, &result->items[i], UNKNOWN);
  }
}

/* Returns false if the sets have not settled. */
static bool spread(tracer *t, const rn_ptx_function *body) {
  for (const rn_ptx_symbol *param = body->params; param; param = param->next)
    if (param->variable.registers) give(t, param->variable.registers, UNKNOWN);
  for (unsigned pass = 0; pass < MAX_PASSES; pass++) {
    t->changed = false;
    for (uint32_t n = 0; n < body->instruction_count; n++) {
      const rn_ptx_instruction *i = &body->instructions[n];
      if (i->operand_count > 1 && i->operands->kind != RN_OPERAND_ADDRESS)
        give(t, i->operands, of_result(t, i));
    }
    if (!t->changed) return true;
  }
  return false;
}

static uint32_t known(uint32_t origins) {
  return origins & UNKNOWN ? 0 : origins;
}

/* A copy has two addresses: one in shared memory, and then one in global memory. */
static uint32_t of_addresses(tracer *t, const rn_ptx_instruction *i) {
  if (is(i, "cp") && i->operand_count > 2) {
    uint32_t to = of_operand(t, &i->operands[0]), from = of_operand(t, &i->operands[1]);
    return (known(to) & t->shared) | (known(from) & ~t->shared);
  }
  for (uint32_t k = 0; k < i->operand_count; k++)
    if (i->operands[k].kind == RN_OPERAND_ADDRESS) return known(of_operand(t, &i->operands[k]));
  return 0;
}

uint32_t *rn_find_origins(rn_decoder *d) {
  const rn_ptx_function *body = &d->symbol->function;
  rn_arena *scratch = &d->loader->scratch;
  uint32_t *found = rn_arena_alloc(scratch, (body->instruction_count + 1) * sizeof *found);
  tracer t = {d, .registers = rn_arena_alloc(scratch, (body->register_count + 1) * sizeof *found)};
  if (!found || !t.registers) return NULL;
  if (!spread(&t, body)) return found;
  for (uint32_t n = 0; n < body->instruction_count; n++)
    found[n] = of_addresses(&t, &body->instructions[n]);
  d->function->origins =
      rn_arena_copy(&d->loader->program->arena, t.origins, t.count * sizeof *t.origins);
  return d->function->origins ? found : NULL;
}
