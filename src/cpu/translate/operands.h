/* An instruction's operands, read into values and written from them. */
#ifndef RN_CPU_TRANSLATE_OPERANDS_H
#define RN_CPU_TRANSLATE_OPERANDS_H

#include "cpu/translate/instruction_set.h"
#include "ptx/module.h"

uint32_t rn_operand_count(const rn_decoder *d);
const rn_ptx_operand *rn_operand(rn_decoder *d, uint32_t index);

/* The `count` items of {a, b, ...}. One item needs no braces. */
const rn_ptx_operand *rn_items(rn_decoder *d, const rn_ptx_operand *operand, uint32_t count);

/* A register, constant, special register or symbol's address. rn_read() applies a `!` but refuses
 * a `-` or a selector: for those, pass a copy of the operand without them. */
rn_value rn_read(rn_decoder *d, const rn_ptx_operand *operand, rn_type type);
void rn_write(rn_decoder *d, const rn_ptx_operand *operand, rn_type type, rn_value value);

static inline rn_value rn_in(rn_decoder *d, uint32_t index, rn_type type) {
  return rn_read(d, rn_operand(d, index), type);
}

static inline void rn_out(rn_decoder *d, uint32_t index, rn_type type, rn_value value) {
  rn_write(d, rn_operand(d, index), type, value);
}

/* For d|p: writes d and returns p. For a plain d, returns NULL. */
const rn_ptx_operand *rn_out_first(rn_decoder *d, uint32_t index, rn_type type, rn_value value);

/* [base + offset] in `space`. */
rn_address rn_read_address(rn_decoder *d, const rn_ptx_operand *operand, rn_space space);

/* The predicate register that holds each thread's carry flag, for rn_read() and rn_write(). */
const rn_ptx_operand *rn_carry(rn_decoder *d);

/* The generic address of `address` in `space`. */
rn_value rn_to_generic(rn_decoder *d, rn_value address, rn_space space);

#endif
