/* Words for an address: the variable or buffer that it lies in, and the offset. */
#ifndef RN_CPU_EXECUTE_PLACE_H
#define RN_CPU_EXECUTE_PLACE_H

#include "cpu/execute/state.h"

typedef struct rn_place {
  char text[240]; /* such as "offset 8 of the 64-byte variable `table`" */
  char name[96];  /* of the variable, or empty */
  int64_t offset; /* in the variable or buffer, if there is a `size` */
  uint64_t size;
  uint64_t region; /* the base of the global memory that it is in or near, or 0 */
  bool is_released;
} rn_place;

/* An address of `space`, which is not the generic one, as the running group's `op` used it. */
RN_COLD rn_place rn_place_in_block(const rn_block *block, const rn_op *op, rn_space space,
                                   uint64_t address);

/* `program` may be NULL. */
RN_COLD rn_place rn_global_place(const rn_cpu_program *program, uint64_t queued_in,
                                 uint64_t address);

/* The number of the shared variable with this id, for rn_shared_start(), and the size of that. */
uint32_t rn_shared_index(const rn_kernel *kernel, uint32_t id);
uint64_t rn_shared_size(const rn_run *run, uint32_t index);

static inline bool rn_function_has(const rn_ir_function *function, const rn_op *op) {
  return (uintptr_t)op - (uintptr_t)function->ops < function->op_count * sizeof *op;
}

#endif
