#include "cpu/instructions/load_purpose.h"

#include <string.h>

#include "cpu/translate/translation.h"

#define SIGHT 48       /* instructions */
#define FIELD_UPDATE 8 /* instructions from the load of a bit field to its store */

typedef const rn_ptx_instruction *position;

static bool is(position at, const char *prefix) {
  return at->name[0] == prefix[0] && strncmp(at->name, prefix, strlen(prefix)) == 0;
}

static bool names(const rn_ptx_operand *operand, uint32_t value) {
  if (operand->kind == RN_OPERAND_REGISTER) return operand->index == value;
  for (uint32_t i = 0; operand->kind == RN_OPERAND_VECTOR && i < operand->index; i++)
    if (names(&operand->items[i], value)) return true;
  return false;
}

static bool uses(position at, uint32_t value) {
  for (uint32_t i = 1; i < at->operand_count; i++)
    if (names(&at->operands[i], value)) return true;
  return false;
}

/* Whether the register's value before `end` comes from the load's, by way of any others. */
static bool comes_from(position load, position end, const rn_ptx_operand *operand) {
  uint32_t values[SIGHT + 1] = {load->operands[0].index};
  size_t count = 1;
  for (position at = load + 1; at < end; at++) {
    size_t i = 0;
    while (i < count && !uses(at, values[i]))
      i++;
    if (i < count && at->operands[0].kind == RN_OPERAND_REGISTER)
      values[count++] = at->operands[0].index;
  }
  while (count && !names(operand, values[count - 1]))
    count--;
  return count;
}

/* Unoptimised code calls a function for it. */
static bool calls_swap(position at) {
  for (uint32_t i = 0; i < at->operand_count; i++)
    if (at->operands[i].kind == RN_OPERAND_SYMBOL &&
        strstr(at->operands[i].symbol->name, "atomicCAS"))
      return true;
  return false;
}

static bool guesses(position load, position end) {
  for (position at = load + 1; at < end; at++) {
    if (is(at, "call") && calls_swap(at)) return true;
    if (is(at, "atom") && at->operand_count > 3 && strstr(at->name, ".cas"))
      return comes_from(load, at, &at->operands[2]);
  }
  return false;
}

static bool has_same_base(position load, position store) {
  const rn_ptx_operand *from = &load->operands[1], *to = store->operands;
  return store->operand_count && from->kind == RN_OPERAND_ADDRESS && to->kind == from->kind &&
         to->index && from->index && from->items->kind == RN_OPERAND_REGISTER &&
         names(to->items, from->items->index);
}

static bool stores_back(position load, position end) {
  for (position at = load + 1; at < end && at <= load + FIELD_UPDATE; at++)
    if (is(at, "st."))
      return has_same_base(load, at) &&
             at->operands[0].items->value == load->operands[1].items->value;
  return false;
}

/* Unoptimised code copies whole structures about its frame, padding and all, and reads a word to
 * set a bit field in it. */
static bool passes_on(position load, position end, unsigned bytes) {
  uint32_t value = load->operands[0].index;
  for (position at = load + 1; at < end; at++) {
    if (!uses(at, value)) continue;
    if (is(at, "st."))
      return !strstr(at->name, ".global") && (bytes == 1 || has_same_base(load, at));
    if (!is(at, "mov.") || at->operands[0].kind != RN_OPERAND_REGISTER)
      return is(at, "and.") && stores_back(load, end);
    value = at->operands[0].index;
  }
  return false;
}

uint16_t rn_load_purpose(const rn_decoder *d, unsigned bytes) {
  const rn_ptx_function *body = &d->symbol->function;
  const position load = d->instruction;
  const position end = load + RN_MIN(body->instructions + body->instruction_count - load, SIGHT);
  if (load->operand_count < 2 || load->operands[0].kind != RN_OPERAND_REGISTER) return 0;
  return guesses(load, end) ? RN_OP_GUESSES : passes_on(load, end, bytes) ? RN_OP_PASSES_ON : 0;
}
