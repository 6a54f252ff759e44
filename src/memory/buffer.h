/* Buffers as the rest of the library sees them. */
#ifndef RN_MEMORY_BUFFER_H
#define RN_MEMORY_BUFFER_H

#include <rein/buffer.h>

#include "runtime/stream.h"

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

  /* For allocations: */
  struct rn_pool *pool;
  struct rn_block *block; /* NULL if the memory is an allocation of its own */
  rn_link pool_link;
} rn_buffer;

/* Gives the caller a handle to device memory that `owner` keeps valid. `label` may be NULL. */
rein_status rn_buffer_publish_part(rn_resource *owner, rn_cu_address address, size_t size,
                                   const char *label, rein_buffer *handle);

/* The same for a range that lies inside `whole`. */
rein_status rn_buffer_publish_view(const rn_buffer *whole, size_t offset, size_t size,
                                   const char *label, rein_buffer *handle);

typedef enum rn_access { RN_READ, RN_WRITE } rn_access;

RN_COLD rein_status rn_buffer_fail_check(const rn_buffer *buffer, rn_context *context,
                                         size_t offset, size_t size);

/* Checks that work in `context` may access `size` bytes at `offset`. */
static inline rein_status rn_buffer_check(const rn_buffer *buffer, rn_context *context,
                                          size_t offset, size_t size, rn_access access) {
  bool allowed = buffer->resource.context == context && offset <= buffer->size &&
                 size <= buffer->size - offset && !(access == RN_WRITE && buffer->read_only);
  return allowed ? REIN_OK : rn_buffer_fail_check(buffer, context, offset, size);
}

/* The checks of rein_copy() and rein_fill(), for graph nodes too. */
rein_status rn_copy_check(rn_context *context, const rn_buffer *to, size_t to_offset,
                          const rn_buffer *from, size_t from_offset, size_t size);
rein_status rn_copy_check_overlap(const rn_buffer *to, size_t to_offset, const rn_buffer *from,
                                  size_t from_offset, size_t size);
rein_status rn_fill_check(rn_context *context, const rn_buffer *buffer, size_t offset,
                          const void *pattern, size_t pattern_size, size_t size);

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
}

/* For a copy's descriptor. Where a GPU lacks concurrent managed access, a graph must be told where
 * managed memory is taken to be. */
static inline int rn_copy_memory_type(rein_memory_kind kind) {
  return kind == REIN_MEMORY_MANAGED ? RN_CU_MEMORYTYPE_DEVICE : RN_CU_MEMORYTYPE_UNIFIED;
}

rn_cu_copy_3d rn_copy_describe(const rn_buffer *to, size_t to_offset, const rn_buffer *from,
                               size_t from_offset, size_t size);

/* What the driver knows of an address. */
typedef struct rn_pointer_facts {
  bool known; /* or else it is pageable host memory, or no memory at all */
  rein_memory_kind kind;
  void *host;
  rn_cu_address address; /* the device's, which registered memory may not share with the host */
  rn_cu_device device;
  rn_cu_address base;
  size_t size;
} rn_pointer_facts;
rein_status rn_pointer_query(rn_context *context, rn_cu_address address, rn_pointer_facts *facts);

/* From `address`, which the facts are of, to the end of its allocation. */
size_t rn_pointer_bytes_left(const rn_pointer_facts *facts, rn_cu_address address);

/* For every class of buffer. */
void rn_buffer_describe(rn_object *object, rn_text *text);
rein_status rn_buffer_settle(rn_object *object);

const char *rn_memory_kind_name(rein_memory_kind kind);

#endif
