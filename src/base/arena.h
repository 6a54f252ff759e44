/* Many small allocations that are freed together. Zero is an empty arena. */
#ifndef RN_BASE_ARENA_H
#define RN_BASE_ARENA_H

#include <stddef.h>

typedef struct rn_arena {
  struct rn_arena_page *page;
  size_t used;
} rn_arena;

/* Zeroed and aligned for any type; NULL when memory runs out. */
void *rn_arena_alloc(rn_arena *arena, size_t size);

/* `size` bytes and a NUL after them. */
void *rn_arena_copy(rn_arena *arena, const void *data, size_t size);

void rn_arena_free(rn_arena *arena);

#endif
