/* Buffers as the rest of the library sees them. */
#ifndef RN_MEMORY_BUFFER_H
#define RN_MEMORY_BUFFER_H

#include <rein/buffer.h>

#include "runtime/work.h"

/* RN_ADDRESS is for a range that is only being named, so that no memory need be mapped there yet.
 */
typedef enum rn_buffer_access { RN_READ, RN_WRITE, RN_ADDRESS } rn_buffer_access;

typedef struct rn_buffer {
  union {
    rn_object object;
    rn_resource resource;
  };
  /* What work on this buffer really uses: itself, a view's parent, or a global's module. */
  rn_resource *owner;
  rn_cu_address address;
  _Atomic size_t size; /* only ever grows */
  void *host;          /* NULL for device memory */
  rein_memory_kind kind;
  bool read_only;
  bool shareable;
  struct rn_mappings *mappings; /* NULL, except in a reserved buffer and its views */

  /* For allocations: */
  struct rn_pool *pool;
  struct rn_heap_block *block; /* NULL if the memory is an allocation of its own */
  rn_link pool_link;
} rn_buffer;

/* What is behind a reserved buffer's addresses, where a range may have holes. */
typedef struct rn_mappings {
  rein_status (*check)(const rn_buffer *buffer, size_t offset, size_t size,
                       rn_buffer_access access);
} rn_mappings;

/* Gives the caller a handle to device memory that `owner` keeps valid. `label` may be NULL. */
rein_status rn_buffer_publish_part(rn_resource *owner, rn_cu_address address, size_t size,
                                   const char *label, rein_buffer *handle);

/* The same for a range that lies inside `whole`. */
rein_status rn_buffer_publish_view(const rn_buffer *whole, size_t offset, size_t size,
                                   const char *label, rein_buffer *handle);

RN_COLD rein_status rn_buffer_fail_check(const rn_buffer *buffer, rn_context *context,
                                         size_t offset, size_t size);

/* Checks that work in `context` may access `size` bytes at `offset`. */
static inline rein_status rn_buffer_check(const rn_buffer *buffer, rn_context *context,
                                          size_t offset, size_t size, rn_buffer_access access) {
  bool allowed = buffer->resource.context == context && offset <= buffer->size &&
                 size <= buffer->size - offset && !(access == RN_WRITE && buffer->read_only);
  if (!allowed) return rn_buffer_fail_check(buffer, context, offset, size);
  bool may_have_holes = size && access != RN_ADDRESS && buffer->mappings;
  return RN_UNLIKELY(may_have_holes) ? buffer->mappings->check(buffer, offset, size, access)
                                     : REIN_OK;
}

/* Sets where the memory is. Pinned and managed memory has the same address on the host. */
static inline void rn_buffer_place(rn_buffer *buffer, rein_memory_kind kind, rn_cu_address address,
                                   size_t size) {
  buffer->owner = &buffer->resource;
  buffer->address = address;
  atomic_init(&buffer->size, size);
  buffer->host = kind == REIN_MEMORY_DEVICE ? NULL : (void *)(uintptr_t)address;
  buffer->kind = kind;
  buffer->read_only = false;
  buffer->shareable = false;
  buffer->mappings = NULL;
}

/* For every class of buffer. */
void rn_buffer_describe(rn_object *object, rn_text *text);
rein_status rn_buffer_settle(rn_object *object);

const char *rn_memory_kind_name(rein_memory_kind kind);

#endif
