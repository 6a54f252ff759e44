/* A kernel's accesses to memory, checked. */
#ifndef RN_CPU_EXECUTE_ACCESS_H
#define RN_CPU_EXECUTE_ACCESS_H

#include "cpu/execute/registers.h"

enum {
  RN_READS = 1,
  RN_WRITES = 2,
  RN_STRONG = 4, /* atomic, volatile or ordered: a way for threads to communicate */
};

typedef struct rn_memory_access {
  rn_space space;
  unsigned kind;
  uint64_t address;
  uint32_t size, alignment;
  const void *data; /* optional: what is about to be written */
} rn_memory_access;

/* Where the host keeps what one thread accesses. NULL after a fault. */
void *rn_resolve(rn_block *block, const rn_op *op, uint32_t thread, rn_memory_access access);

/* Whether all the active threads may make the access, at the op's first source plus
 * `access->address`. If so, `batch` describes it, but for its type; if not, rn_resolve() decides
 * for each thread. When every warp reads the same, `threads` is just the first. */
bool rn_resolve_batch(rn_block *block, const rn_op *op, const rn_memory_access *access,
                      rn_access_batch *batch);

/* Constant variables are host allocations, and their addresses may be cut to 32 bits. This gives
 * the whole address again, and leaves any other as it is. */
uint64_t rn_whole_constant_address(const rn_cpu_program *program, uint64_t address);

static inline bool rn_in_window(uint64_t address, uint64_t window) {
  return address >> 32 == window >> 32;
}

#endif
