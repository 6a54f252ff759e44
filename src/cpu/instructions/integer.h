/* Integer arithmetic. Numbers of 16 bits use the operations for 32. */
#ifndef RN_CPU_INSTRUCTIONS_INTEGER_H
#define RN_CPU_INSTRUCTIONS_INTEGER_H

#include "cpu/instructions/arithmetic.h"

/* The low, high or whole product of operands 1 and 2. */
typedef enum rn_product_part { RN_LOW, RN_HIGH, RN_WHOLE } rn_product_part;
rn_value rn_multiply(rn_decoder *d, rn_type type, rn_product_part part);

/* Takes .lo or .hi, or gives RN_ABSENT. */
static inline int rn_take_half(rn_decoder *d) {
  return RN_TAKE_CHOICE(d, {"lo", RN_LOW}, {"hi", RN_HIGH});
}

#endif
