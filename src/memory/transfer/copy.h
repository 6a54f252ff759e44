/* What copies and fills on a stream share with other copies, and with graph nodes. */
#ifndef RN_MEMORY_TRANSFER_COPY_H
#define RN_MEMORY_TRANSFER_COPY_H

#include "memory/buffer.h"

/* The checks of rein_copy() and rein_fill(). */
rein_status rn_copy_check(rn_context *context, const rn_buffer *to, size_t to_offset,
                          const rn_buffer *from, size_t from_offset, size_t size);
rein_status rn_copy_check_overlap(const rn_buffer *to, size_t to_offset, const rn_buffer *from,
                                  size_t from_offset, size_t size);
rein_status rn_fill_check(rn_context *context, const rn_buffer *buffer, size_t offset,
                          const void *pattern, size_t pattern_size, size_t size);

/* Queues a copy that has been checked and is not empty, with its claims and stamps. */
rein_status rn_copy_queue(rn_work *work, const rn_buffer *to, size_t to_offset,
                          const rn_buffer *from, size_t from_offset, size_t size);

/* For a copy's descriptor. Where a GPU lacks concurrent managed access, a graph must be told where
 * managed memory is taken to be. */
static inline int rn_copy_memory_type(rein_memory_kind kind) {
  return kind == REIN_MEMORY_MANAGED ? RN_CU_MEMORYTYPE_DEVICE : RN_CU_MEMORYTYPE_UNIFIED;
}

rn_cu_copy_3d rn_copy_describe(const rn_buffer *to, size_t to_offset, const rn_buffer *from,
                               size_t from_offset, size_t size);

#endif
