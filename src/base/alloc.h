/* All of the library's heap memory comes from here. A failure returns NULL or false and records no
 * error: callers answer with rn_fail_memory(). */
#ifndef RN_BASE_ALLOC_H
#define RN_BASE_ALLOC_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed. */
void *rn_alloc(size_t size);
void *rn_alloc_array(size_t count, size_t item_size);
void *rn_alloc_aligned(size_t size, size_t alignment);

void *rn_realloc(void *memory, size_t size);
void rn_free(void *memory);

char *rn_strdup(const char *text);

/* `size` bytes and a NUL after them. */
void *rn_memdup(const void *data, size_t size);

/* Grows the array `items` to hold at least `count`, by doubling. New items are not zeroed. */
#define RN_RESERVE(items, capacity, count) rn_reserve(&(items), &(capacity), count, sizeof *(items))
bool rn_reserve(void *items_address, size_t *capacity, size_t count, size_t item_size);

/* Owned bytes. A NUL follows them, so text can be used as a string. */
typedef struct rn_bytes {
  char *data;
  size_t size;
} rn_bytes;

void rn_bytes_free(rn_bytes *bytes);

#endif
