/* Reads of uninitialised memory. A read counts only if none of its bytes was written, because
 * compilers copy a structure's padding along with its members. */
#include "cpu/sanitize/checks.h"

#include <string.h>

#include "base/alloc.h"
#include "base/thread.h"

/* An allocation of device memory that is not yet known to be wholly written. */
typedef struct watched {
  uint64_t base, size;
  atomic_uchar *written; /* a bit for each byte */
} watched;

static struct {
  rn_rwlock lock;
  watched *items; /* in order of address */
  size_t capacity;
  atomic_size_t count;
} device = {.lock = RN_RWLOCK_INIT};

/* The first that ends after `address`. */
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

/* Whether any of the range's bytes in `w` had been written. */
static bool visit_bits(const watched *w, uint64_t base, uint64_t size, bool writes) {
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
  memmove(&device.items[index], &device.items[index + 1], (device.count - index) * sizeof(watched));
}

void rn_cpu_mark_written(uint64_t base, uint64_t size) {
  if (!device.count) return;
  rn_lock_to_write(&device.lock);
  for (size_t i = position_of(base); i < device.count && device.items[i].base < base + size;) {
    const watched *w = &device.items[i];
    if (base <= w->base && w->base + w->size <= base + size)
      forget(i);
    else
      visit_bits(&device.items[i++], base, size, true);
  }
  rn_unlock_from_write(&device.lock);
}

void rn_cpu_mark_unwritten(uint64_t base, uint64_t size) {
  bool wanted = size && rn_reads_are_checked();
  if (!wanted && !device.count) return;
  /* With no memory for the bits, the allocation just goes unchecked. */
  atomic_uchar *written = wanted ? rn_alloc(size / 8 + 1) : NULL;
  rn_lock_to_write(&device.lock);
  size_t i = position_of(base);
  while (i < device.count && device.items[i].base < base + size)
    forget(i);
  if (written && RN_RESERVE(device.items, device.capacity, device.count + 1)) {
    memmove(&device.items[i + 1], &device.items[i], (device.count - i) * sizeof(watched));
    device.items[i] = (watched){base, size, written};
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

static bool visit_flags(char *flags, uint32_t size, bool writes) {
  bool any = memchr(flags, 1, size);
  if (writes) memset(flags, 1, size);
  return any;
}

/* Whether any of the bytes had been written before. */
static bool visit(rn_block *block, const rn_memory_access *access, rn_space space,
                  const char *host) {
  bool writes = access->kind & RN_WRITES;
  switch (space) {
  case RN_SPACE_GLOBAL: return visit_device((uintptr_t)host, access->size, writes);
  case RN_SPACE_SHARED:
    return visit_flags(block->shared_written + (host - block->shared), access->size, writes);
  case RN_SPACE_LOCAL:
    return visit_flags(block->local_written + (host - block->local), access->size, writes) ||
           access->space == RN_SPACE_PARAM;
  default: return true;
  }
}

bool rn_check_access(rn_block *block, rn_fault_info info, const rn_memory_access *access,
                     rn_space space, const char *host) {
  info.status = REIN_ERROR_LAUNCH_FAILED;
  if (block->races && space == RN_SPACE_SHARED &&
      !rn_races_check(block, info, access, (size_t)(host - block->shared)))
    return false;
  if (!block->shared_written || visit(block, access, space, host) || !(access->kind & RN_READS))
    return true;
  rn_fault_access(block, info, access, "uninitialized memory:");
  return false;
}
