/* The arithmetic of a tensor core, as measured on compute capability 9.0. */
#ifndef RN_CPU_INSTRUCTIONS_MATRIX_PRODUCT_H
#define RN_CPU_INSTRUCTIONS_MATRIX_PRODUCT_H

#include "cpu/instructions/matrix.h"

/* The `detail` of an op that computes D = A B + C. */
typedef struct rn_matrix_product {
  rn_collective collective;
  rn_fragment d, a, b, c;
  uint32_t mode;     /* a rounding for f64, or RN_SATFINITE for integers */
  bool exclusive;    /* single bits are combined by xor */
  bool short_groups; /* of 4 products rather than 8, as wmma adds tf32 */
  bool sparse;       /* A holds half of its columns, and a last source says which */
  unsigned selector; /* of the lanes that give that source */
} rn_matrix_product;

/* Takes the modifiers that depend on the factors' type, and emits the product of operands 1 to 3.
 * False if these types do not go together. */
bool rn_decode_product(rn_decoder *d, rn_matrix_product product);

#endif
