#include "cpu/sanitize/uninitialized.h"

#include <string.h>

#include "base/alloc.h"
#include "base/thread.h"
#include "cpu/execute/access.h"
#include "cpu/execute/frames.h"

/* ---- Device memory, which outlasts a launch ---- */

/* An allocation of device memory that is not yet known to be wholly written. */
typedef struct allocation {
  uint64_t base, size;
  atomic_uchar *written; /* a bit for each byte */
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

/* Marks the range's bytes in `w` if it `writes`, and says whether any had been written before. */
static bool visit_bits(const allocation *w, uint64_t base, uint64_t size, bool writes) {
  uint64_t at = RN_MAX(base, w->base) - w->base, end = RN_MIN(base + size - w->base, w->size);
  bool any = false;
  while (at < end) {
    uint64_t count = RN_MIN(8 - at % 8, end - at);
    unsigned char bits = (unsigned char)(((1U << count) - 1) << at % 8);
    unsigned char had = atomic_load_explicit(&w->written[at / 8], memory_order_relaxed) & bits;
    if (writes && had != bits) atomic_fetch_or(&w->written[at / 8], bits);
    any |= had != 0;
    at += count;
  }
  return any;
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

void rn_note_allocation(uint64_t base, uint64_t size, bool watched) {
  bool wanted = size && watched;
  if (!wanted && !device.count) return;
  /* With no memory for the bits, the allocation just goes unchecked. */
  atomic_uchar *written = wanted ? rn_alloc(size / 8 + 1) : NULL;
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

static bool visit_device(uint64_t address, uint32_t size, bool writes) {
  if (!device.count) return true;
  rn_lock_to_read(&device.lock);
  size_t i = position_of(address);
  bool any = i == device.count || device.items[i].base > address ||
             visit_bits(&device.items[i], address, size, writes);
  rn_unlock_from_read(&device.lock);
  return any;
}

/* ---- The observer, with a flag for each byte of a block's shared and local memory ---- */

typedef struct written_flags {
  rn_block *block;
  char *shared, *local;
  size_t local_stride;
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

static void before_access(void *state, const rn_access_event *event) {
  written_flags *flags = state;
  if (!follow_local(flags, event->op)) return;
  if (visit(flags, event) || !(event->access.kind & RN_READS)) return;
  rn_fault_access(
      flags->block,
      (rn_fault_info){.status = REIN_ERROR_LAUNCH_FAILED, .op = event->op, .thread = event->thread},
      &event->access, "uninitialized memory:");
}

static void synchronize(void *state, const rn_sync_event *event) {
  if (event->kind != RN_SYNC_BLOCK_START) return;
  written_flags *flags = state;
  const rn_run *run = flags->block->run;
  memset(flags->shared, 0, rn_shared_bytes(run));
  if (flags->local) memset(flags->local, 0, run->thread_count * flags->local_stride);
}

static void storage(void *state, const rn_storage_event *event) {
  written_flags *flags = state;
  if (event->space == RN_SPACE_GLOBAL) {
    rn_note_allocation(event->address, event->size, event->kind == RN_STORAGE_ALLOCATED);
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
    .synchronize = synchronize,
    .storage = storage,
    .filled = rn_cpu_mark_written,
};
