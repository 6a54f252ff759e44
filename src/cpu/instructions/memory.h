/* What the instructions that access memory share. */
#ifndef RN_CPU_INSTRUCTIONS_MEMORY_H
#define RN_CPU_INSTRUCTIONS_MEMORY_H

#include "cpu/execute/access.h"
#include "cpu/translate/decoder.h"

/* The `mode` of an op that accesses memory. Its first source is the address, to which `offset` is
 * added. */
typedef struct rn_memory_mode {
  uint8_t space, type;
  uint8_t elements; /* of a vector */
  uint8_t action;   /* which atomic or mbarrier operation */
} rn_memory_mode;

static inline uint32_t rn_pack_mode(rn_memory_mode mode) {
  uint32_t bits;
  memcpy(&bits, &mode, sizeof bits);
  return bits;
}

static inline rn_memory_mode rn_mode_of(const rn_op *op) {
  rn_memory_mode mode;
  memcpy(&mode, &op->mode, sizeof mode);
  return mode;
}

static inline rn_memory_access rn_access_of(const rn_op *op, unsigned kind, uint64_t base) {
  rn_memory_mode mode = rn_mode_of(op);
  uint32_t size = rn_types[mode.type].bytes * mode.elements;
  return (rn_memory_access){mode.space, kind, base + (uint64_t)op->offset, size, size, NULL};
}

/* Takes .relaxed, .acquire, .gpu and their kin. `order` and `scope` are the instruction's defaults.
 * The engine carries out every strong access alike; the differences are kept for the observers. */
rn_ordering rn_take_ordering(rn_decoder *d, rn_memory_order order, rn_memory_scope scope);

/* Takes the cache qualifiers, and the policy operand at `policy` if one of them calls for it. */
void rn_take_cache_hints(rn_decoder *d, uint32_t policy);

/* These load and store the arguments and results in a function's frame. */
void rn_emit_load(rn_decoder *d, rn_address from, rn_type type, rn_value result);
void rn_emit_store(rn_decoder *d, rn_address to, rn_type type, rn_value value);

#endif
