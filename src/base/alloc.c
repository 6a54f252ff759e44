#include "base/alloc.h"

#include <string.h>

#include "base/macros.h"
#include "base/os/heap.h"

void *rn_alloc(size_t size) {
  return rn_alloc_array(1, size);
}

void *rn_alloc_array(size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX) return NULL;
  return rn_os_calloc(RN_MAX(size, 1));
}

void *rn_alloc_aligned(size_t size, size_t alignment) {
  if (size > PTRDIFF_MAX) return NULL;
  void *memory = rn_os_aligned_alloc(alignment, rn_align_up(RN_MAX(size, 1), alignment));
  return memory ? memset(memory, 0, size) : NULL;
}

void *rn_realloc(void *memory, size_t size) {
  return size > PTRDIFF_MAX ? NULL : rn_os_realloc(memory, RN_MAX(size, 1));
}

void rn_free(void *memory) {
  rn_os_free(memory);
}

char *rn_strdup(const char *text) {
  return rn_memdup(text, strlen(text));
}

void *rn_memdup(const void *data, size_t size) {
  char *copy = size < SIZE_MAX ? rn_realloc(NULL, size + 1) : NULL;
  if (!copy) return NULL;
  if (size) memcpy(copy, data, size);
  copy[size] = '\0';
  return copy;
}

bool rn_reserve(void *items_address, size_t *capacity, size_t count, size_t item_size) {
  if (count <= *capacity) return true;
  size_t wanted = RN_MAX(count, RN_MAX(*capacity * 2, 8));
  size_t size;
  if (__builtin_mul_overflow(wanted, item_size, &size)) return false;

  void *items;
  memcpy(&items, items_address, sizeof items);
  items = rn_realloc(items, size);
  if (!items) return false;
  memcpy(items_address, &items, sizeof items);
  *capacity = wanted;
  return true;
}

void rn_bytes_free(rn_bytes *bytes) {
  rn_free(bytes->data);
  *bytes = (rn_bytes){0};
}
