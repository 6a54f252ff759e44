/* Memory and text for writing a bundle, all freed together. Nothing has been written to disk while
 * they are in use, so running out of memory simply ends the command. */
#ifndef CLI_BUNDLE_POOL_H
#define CLI_BUNDLE_POOL_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __MINGW32__
#define BUNDLE_PRINTF __attribute__((format(gnu_printf, 2, 3)))
#else
#define BUNDLE_PRINTF __attribute__((format(printf, 2, 3)))
#endif

/* Zero is empty. */
typedef struct bundle_pool {
  struct bundle_block *latest;
} bundle_pool;

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *bundle_alloc(bundle_pool *pool, size_t size);
BUNDLE_PRINTF char *bundle_format(bundle_pool *pool, const char *format, ...);
void bundle_pool_free(bundle_pool *pool);

/* A growing array of any type, or a string. Begin with BUNDLE_LIST. */
typedef struct bundle_list {
  bundle_pool *pool;
  char *data; /* a NUL follows it */
  size_t size, capacity;
} bundle_list;
#define BUNDLE_LIST(pool) ((bundle_list){pool, bundle_alloc(pool, 1), 0, 0})

void bundle_append(bundle_list *list, const void *data, size_t size);
BUNDLE_PRINTF void bundle_print(bundle_list *list, const char *format, ...);

#define BUNDLE_ADD(list, type, ...) bundle_append(list, &(type){__VA_ARGS__}, sizeof(type))
#define BUNDLE_COUNT(list, type) ((list).size / sizeof(type))
#define BUNDLE_EACH(type, item, list)                                                              \
  for (__typeof__(type) *item = (void *)(list).data; (char *)item < (list).data + (list).size;     \
       item++)

/* Whether `text` begins with, or is, one of the words that spaces separate in `words`. */
bool bundle_starts_with_any(const char *text, const char *words);
bool bundle_is_any(const char *text, const char *words);

#endif
