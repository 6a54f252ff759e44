#include "cpu/execute/access.h"

#include <inttypes.h>

#define MAX_PREFETCH_BYTES 4096

/* A stretch of addresses that a thread may use. */
typedef struct extent {
  rn_space space; /* global, shared, local or param */
  uint64_t start, size;
  uintptr_t host;
  bool read_only;
} extent;

static const rn_cpu_region *find_region(rn_block *block, uint64_t address) {
  for (unsigned i = 0; i < RN_CACHED_REGIONS; i++)
    if (address - block->regions[i].base < block->regions[i].size) return &block->regions[i];
  rn_cpu_region found;
  if (!rn_cpu_memory_find_as_of(block->run->launch->queued_in, address, &found)) return NULL;
  rn_cpu_region *region = &block->regions[block->next_region++ % RN_CACHED_REGIONS];
  *region = found;
  return region;
}

/* The host keeps the driver's reserved bytes of shared memory just before the kernel's own. */
RN_INLINE extent shared_extent(const rn_block *block, uint64_t address) {
  const rn_run *run = block->run;
  if (RN_UNLIKELY(address < RN_RESERVED_START + RN_RESERVED_BYTES && run->reserved_bytes))
    return (extent){RN_SPACE_SHARED, RN_RESERVED_START, RN_RESERVED_BYTES, (uintptr_t)block->shared,
                    false};
  return (extent){RN_SPACE_SHARED, RN_SHARED_START, run->shared_end - RN_SHARED_START,
                  (uintptr_t)block->shared + run->reserved_bytes, false};
}

/* The extent that `*address` belongs to if it is valid; the address becomes one of that space. */
RN_INLINE extent extent_of(rn_block *block, rn_space space, uint64_t *address) {
  if (space == RN_SPACE_GENERIC && rn_in_window(*address, RN_SHARED_WINDOW))
    space = RN_SPACE_SHARED;
  if (space == RN_SPACE_SHARED) {
    *address = (uint32_t)*address;
    return shared_extent(block, *address);
  }
  /* A kernel's parameters count as global memory too. */
  if (rn_in_window(*address, RN_LOCAL_WINDOW) &&
      (space == RN_SPACE_GENERIC || (uint32_t)*address >= RN_PARAM_START))
    space = RN_SPACE_LOCAL;
  if (space == RN_SPACE_LOCAL || space == RN_SPACE_PARAM) {
    const rn_cpu_launch *launch = block->run->launch;
    *address = (uint32_t)*address;
    if (*address >= RN_PARAM_START && *address < 2 * RN_PARAM_START)
      return (extent){RN_SPACE_PARAM, RN_PARAM_START, launch->kernel->param_bytes,
                      (uintptr_t)launch->params, true};
    return (extent){RN_SPACE_LOCAL, RN_LOCAL_START, block->frame->local_top - RN_LOCAL_START,
                    (uintptr_t)block->local, false};
  }
  if (space == RN_SPACE_CONST)
    *address = rn_whole_constant_address(block->run->kernel->program, *address);
  const rn_cpu_region *region = find_region(block, *address);
  if (!region) return (extent){.space = RN_SPACE_GLOBAL};
  return (extent){RN_SPACE_GLOBAL, region->base, region->size, region->base, region->read_only};
}

/* Whether `size` bytes at each address from `address` to `address + span` lie in the extent. */
RN_INLINE bool holds(const extent *e, uint64_t address, uint64_t span, uint32_t size) {
  uint64_t offset = address - e->start;
  return offset < e->size && span < e->size - offset && size <= e->size - offset - span;
}

static const char *verb_of(const rn_memory_access *access) {
  if (!(access->kind & RN_WRITES)) return "read";
  return access->kind & RN_READS ? "atomic update" : "write";
}

static void describe_region(const rn_block *block, const rn_cpu_region *region, char *text,
                            size_t capacity) {
  const rn_cpu_program *program = block->run->kernel->program;
  for (uint32_t id = 0; id < program->entity_count; id++) {
    const rn_entity *entity = &program->entities[id];
    if (entity->name && entity->address == region->base && !region->freed) {
      rn_format(text, capacity, "the %" PRIu64 "-byte variable `%.80s`", region->size,
                entity->name);
      return;
    }
  }
  rn_format(text, capacity, "%s %" PRIu64 "-byte %s", region->freed ? "a released" : "a",
            region->size, region->kind == RN_CPU_MEMORY_HEAP ? "block from malloc" : "buffer");
}

void rn_fault_access(rn_block *block, rn_fault_info info, const rn_memory_access *access,
                     const char *problem) {
  uint64_t address = access->address;
  extent e = extent_of(block, access->space, &address);
  rn_cpu_region region;
  char place[200];
  info.address = e.space == RN_SPACE_GLOBAL ? address : 0;
  if (e.space != RN_SPACE_GLOBAL) {
    rn_format(place, sizeof place, "offset %d of the %" PRIu64 " bytes of %s memory",
              (int32_t)(address - e.start), e.size,
              e.space == RN_SPACE_PARAM ? "parameter" : rn_space_names[e.space]);
  } else if (rn_cpu_memory_nearest_as_of(block->run->launch->queued_in, address, &region)) {
    char name[140];
    describe_region(block, &region, name, sizeof name);
    rn_format(place, sizeof place, "offset %" PRId64 " of %s", (int64_t)(address - region.base),
              name);
    info.region = region.base;
    if (region.freed && address - region.base < region.size) problem = "use after release:";
  } else {
    bool windowed =
        rn_in_window(address, RN_SHARED_WINDOW) || rn_in_window(address, RN_LOCAL_WINDOW);
    rn_format(place, sizeof place, "address 0x%" PRIx64 ", which is %s", address,
              windowed         ? "not in global memory"
              : address < 4096 ? "a null pointer"
                               : "in no buffer of this device");
  }
  rn_fault(block, info, "%s %s of %u byte%s at %s", problem, verb_of(access), access->size,
           access->size == 1 ? "" : "s", place);
}

RN_INLINE char *host_address(const rn_block *block, const extent *e, uint32_t thread,
                             uint64_t address) {
  size_t thread_offset = e->space == RN_SPACE_LOCAL ? thread * block->local_stride : 0;
  return (char *)(e->host + (address - e->start) + thread_offset);
}

void *rn_resolve(rn_block *block, const rn_op *op, uint32_t thread, rn_memory_access access) {
  uint64_t address = access.address;
  extent e = extent_of(block, access.space, &address);
  rn_fault_info info = {.status = REIN_ERROR_ILLEGAL_ADDRESS, .op = op, .thread = thread};
  const char *problem = NULL;
  if (address & (access.alignment - 1) && holds(&e, address, 0, 1)) {
    info.status = REIN_ERROR_MISALIGNED_ADDRESS;
    problem = "misaligned";
    access.size = RN_MAX(access.size, access.alignment); /* with any elements that go unused */
  } else if (!holds(&e, address, 0, access.size)) {
    problem = "out-of-bounds";
  } else if (e.read_only && access.kind & RN_WRITES) {
    problem = "read-only memory:";
  }
  if (RN_UNLIKELY(problem)) {
    rn_fault_access(block, info, &access, problem);
    return NULL;
  }
  char *host = host_address(block, &e, thread, address);
  if (RN_LIKELY(!block->observed)) return host;
  rn_observe_before_access(block,
                           &(rn_access_event){op, thread, op->ordering, access, e.space, host});
  return block->faulted ? NULL : host;
}

char *rn_resolve_range(rn_block *block, rn_memory_access access, uint64_t span) {
  extent e = extent_of(block, access.space, &access.address);
  if (block->observed || e.space == RN_SPACE_LOCAL || access.address & (access.alignment - 1) ||
      !holds(&e, access.address, span, access.size) || (e.read_only && access.kind & RN_WRITES))
    return NULL;
  return host_address(block, &e, 0, access.address);
}

uint64_t rn_room_in_variable(rn_block *block, const rn_memory_access *access) {
  uint64_t address = access->address;
  extent e = extent_of(block, access->space, &address);
  if (!holds(&e, address, 0, 1) || e.space == RN_SPACE_PARAM ||
      (e.space == RN_SPACE_GLOBAL && find_region(block, address)->kind != RN_CPU_MEMORY_MODULE))
    return 0;
  return e.start + e.size - address;
}

void rn_report_strong_access(rn_block *block, const rn_op *op, uint32_t thread,
                             rn_memory_access access) {
  uint64_t address = access.address;
  extent e = extent_of(block, access.space, &address);
  rn_observe_after_access(block, &(rn_access_event){op, thread, op->ordering, access, e.space,
                                                    host_address(block, &e, thread, address)});
}

/* Whether every address of the batch's pattern is aligned and lies in one extent. */
RN_INLINE bool fits(rn_block *block, const rn_memory_access *access, rn_access_batch *batch) {
  const rn_pattern *pattern = batch->pattern;
  uint64_t low = pattern->low + access->address;
  extent e = extent_of(block, access->space, &low);
  if (!holds(&e, low, pattern->high - pattern->low, access->size) ||
      (low | pattern->differing) & (access->alignment - 1) ||
      (e.read_only && access->kind & RN_WRITES))
    return false;
  batch->bias = e.host + (low - e.start) - pattern->low;
  batch->thread_stride = e.space == RN_SPACE_LOCAL ? block->local_stride : 0;
  return true;
}

/* The pattern of every thread's address serves later accesses too, whichever threads make them. */
static void remember_pattern(rn_block *block, rn_register *r, uint32_t step, rn_pattern *pattern) {
  const rn_mask *threads = !r->varying   ? &rn_first_warp
                           : r->recorded ? &block->active
                                         : &block->run->threads;
  block->vectors->find_pattern(r, threads, step, pattern);
  r->has_pattern = true;
  if (r->varying) return;
  /* The bits of the first warp's two halves are repeated for the other warps. */
  const uint64_t every_warp = 0x5555555555555555;
  pattern->ascending *= every_warp;
  pattern->descending *= every_warp;
  pattern->same *= every_warp;
  if (pattern->shape == RN_ONE_RUN) pattern->shape = RN_ASCENDING;
}

/* Guesses that the op's next read will be as far on as this one was from its last. An op's loads
 * come in bursts, with gaps that the host's own prefetcher does not bridge. */
static void prefetch_next(rn_block *block, const rn_op *op, const rn_access_batch *batch) {
  const rn_pattern *pattern = batch->pattern;
  uintptr_t *last = &block->last_reads[(uintptr_t)op / sizeof *op % RN_COUNT(block->last_reads)];
  uintptr_t start = batch->bias + pattern->low, next = 2 * start - *last;
  uint64_t span = pattern->high - pattern->low;
  *last = start;
  for (uint64_t at = 0; next != start && span < MAX_PREFETCH_BYTES && at <= span;
       at += RN_CACHE_LINE)
    __builtin_prefetch((const void *)(next + at), 0, 2);
}

/* Tries the pattern that the frame keeps for the address register. A new one is found only if every
 * thread's lane holds an address, since it must describe them all. */
RN_INLINE bool fits_remembered(rn_block *block, rn_value address, const rn_memory_access *access,
                               rn_access_batch *batch) {
  rn_register *r = &block->registers[address];
  rn_pattern *pattern = &block->frame->patterns[address];
  if (!r->has_pattern || pattern->step != access->alignment) {
    bool all_active = block->converged && !block->group_count && !block->exited;
    if (!r->invariant && !r->recorded && r->varying && !all_active) return false;
    remember_pattern(block, r, access->alignment, pattern);
  }
  batch->pattern = pattern;
  if (!fits(block, access, batch)) return false;
  if (batch->thread_stride || (r->recorded && r->varying)) return true;
  batch->readable = &block->run->threads;
  if (!r->varying && access->kind == RN_READS) batch->threads = batch->readable = &rn_first_warp;
  return true;
}

RN_INLINE bool resolve_batch(rn_block *block, const rn_op *op, rn_memory_access access,
                             rn_space space, rn_access_batch *batch) {
  rn_value address = rn_sources(op)[0];
  access.space = space;
  batch->addresses = &block->registers[address];
  batch->threads = batch->readable = &block->active;
  if (!fits_remembered(block, address, &access, batch)) {
    block->vectors->find_pattern(batch->addresses, &block->active, access.alignment,
                                 &block->pattern);
    batch->pattern = &block->pattern;
    if (!fits(block, &access, batch)) return false;
  }
  if (space == RN_SPACE_GLOBAL) prefetch_next(block, op, batch);
  return true;
}

/* Shared memory gets code of its own, since its accesses are the most frequent and the cheapest. */
bool rn_resolve_batch(rn_block *block, const rn_op *op, const rn_memory_access *access,
                      rn_access_batch *batch) {
  if (RN_UNLIKELY(block->observed)) return false;
  return access->space == RN_SPACE_SHARED
             ? resolve_batch(block, op, *access, RN_SPACE_SHARED, batch)
             : resolve_batch(block, op, *access, access->space, batch);
}

const rn_op *rn_op_shared_address(rn_block *block, const rn_op *op) {
  const rn_kernel *kernel = block->run->kernel;
  size_t low = 0, high = kernel->shared_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (kernel->shared[middle].id == op->mode)
      return rn_broadcast(block, op, kernel->shared[middle].address);
    if (kernel->shared[middle].id < op->mode)
      low = middle + 1;
    else
      high = middle;
  }
  return rn_broadcast(block, op, kernel->dynamic_shared_start);
}
