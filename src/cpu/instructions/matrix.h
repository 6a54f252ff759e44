/* Matrices that are spread over the registers of a warp. */
#ifndef RN_CPU_INSTRUCTIONS_MATRIX_H
#define RN_CPU_INSTRUCTIONS_MATRIX_H

#include "cpu/execute/collective.h"
#include "cpu/instructions/real.h"

typedef struct rn_element {
  unsigned bits;
  rn_type floating; /* RN_NO_TYPE for an integer */
  bool has_sign;
} rn_element;

/* Takes the first modifier that names an element's type, or gives NULL. */
const rn_element *rn_take_element(rn_decoder *d);

/* Takes .row or .col, or gives RN_ABSENT. */
enum { RN_ROW_MAJOR, RN_COLUMN_MAJOR };
int rn_take_layout(rn_decoder *d);

typedef struct rn_matrix_shape {
  unsigned m, n, k;
} rn_matrix_shape;

/* Takes a modifier such as .m16n8k8, or gives zeros. */
rn_matrix_shape rn_take_shape(rn_decoder *d);

typedef enum rn_matrix_role { RN_MATRIX_A, RN_MATRIX_B, RN_MATRIX_C } rn_matrix_role;

/* Where a warp keeps a matrix. B is seen transposed, so that a row of either factor runs along k.
 *
 * A tile is 8 rows of 4 runs, and each lane holds one run of each tile. The tiles of a band of
 * `stack` rows of tiles come column by column, and then those of the next band. */
typedef struct rn_fragment {
  const rn_element *element;
  unsigned rows, columns;
  unsigned run, stack;
  bool transposed;    /* the tiles are those of the transpose */
  unsigned registers; /* any beyond what the matrix needs repeat it */
} rn_fragment;

#define RN_MAX_FRAGMENT_REGISTERS 8

rn_fragment rn_fragment_of(rn_matrix_shape shape, rn_matrix_role role, const rn_element *element);

typedef struct rn_cell {
  unsigned row, column;
} rn_cell;

/* Which cell element `index` of `lane` holds. */
rn_cell rn_fragment_cell(const rn_fragment *fragment, unsigned lane, unsigned index);

static inline unsigned rn_elements_per_lane(const rn_fragment *fragment) {
  return fragment->rows * fragment->columns / RN_LANES;
}

uint64_t rn_get_element(const rn_warp_register *const *registers, unsigned bits, unsigned lane,
                        unsigned index);

/* A lane's elements must be set in order. */
void rn_set_element(rn_warp_register *registers, unsigned bits, unsigned lane, unsigned index,
                    uint64_t value);

/* The values of a matrix instruction: first its results, then its sources. */
typedef struct rn_matrix_operands {
  rn_value values[RN_MAX_OPERANDS];
  uint8_t results, count;
} rn_matrix_operands;

/* Each appends the registers of operand `index`. */
void rn_fragment_out(rn_decoder *d, rn_matrix_operands *list, uint32_t index, rn_fragment fragment);
void rn_fragment_in(rn_decoder *d, rn_matrix_operands *list, uint32_t index, rn_fragment fragment);

/* Emits an op for the whole warp. Its `detail` is a copy of the `size` bytes that `collective`
 * begins. */
void rn_emit_matrix(rn_decoder *d, rn_matrix_operands *list, const rn_collective *collective,
                    size_t size);

#endif
