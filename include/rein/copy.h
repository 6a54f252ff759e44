/** @file
 * Moving and filling data, in stream order.
 *
 * Offsets and sizes are in bytes, and 0 is a valid size. A range that does not fit its buffer is
 * REIN_ERROR_OUT_OF_BOUNDS, and writing to a read-only buffer REIN_ERROR_NOT_PERMITTED.
 */
#ifndef REIN_COPY_H
#define REIN_COPY_H

#include "buffer.h"
#include "peer.h"

/** Copies from any host memory. Returns once `source` may be reused, which can mean waiting for the
 * stream; later work on the stream sees the data. Large copies use several threads. On a capturing
 * stream it is REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_upload(rein_stream stream, rein_buffer buffer, size_t offset,
                                     const void *source, size_t size);

/** A new buffer that holds a copy of `source`: rein_buffer_create(), and then rein_upload(). Blocks
 * and fails as those do.
 */
REIN_CHECKED rein_status rein_buffer_create_from(rein_stream stream, const void *source,
                                                 size_t size, const rein_buffer_desc *desc,
                                                 rein_buffer *buffer);

/** rein_buffer_create(), and then a queued rein_fill() with zeros. Blocks and fails as those do. */
REIN_CHECKED rein_status rein_buffer_create_zeroed(rein_stream stream, size_t size,
                                                   const rein_buffer_desc *desc,
                                                   rein_buffer *buffer);

/** Copies to any host memory. Blocks until the stream has reached the copy and `destination` is
 * filled, at size 0 too, and reports a kernel's fault. Otherwise as rein_upload().
 */
REIN_CHECKED rein_status rein_download(rein_stream stream, void *destination, rein_buffer buffer,
                                       size_t offset, size_t size);

/** Queues a copy from a pinned buffer, which the host must leave alone until the stream has passed
 * it. If `pinned` is another kind of memory, it is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_upload_async(rein_stream stream, rein_buffer buffer, size_t offset,
                                           rein_buffer pinned, size_t pinned_offset, size_t size);

/** Queues a copy to a pinned buffer. Otherwise as rein_upload_async(). */
REIN_CHECKED rein_status rein_download_async(rein_stream stream, rein_buffer pinned,
                                             size_t pinned_offset, rein_buffer buffer,
                                             size_t offset, size_t size);

/** Queues a copy between buffers of any kinds. Ranges that overlap are REIN_ERROR_INVALID_VALUE.
 * The driver may wait for the stream when both buffers are pinned.
 */
REIN_CHECKED rein_status rein_copy(rein_stream stream, rein_buffer to, size_t to_offset,
                                   rein_buffer from, size_t from_offset, size_t size);

/** The arguments of one rein_copy(). */
typedef struct rein_copy_item {
  rein_buffer to;
  uint64_t to_offset;
  rein_buffer from;
  uint64_t from_offset;
  uint64_t size;
} rein_copy_item;

/** Queues `count` copies, which run in any order, 1,024 in each call to a driver for CUDA 12.8 or
 * later. With an older one, on the NULL stream or a special one, and in a capture, they are queued
 * one by one.
 *
 * Each has the checks and errors of rein_copy(), and the message says which failed. A byte that one
 * copy writes and another reads or writes is REIN_ERROR_INVALID_VALUE. If a check fails, nothing is
 * queued.
 */
REIN_CHECKED rein_status rein_copy_batch(rein_stream stream, const rein_copy_item *copies,
                                         size_t count);

/** Queues a fill of `size` bytes with copies of a pattern of 1, 2 or 4 bytes, read during the call.
 * The start and the size must be multiples of `pattern_size`, or it is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_fill(rein_stream stream, rein_buffer buffer, size_t offset,
                                   const void *pattern, size_t pattern_size, size_t size);

#endif
