/* The kinds of operand that forms.txt names, and seeded values for them. */
#ifndef TEST_DIFFERENTIAL_OPERANDS_H
#define TEST_DIFFERENTIAL_OPERANDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SAMPLES = 1024 }; /* of each form: one for each thread */

/* One operand in every thread. */
typedef struct column {
  uint64_t at[SAMPLES];
} column;

typedef enum operand_source {
  INTEGERS,
  FLOATS,
  FACTORS, /* floats that mostly keep a sum of products finite */
  NOISE,
  COUNTS,
  LANES,
  OFFSETS,
  TWO_OF_FOUR,
  ONE_OF_TWO,
  TILE, /* the address of a warp's own share of TILE_COLUMNS columns */
} operand_source;

enum { TILE_COLUMNS = 8 };

typedef struct operand_kind {
  const char *name;
  unsigned bits, element_bits; /* of the register, and of each number in it */
  operand_source source;
  unsigned exponent_bits;
} operand_kind;

/* NULL if there is none of that name. */
const operand_kind *find_operand_kind(const char *name, size_t length);

/* Fills the columns of one form's sources. The first two meet in every pairing of edge values. */
void draw_operands(const operand_kind *const *kinds, size_t count, uint64_t seed, column *columns);

/* Number `index` in a floating-point operand. */
double float_value(const operand_kind *kind, uint64_t bits, unsigned index);

#endif
