/* What the instructions that access memory share. */
#ifndef RN_CPU_INSTRUCTIONS_MEMORY_H
#define RN_CPU_INSTRUCTIONS_MEMORY_H

#include "cpu/sanitize/checks.h"
#include "cpu/translate/decoder.h"

/* An op's `mode`. Its first source is the address, to which `offset` is added. */
typedef struct rn_memory_mode {
  uint8_t space, type;
  uint8_t elements; /* of a vector */
  uint8_t action;   /* the instruction's own */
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

/* Takes .relaxed, .acquire, .gpu and their kin, and says whether they ask for any ordering. The
 * engine answers them all with sequential consistency. */
bool rn_take_ordering(rn_decoder *d);

/* Takes the cache qualifiers, and the policy operand at `policy` if one of them calls for it. */
void rn_take_cache_hints(rn_decoder *d, uint32_t policy);

#endif
