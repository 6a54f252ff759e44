/* The memory that a CPU device may touch, as a set of regions against which every access is
 * checked. Device addresses are host addresses. Freed memory waits in a quarantine before it is
 * reused, so that a use after free is caught. All of this is thread-safe. */
#ifndef RN_CPU_MEMORY_ADDRESS_SPACE_H
#define RN_CPU_MEMORY_ADDRESS_SPACE_H

#include <rein/status.h>

#include "base/list.h"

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
  int device;        /* the device that it is on, if it has no owner */
} rn_cpu_region;

/* Aligned to at least 256 bytes, or to a page if it is large, with a gap on either side that
 * belongs to no region. Returns 0 when memory runs out. */
uint64_t rn_cpu_memory_allocate(const void *owner, rn_cpu_memory_kind kind, uint64_t size,
                                uint64_t alignment);

/* Makes a region of memory that stays the caller's. Fails with OUT_OF_MEMORY, or with
 * HOST_MEMORY_ALREADY_REGISTERED if it overlaps another region. Records no error. */
rein_status rn_cpu_memory_adopt(const rn_cpu_region *region);

/* In one step, ends the adopted regions that overlap `range` and adopts `count` that lie in it.
 * False, with nothing changed, when memory runs out. */
bool rn_cpu_memory_replace(const rn_cpu_region *range, const rn_cpu_region *regions, size_t count);

/* Says which device the live region at `base` is on. */
void rn_cpu_memory_place(uint64_t base, int device);

/* False unless `base` starts a live region. */
bool rn_cpu_memory_free(uint64_t base);

/* Frees all of an owner's regions. `ending`, if given, is called for each, and must not call
 * the functions here. */
void rn_cpu_memory_free_owned(const void *owner, void (*ending)(uint64_t base, uint64_t size));

/* Announces the free of a live region, which must wait for queued work. From now on it counts as
 * freed, except in lookups as of an earlier generation. */
void rn_cpu_memory_announce_free(uint64_t base);

/* Unmaps a range from mmap() once no hold can be using it. */
void rn_cpu_memory_unmap(uint64_t base, uint64_t size);

/* Bytes in the live allocations, without pinned memory. */
uint64_t rn_cpu_memory_used(void);

/* Goes up whenever a region ends or its free is announced, so a cached region is current while
 * this stays the same. Work notes it when it is queued, and looks its memory up as of then. */
uint64_t rn_cpu_memory_generation(void);

/* Allocated memory that is found during a hold stays addressable to the end of the hold, even if it
 * is freed. The driver puts a hold around each kernel, copy and fill. */
typedef struct rn_cpu_hold {
  rn_link link;
  uint64_t generation;
} rn_cpu_hold;
void rn_cpu_hold_begin(rn_cpu_hold *hold);
void rn_cpu_hold_end(rn_cpu_hold *hold);

/* The live region that contains `address`. */
bool rn_cpu_memory_find_as_of(uint64_t queued_in, uint64_t address, rn_cpu_region *region);

/* The live or freed region that `address` is in or close to, for a fault's message. */
bool rn_cpu_memory_nearest_as_of(uint64_t queued_in, uint64_t address, rn_cpu_region *region);

#define RN_CPU_NOW UINT64_MAX
#define rn_cpu_memory_find(...) rn_cpu_memory_find_as_of(RN_CPU_NOW, __VA_ARGS__)
#define rn_cpu_memory_nearest(...) rn_cpu_memory_nearest_as_of(RN_CPU_NOW, __VA_ARGS__)

#endif
