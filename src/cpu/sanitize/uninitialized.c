#include "cpu/sanitize/uninitialized.h"

#include <string.h>

#include "base/alloc.h"
#include "base/thread.h"
#include "cpu/execute/access.h"
#include "cpu/execute/frames.h"
#include "cpu/execute/registers.h"
#include "cpu/sanitize/findings.h"

#define BITS 64
#define LONGEST_SCAN (16 * RN_KIB) /* a wider batch is quicker to check thread by thread */

/* ---- Device memory, which outlasts a launch ---- */

/* An allocation of device memory that is not yet known to be wholly written. */
typedef struct allocation {
  uint64_t base, size;
  _Atomic uint64_t *written; /* a bit for each byte */
} allocation;

static struct {
  rn_rwlock lock;
  allocation *items; /* in order of address */
  size_t capacity;
  atomic_size_t count;
} device = {.lock = RN_RWLOCK_INIT};

/* The first allocation that ends after `address`. */
static size_t position_of(uint64_t address) {
  size_t low = 0, high = device.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (device.items[middle].base + device.items[middle].size <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static uint64_t bits_at(uint64_t at, uint64_t count) {
  return UINT64_MAX >> (BITS - count) << at % BITS;
}

/* Marks the range's bytes in `w` if it `writes`, and says whether any had been written before. */
static bool visit_bits(const allocation *w, uint64_t base, uint64_t size, bool writes) {
  uint64_t at = RN_MAX(base, w->base) - w->base, end = RN_MIN(base + size - w->base, w->size);
  bool any = false;
  while (at < end) {
    uint64_t count = RN_MIN(BITS - at % BITS, end - at), bits = bits_at(at, count);
    uint64_t had = atomic_load_explicit(&w->written[at / BITS], memory_order_relaxed) & bits;
    if (writes && had != bits) atomic_fetch_or(&w->written[at / BITS], bits);
    any |= had != 0;
    at += count;
  }
  return any;
}

/* Whether every byte of a range within `w` has been written. */
static bool is_all_written(const allocation *w, uint64_t base, uint64_t size) {
  for (uint64_t at = base - w->base, end = at + size; at < end;) {
    const uint64_t count = RN_MIN(BITS - at % BITS, end - at), bits = bits_at(at, count);
    if (~atomic_load_explicit(&w->written[at / BITS], memory_order_relaxed) & bits) return false;
    at += count;
  }
  return true;
}

static void forget(size_t index) {
  rn_free(device.items[index].written);
  device.count--;
  memmove(&device.items[index], &device.items[index + 1],
          (device.count - index) * sizeof(allocation));
}

void rn_cpu_mark_written(uint64_t base, uint64_t size) {
  if (!device.count) return;
  rn_lock_to_write(&device.lock);
  for (size_t i = position_of(base); i < device.count && device.items[i].base < base + size;) {
    const allocation *w = &device.items[i];
    if (base <= w->base && w->base + w->size <= base + size)
      forget(i);
    else
      visit_bits(&device.items[i++], base, size, true);
  }
  rn_unlock_from_write(&device.lock);
}

/* Forgets what was known of a new allocation's addresses. If it is `watched`, its bytes then count
 * as unwritten. */
static void note_allocation(uint64_t base, uint64_t size, bool watched) {
  bool wanted = size && watched;
  if (!wanted && !device.count) return;
  /* With no memory for the bits, the allocation just goes unchecked. */
  _Atomic uint64_t *written = wanted ? rn_alloc_array(size / BITS + 1, sizeof *written) : NULL;
  rn_lock_to_write(&device.lock);
  size_t i = position_of(base);
  while (i < device.count && device.items[i].base < base + size)
    forget(i);
  if (written && RN_RESERVE(device.items, device.capacity, device.count + 1)) {
    memmove(&device.items[i + 1], &device.items[i], (device.count - i) * sizeof(allocation));
    device.items[i] = (allocation){base, size, written};
    device.count++;
    written = NULL;
  }
  rn_unlock_from_write(&device.lock);
  rn_free(written);
}

void rn_cpu_mark_unwritten(uint64_t base, uint64_t size) {
  note_allocation(base, size, rn_check_is_on(RN_CHECK_UNINITIALIZED));
}

static bool visit_device(uint64_t address, uint32_t size, bool writes) {
  if (!device.count) return true;
  rn_lock_to_read(&device.lock);
  size_t i = position_of(address);
  bool any = i == device.count || device.items[i].base > address ||
             visit_bits(&device.items[i], address, size, writes);
  rn_unlock_from_read(&device.lock);
  return any;
}

static uint64_t host_of(const rn_batch_event *batch, uint32_t thread) {
  return batch->bias + rn_get(&batch->addresses, thread);
}

/* Returns a thread that reads only unwritten bytes, or RN_MAX_THREADS. */
static uint32_t visit_allocation(const allocation *w, const rn_batch_event *batch) {
  const uint32_t size = batch->access.size;
  const unsigned kind = batch->access.kind;
  const uint64_t span = batch->high - batch->low;
  uint32_t culprit = RN_MAX_THREADS;
  if (span <= LONGEST_SCAN && is_all_written(w, batch->low, span)) return culprit;
  RN_EACH_BIT (warp, batch->threads->warps) {
    const uint32_t first = warp * RN_LANES, lanes = batch->threads->lanes[warp];
    if (kind == RN_WRITES && lanes == RN_ALL_LANES && (batch->ascending >> 2 * warp & 3) == 3) {
      visit_bits(w, host_of(batch, first), RN_LANES / 2 * size, true);
      visit_bits(w, host_of(batch, first + RN_LANES / 2), RN_LANES / 2 * size, true);
      continue;
    }
    RN_EACH_BIT (lane, lanes)
      if (!visit_bits(w, host_of(batch, first + lane), size, kind & RN_WRITES) && kind & RN_READS)
        culprit = RN_MIN(culprit, first + lane);
  }
  return culprit;
}

static uint32_t visit_device_together(const rn_batch_event *batch) {
  if (!device.count) return RN_MAX_THREADS;
  rn_lock_to_read(&device.lock);
  const size_t i = position_of(batch->low);
  const uint32_t culprit = i < device.count && device.items[i].base <= batch->low
                               ? visit_allocation(&device.items[i], batch)
                               : RN_MAX_THREADS;
  rn_unlock_from_read(&device.lock);
  return culprit;
}

/* ---- The observer, with a flag for each byte of a block's shared and local memory ---- */

typedef struct written_flags {
  rn_block *block;
  char *shared, *local;
  size_t local_stride;
  size_t known_from, known_to; /* a stretch of shared memory that is all written */
} written_flags;

static void detach(void *state) {
  written_flags *flags = state;
  rn_free(flags->shared);
  rn_free(flags->local);
  rn_free(flags);
}

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  written_flags *flags = rn_alloc(sizeof *flags);
  if (!flags) return NULL;
  flags->block = block;
  flags->shared = rn_alloc(rn_shared_bytes(block->run) + 1);
  if (flags->shared) return flags;
  detach(flags);
  return NULL;
}

/* Calls and alloca make local memory grow, and the flags follow it. Returns false after a fault. */
static bool follow_local(written_flags *flags, const rn_op *op) {
  rn_block *block = flags->block;
  if (flags->local_stride == block->local_stride) return true;
  if (!rn_widen_local(block->run, &flags->local, flags->local_stride, block->local_stride)) {
    rn_fault_memory(block, op);
    return false;
  }
  flags->local_stride = block->local_stride;
  return true;
}

static bool visit_flags(char *flags, uint32_t size, bool writes) {
  bool any = memchr(flags, 1, size);
  if (writes) memset(flags, 1, size);
  return any;
}

/* Notes a write, and says whether any of the bytes had been written before. A function's parameters
 * lie in local memory, and always count as written. */
static bool visit(written_flags *flags, const rn_access_event *event) {
  const uint32_t size = event->access.size;
  const bool writes = event->access.kind & RN_WRITES;
  switch (event->space) {
  case RN_SPACE_GLOBAL: return visit_device((uintptr_t)event->host, size, writes);
  case RN_SPACE_SHARED:
    return visit_flags(flags->shared + (event->host - flags->block->shared), size, writes);
  case RN_SPACE_LOCAL:
    return visit_flags(flags->local + (event->host - flags->block->local), size, writes) ||
           event->access.space == RN_SPACE_PARAM;
  default: return true;
  }
}

/* CUB reads spare slots of its own temporary storage, and then does not use them. */
static bool is_in_cub(const rn_block *block, const rn_op *op) {
  if (!op->site.location) return false;
  const char *path = block->run->kernel->program->locations[op->site.location].path;
  return path && strstr(path, "cub/block/");
}

static void report(const written_flags *flags, const rn_access_event *event) {
  if (event->space == RN_SPACE_LOCAL && event->op->flags & RN_OP_PASSES_ON) return;
  if (event->space == RN_SPACE_SHARED && is_in_cub(flags->block, event->op)) return;
  rn_finding finding = rn_finding_at(flags->block, event, RN_CHECK_UNINITIALIZED);
  finding.problem = "uninitialized memory";
  finding.remedy = event->space == RN_SPACE_GLOBAL
                       ? "Fill the memory, or copy to it, before it is read."
                       : "Write it before it is read; it does not start as zero.";
  rn_report_in_block(flags->block, &finding);
}

static void before_access(void *state, const rn_access_event *event) {
  written_flags *flags = state;
  if (follow_local(flags, event->op) && !visit(flags, event) && event->access.kind & RN_READS)
    report(flags, event);
}

static bool is_shared_written(written_flags *flags, size_t from, size_t to) {
  if (from >= flags->known_from && to <= flags->known_to) return true;
  const size_t size = rn_shared_bytes(flags->block->run);
  const char *gap = memchr(flags->shared + from, 0, size + 1 - from); /* there is one at the end */
  if (gap < flags->shared + to) return false;
  flags->known_from = from;
  flags->known_to = (size_t)(gap - flags->shared);
  return true;
}

/* As visit_allocation(), for the flags `marks` of the memory at `start`. */
static uint32_t visit_flags_together(char *marks, const char *start, const rn_batch_event *batch) {
  const rn_batch_event fixed = *batch;
  const uint32_t size = fixed.access.size;
  const unsigned kind = fixed.access.kind;
  uint32_t culprit = RN_MAX_THREADS;
  RN_EACH_BIT (warp, fixed.threads->warps) {
    RN_EACH_BIT (lane, fixed.threads->lanes[warp]) {
      const uint32_t thread = warp * RN_LANES + lane;
      char *own =
          marks + (host_of(&fixed, thread) + thread * fixed.thread_stride - (uintptr_t)start);
      if (kind & RN_READS && !*own && !memchr(own, 1, size)) culprit = RN_MIN(culprit, thread);
      if (kind & RN_WRITES && size == 4)
        memset(own, 1, 4); /* which is one instruction */
      else if (kind & RN_WRITES)
        memset(own, 1, size);
    }
  }
  return culprit;
}

static void before_batch(void *state, const rn_batch_event *batch) {
  written_flags *flags = state;
  const rn_block *block = flags->block;
  const uintptr_t shared = (uintptr_t)block->shared;
  uint32_t culprit = RN_MAX_THREADS;
  if (batch->space == RN_SPACE_GLOBAL)
    culprit = visit_device_together(batch);
  else if (batch->space == RN_SPACE_LOCAL && follow_local(flags, batch->op))
    culprit = visit_flags_together(flags->local, block->local, batch);
  else if (batch->space == RN_SPACE_SHARED &&
           !is_shared_written(flags, batch->low - shared, batch->high - shared))
    culprit = visit_flags_together(flags->shared, block->shared, batch);
  if (culprit == RN_MAX_THREADS || batch->access.space == RN_SPACE_PARAM) return;
  const rn_access_event event = rn_access_in_batch(block, batch, culprit, NULL);
  report(flags, &event);
}

static void synchronize(void *state, const rn_sync_event *event) {
  if (event->kind != RN_SYNC_BLOCK_START) return;
  written_flags *flags = state;
  const rn_run *run = flags->block->run;
  flags->known_to = 0;
  memset(flags->shared, 0, rn_shared_bytes(run));
  memset(flags->shared, 1, run->reserved_bytes); /* cooperative groups set these up bit by bit */
  if (flags->local) memset(flags->local, 0, run->thread_count * flags->local_stride);
}

static void storage(void *state, const rn_storage_event *event) {
  written_flags *flags = state;
  if (event->space == RN_SPACE_GLOBAL) {
    note_allocation(event->address, event->size, event->kind == RN_STORAGE_ALLOCATED);
  } else if (event->size && follow_local(flags, event->op)) {
    char *first = flags->local + (event->address - RN_LOCAL_START);
    RN_EACH_THREAD (thread, event->threads)
      memset(first + thread * flags->local_stride, event->kind == RN_STORAGE_PASSED, event->size);
  }
}

const rn_observer rn_uninitialized_check = {
    .attach = attach,
    .detach = detach,
    .before_access = before_access,
    .before_batch = before_batch,
    .synchronize = synchronize,
    .storage = storage,
    .filled = rn_cpu_mark_written,
};
