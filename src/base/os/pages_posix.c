#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/pages.h"

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

size_t rn_page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

static void advise(void *start, size_t size, int advice) {
  size_t page = rn_page_size();
  uintptr_t first = rn_align_up((uintptr_t)start, page), end = ((uintptr_t)start + size) & -page;
  if (first < end) madvise((void *)first, end - first, advice);
}

/* A kernel before Linux 5.14 refuses, and the pages then come one by one. */
void rn_pages_prefault(void *start, size_t size) {
#ifdef MADV_POPULATE_WRITE
  advise(start, size, MADV_POPULATE_WRITE);
#else
  advise(start, size, MADV_WILLNEED);
#endif
}

void rn_pages_discard(void *start, size_t size) {
  advise(start, size, MADV_DONTNEED);
}

void *rn_pages_reserve(void *wanted, size_t size, size_t alignment) {
  char *mapping = mmap(wanted, size + alignment, PROT_NONE, ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return NULL;
  size_t lead = rn_align_up((uintptr_t)mapping, alignment) - (uintptr_t)mapping;
  if (lead) munmap(mapping, lead);
  munmap(mapping + lead + size, alignment - lead);
  return mapping + lead;
}

void rn_pages_unreserve(void *start, size_t size) {
  munmap(start, size);
}

bool rn_pages_blank(void *start, size_t size) {
  return mmap(start, size, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}
