/* The memory that a CPU device may touch. Device addresses are host addresses. Thread-safe. */
#ifndef RN_CPU_ADDRESS_SPACE_H
#define RN_CPU_ADDRESS_SPACE_H

#include <rein/status.h>

typedef enum rn_cpu_memory_kind {
  RN_CPU_MEMORY_DEVICE,
  RN_CPU_MEMORY_MANAGED,
  RN_CPU_MEMORY_PINNED,
  RN_CPU_MEMORY_REGISTERED,
  RN_CPU_MEMORY_MAPPED, /* by cuMemMap; neighbours form one region */
  RN_CPU_MEMORY_MODULE, /* a module's variable */
  RN_CPU_MEMORY_HEAP,   /* from a kernel's malloc */
} rn_cpu_memory_kind;

typedef struct rn_cpu_region {
  uint64_t base, size;
  rn_cpu_memory_kind kind;
  bool read_only;
  bool freed;        /* remembered for a while, and not reused, to catch use after release */
  const void *owner; /* the context that it ends with */
} rn_cpu_region;

/* Aligned to at least 256 bytes, with a gap on either side that belongs to no region. Returns 0
 * when memory runs out. */
uint64_t rn_cpu_memory_allocate(const void *owner, rn_cpu_memory_kind kind, uint64_t size,
                                uint64_t alignment);

/* False unless `base` starts a live allocation. */
bool rn_cpu_memory_free(uint64_t base);

/* The live region that contains `address`. */
bool rn_cpu_memory_find(uint64_t address, rn_cpu_region *region);

/* The live or freed region that `address` is in or close to, for a fault's message. */
bool rn_cpu_memory_nearest(uint64_t address, rn_cpu_region *region);

#endif
