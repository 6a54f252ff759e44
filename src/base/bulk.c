#include "base/bulk.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

#define WORTH_A_SYSTEM_CALL (64 * RN_KIB)

/* A kernel before Linux 5.14 refuses, and the pages then come one by one. */
static void fault_in(const rn_bytes *bytes) {
#ifdef MADV_POPULATE_WRITE
  uintptr_t start = rn_align_up((uintptr_t)bytes->data, (uint64_t)sysconf(_SC_PAGESIZE));
  madvise((void *)start, (uintptr_t)bytes->data + bytes->size - start, MADV_POPULATE_WRITE);
#else
  (void)bytes;
#endif
}

bool rn_bytes_alloc_bulk(rn_bytes *bytes, size_t size) {
  *bytes = (rn_bytes){size < SIZE_MAX ? rn_realloc(NULL, size + 1) : NULL, 0};
  if (!bytes->data) return false;
  bytes->size = size;
  if (size >= WORTH_A_SYSTEM_CALL) fault_in(bytes);
  bytes->data[size] = '\0';
  return true;
}
