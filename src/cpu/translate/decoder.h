/* Translating one instruction into ops. A decode function takes the modifiers that it understands,
 * reads its sources, applies operations and writes its results:
 *
 *   static bool decode_neg(rn_decoder *d) {
 *     if (rn_take_type(d) != RN_S32) return false;
 *     rn_out(d, 0, RN_S32, RN_APPLY(d, &neg_32, 0, rn_in(d, 1, RN_S32)));
 *     return true;
 *   }
 *
 * If it returns false or leaves a modifier, its work is undone and the opcode's next entry has a
 * go; after the last, the instruction is unsupported. Errors in operands are remembered, so nothing
 * needs checking. Results are written together at the end, under the instruction's guard. */
#ifndef RN_CPU_TRANSLATE_DECODER_H
#define RN_CPU_TRANSLATE_DECODER_H

#include "cpu/ir/lanes.h"
#include "ptx/module.h"

typedef struct rn_decoder rn_decoder;

typedef struct rn_instruction {
  const char *opcode;
  bool (*decode)(rn_decoder *d);
  const char *forms; /* for the table in the manual */
} rn_instruction;

typedef struct rn_family {
  const char *title;
  const rn_instruction *instructions;
  size_t count;
} rn_family;

#define RN_FAMILY(name, title, table) const rn_family name = {title, table, RN_COUNT(table)}

/* Ends with NULL. */
extern const rn_family *const rn_families[];

/* NULL past the last. */
const char *rn_special_register_name(size_t index);

/* ---- Modifiers, without their dots. Each can be taken once. ---- */

bool rn_is(const rn_decoder *d, const char *opcode);
bool rn_take(rn_decoder *d, const char *modifier);

/* Takes the first modifier that is among `choices`, such as "lo hi wide", and gives its position
 * there; -1 if there is none. */
int rn_take_choice(rn_decoder *d, const char *choices);

/* Takes the first that starts with `prefix`, and gives the rest of it; NULL if there is none. */
const char *rn_take_prefixed(rn_decoder *d, const char *prefix);

/* These take the first of their kind, or give RN_NO_TYPE, RN_SPACE_GENERIC and 1. */
rn_type rn_take_type(rn_decoder *d);
rn_space rn_take_space(rn_decoder *d);
unsigned rn_take_vector(rn_decoder *d);

/* ---- Operands ---- */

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

typedef struct rn_address {
  rn_value base;
  int64_t offset;
} rn_address;

/* [base + offset] in `space`. */
rn_address rn_read_address(rn_decoder *d, const rn_ptx_operand *operand, rn_space space);

/* The predicate register that holds each thread's carry flag, for rn_read() and rn_write(). */
const rn_ptx_operand *rn_carry(rn_decoder *d);

/* Records that the PTX is wrong, or that it needs `feature`, which this device lacks. */
RN_PRINTF(3) void rn_invalid(rn_decoder *d, const rn_ptx_operand *operand, const char *format, ...);
void rn_unsupported(rn_decoder *d, const char *feature);

/* ---- Values and ops ---- */

static inline bool rn_is_wide(rn_type type) {
  return rn_types[type].bytes == 8;
}

/* Only the width of `type` matters to these two. */
rn_value rn_literal(rn_decoder *d, rn_type type, uint64_t bits);
rn_value rn_fresh(rn_decoder *d, rn_type type);

#define RN_APPLY(d, operation, mode, ...)                                                          \
  rn_apply(d, operation, mode, (const rn_value[RN_MAX_SOURCES]){__VA_ARGS__})
rn_value rn_apply(rn_decoder *d, const rn_operation *operation, uint32_t mode,
                  const rn_value sources[RN_MAX_SOURCES]);

rn_value rn_select(rn_decoder *d, rn_value condition, rn_value if_true, rn_value if_false);
rn_value rn_add_offset(rn_decoder *d, rn_value value, uint64_t offset);

/* Changes a value's width, if it must. `from` says whether it has a sign. */
rn_value rn_resize(rn_decoder *d, rn_value value, rn_type from, bool wide);

/* Appends an op with a `run` function, copying its `values`. Its results come from rn_fresh(). */
void rn_emit(rn_decoder *d, rn_op op);
#define RN_VALUES(...)                                                                             \
  .values = (rn_value[]){__VA_ARGS__}, .count = sizeof((rn_value[]){__VA_ARGS__}) / sizeof(rn_value)

/* The same for a `detail` that is an rn_collective; the last value is the mask of lanes. */
void rn_emit_collective(rn_decoder *d, rn_op op);

#endif
