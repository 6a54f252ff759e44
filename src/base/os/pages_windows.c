#include <windows.h>

#include "base/macros.h"
#include "base/pages.h"

size_t rn_page_size(void) {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return system.dwPageSize;
}

/* Windows prefetches only pages that are on disk. */
void rn_pages_prefault(void *start, size_t size) {
  (void)start, (void)size;
}

void rn_pages_discard(void *start, size_t size) {
  size_t page = rn_page_size();
  uintptr_t first = rn_align_up((uintptr_t)start, page), end = ((uintptr_t)start + size) & -page;
  if (first < end) VirtualAlloc((void *)first, end - first, MEM_RESET, PAGE_READWRITE);
}

/* A reservation cannot be trimmed, so it keeps its slack. */
void *rn_pages_reserve(void *wanted, size_t size, size_t alignment) {
  void *start = VirtualAlloc(wanted, size + alignment, MEM_RESERVE, PAGE_NOACCESS);
  if (!start) start = VirtualAlloc(NULL, size + alignment, MEM_RESERVE, PAGE_NOACCESS);
  return (void *)rn_align_up((uintptr_t)start, alignment);
}

void rn_pages_unreserve(void *start, size_t size) {
  (void)size;
  MEMORY_BASIC_INFORMATION range;
  if (VirtualQuery(start, &range, sizeof range)) VirtualFree(range.AllocationBase, 0, MEM_RELEASE);
}

bool rn_pages_blank(void *start, size_t size) {
  if (!VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE)) return false;
  rn_pages_discard(start, size);
  return true;
}
