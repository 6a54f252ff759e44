#include "pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

typedef struct bundle_block {
  struct bundle_block *earlier;
  max_align_t data[];
} bundle_block;

void *bundle_alloc(bundle_pool *pool, size_t size) {
  bundle_block *block = calloc(1, sizeof *block + size);
  if (!block) exit(cli_fail_memory());
  block->earlier = pool->latest;
  pool->latest = block;
  return block->data;
}

void bundle_pool_free(bundle_pool *pool) {
  while (pool->latest) {
    bundle_block *block = pool->latest;
    pool->latest = block->earlier;
    free(block);
  }
}

static char *extend(bundle_list *list, size_t size) {
  if (list->size + size > list->capacity) {
    list->capacity = 2 * (list->size + size);
    list->data = memcpy(bundle_alloc(list->pool, list->capacity + 1), list->data, list->size);
  }
  list->size += size;
  return list->data + list->size - size;
}

void bundle_append(bundle_list *list, const void *data, size_t size) {
  memcpy(extend(list, size), data, size);
}

#define PRINT_ARGUMENTS(list, format)                                                              \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);                                   \
    va_end(arguments);                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(extend(list, size), size + 1, format, arguments);                                    \
    va_end(arguments);                                                                             \
  } while (0)

void bundle_print(bundle_list *list, const char *format, ...) {
  PRINT_ARGUMENTS(list, format);
}

char *bundle_format(bundle_pool *pool, const char *format, ...) {
  bundle_list text = BUNDLE_LIST(pool);
  PRINT_ARGUMENTS(&text, format);
  return text.data;
}

static bool matches_any(const char *text, const char *words, bool is_whole) {
  for (size_t size; *words; words += size + (words[size] == ' ')) {
    size = strcspn(words, " ");
    if (strncmp(text, words, size) == 0 && (!is_whole || !text[size])) return true;
  }
  return false;
}

bool bundle_starts_with_any(const char *text, const char *words) {
  return matches_any(text, words, false);
}

bool bundle_is_any(const char *text, const char *words) {
  return matches_any(text, words, true);
}
