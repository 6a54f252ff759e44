/* Arithmetic on integers of several words. As on a GPU, a subtraction adds the complement, so its
 * flag is set when it does not borrow. */
#include "cpu/instructions/integer.h"

/* `mode` is 1 to complement b. */
#define CARRYING(bits, U)                                                                          \
  RN_FAST3(sum_##bits, U, U, U, pred, a + (b ^ -(U)mode) + c)                                      \
  RN_FAST3(carry_##bits, pred, U, U, pred, ((b ^ -(U)mode) > ~a) | (((b ^ -(U)mode) == ~a) & c))
CARRYING(32, u32)
CARRYING(64, u64)

static bool decode_carrying(rn_decoder *d) {
  bool subtracts = rn_is(d, "sub") || rn_is(d, "subc");
  bool multiplies = rn_is(d, "mad") || rn_is(d, "madc");
  bool reads = rn_is(d, "addc") || rn_is(d, "subc") || rn_is(d, "madc"), writes = rn_take(d, "cc");
  int part = multiplies ? rn_take_half(d) : RN_LOW;
  rn_type type = rn_take_type(d);
  if (!(reads || writes) || part == RN_ABSENT || !rn_is_integer(type) || rn_bits_of(type) < 32)
    return false;
  rn_value a = multiplies ? rn_multiply(d, type, (rn_product_part)part) : rn_in(d, 1, type);
  rn_value b = rn_in(d, multiplies ? 3 : 2, type);
  rn_value carry = reads ? rn_read(d, rn_carry(d), RN_PRED) : rn_literal(d, RN_PRED, subtracts);
  rn_out(d, 0, type, RN_APPLY(d, rn_is_wide(type) ? &sum_64 : &sum_32, subtracts, a, b, carry));
  if (writes)
    rn_write(d, rn_carry(d), RN_PRED,
             RN_APPLY(d, rn_is_wide(type) ? &carry_64 : &carry_32, subtracts, a, b, carry));
  return true;
}

static const rn_instruction instructions[] = {
    {"add", decode_carrying, ".cc"}, {"addc", decode_carrying, ""},
    {"sub", decode_carrying, ".cc"}, {"subc", decode_carrying, ""},
    {"mad", decode_carrying, ".cc"}, {"madc", decode_carrying, ""},
};
RN_FAMILY(rn_carry_family, "Carry chains", instructions);
