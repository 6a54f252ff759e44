/* Turning a kernel's addresses into the host's, and checking them on the way. */
#ifndef RN_CPU_EXECUTE_ACCESS_H
#define RN_CPU_EXECUTE_ACCESS_H

#include "cpu/execute/fault.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/registers.h"

/* Checks one thread's access, shows it to the observers, and returns where the host keeps the
 * bytes. Returns NULL after a fault. */
void *rn_resolve(rn_block *block, const rn_op *op, uint32_t thread, rn_memory_access access);

/* The fast way for accesses by any threads from `access.address` up to `span` bytes further on.
 * Returns NULL if any may be wrong, or if the block is observed, as rn_resolve_batch() does. */
char *rn_resolve_range(rn_block *block, rn_memory_access access, uint64_t span);

/* The bytes from the access's address to the end of shared memory, of the stack or of a module's
 * variable, whose alignment a compiler knows. Anywhere else, 0. */
uint64_t rn_room_in_variable(rn_block *block, const rn_memory_access *access);

/* Tells the observers that a strong access, which rn_resolve() allowed, has been made. */
void rn_report_strong_access(rn_block *block, const rn_op *op, uint32_t thread,
                             rn_memory_access access);

/* The fast way: checks the accesses of all the active threads at once, each at the op's first
 * source plus `access->address`, and fills in all of `batch` but its type. When every warp reads
 * the same addresses, the batch's `threads` are just the first warp.
 *
 * It returns false if any access may be wrong, or if the block is observed. Each thread must then
 * go through rn_resolve(). */
bool rn_resolve_batch(rn_block *block, const rn_op *op, const rn_memory_access *access,
                      rn_access_batch *batch);

/* Faults with "`problem` read of 4 bytes at" and where the address lies. */
RN_COLD void rn_fault_access(rn_block *block, rn_fault_info info, const rn_memory_access *access,
                             const char *problem);

/* Gives the address of the shared variable whose id is `mode`. Each kernel has its own layout of
 * shared memory, so a function that several kernels call cannot know it when it is translated. */
rn_op_fn rn_op_shared_address;

/* `window` is one of the RN_*_WINDOW addresses. */
static inline bool rn_in_window(uint64_t address, uint64_t window) {
  return address >> 32 == window >> 32;
}

#endif
