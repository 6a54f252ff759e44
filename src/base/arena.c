#include "base/arena.h"

#include <stdalign.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"

#define FIRST_PAGE (2 * RN_KIB)
#define LARGEST_PAGE RN_MIB

typedef struct rn_arena_page {
  struct rn_arena_page *previous;
  size_t size;
  alignas(max_align_t) char bytes[];
} rn_arena_page;

void *rn_arena_alloc(rn_arena *arena, size_t size) {
  if (size > PTRDIFF_MAX) return NULL;
  size = rn_align_up(size, alignof(max_align_t));
  rn_arena_page *page = arena->page;
  if (!page || size > page->size - arena->used) {
    size_t usual = page ? RN_MIN(page->size * 2, LARGEST_PAGE) : FIRST_PAGE;
    page = rn_alloc(sizeof *page + RN_MAX(size, usual));
    if (!page) return NULL;
    page->previous = arena->page;
    page->size = RN_MAX(size, usual);
    *arena = (rn_arena){.page = page};
  }
  arena->used += size;
  return page->bytes + arena->used - size;
}

void *rn_arena_copy(rn_arena *arena, const void *data, size_t size) {
  void *copy = size < SIZE_MAX ? rn_arena_alloc(arena, size + 1) : NULL;
  return copy && size ? memcpy(copy, data, size) : copy;
}

void rn_arena_free(rn_arena *arena) {
  while (arena->page) {
    rn_arena_page *page = arena->page;
    arena->page = page->previous;
    rn_free(page);
  }
  arena->used = 0;
}
