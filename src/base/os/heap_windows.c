/* Windows has no aligned memory that free() takes, so each block is preceded by the address that
 * the system gave. */
#include "base/macros.h"
#include "base/os/heap.h"

#define HEADER_BYTES 16 /* keeps malloc()'s alignment */

static void *place(void *block, size_t alignment) {
  if (!block) return NULL;
  void **memory = (void **)rn_align_up((uintptr_t)block + HEADER_BYTES, alignment);
  memory[-1] = block;
  return memory;
}

static void *block_of(void *memory) {
  return memory ? ((void **)memory)[-1] : NULL;
}

void *rn_os_calloc(size_t size) {
  return place(calloc(1, HEADER_BYTES + size), 1);
}

void *rn_os_aligned_alloc(size_t alignment, size_t size) {
  return place(malloc(HEADER_BYTES + alignment + size), alignment);
}

/* Not for aligned memory, whose alignment realloc() would lose on any system. */
void *rn_os_realloc(void *memory, size_t size) {
  return place(realloc(block_of(memory), HEADER_BYTES + size), 1);
}

void rn_os_free(void *memory) {
  free(block_of(memory));
}
