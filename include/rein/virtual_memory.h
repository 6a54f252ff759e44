/** @file
 * Virtual memory: choosing which memory is behind which addresses.
 *
 * A buffer created with REIN_BUFFER_RESERVED is a range of addresses, and one created with
 * REIN_BUFFER_MAPPABLE is memory to map into such ranges, as often as you like.
 * rein_pool_get_stats() counts neither. For a buffer that only has to grow, rein_buffer_grow() is
 * simpler.
 *
 * A copy or a fill that would touch a hole in a reserved buffer is REIN_ERROR_NOT_MAPPED, and one
 * that its access forbids REIN_ERROR_NOT_PERMITTED. For a box that goes from its first byte to its
 * last, and for a graph's node by the mappings when it is added. A kernel or a graph that does so
 * faults. The checks for overlap go by address, so one copy or kernel must not write memory that it
 * also reaches at another.
 *
 * The first three functions take a reserved buffer itself, and not a view. Any other buffer, or an
 * offset that is not a multiple of REIN_MAPPING_GRANULARITY, is REIN_ERROR_INVALID_VALUE. A range
 * past the end of its last page is REIN_ERROR_OUT_OF_BOUNDS.
 */
#ifndef REIN_VIRTUAL_MEMORY_H
#define REIN_VIRTUAL_MEMORY_H

#include "buffer.h"

/** Reserved and mappable buffers take up a whole number of pages of this size, and at least one. */
#define REIN_MAPPING_GRANULARITY ((size_t)2 << 20)

/** Maps all the pages of `memory` at `offset`, at once, for the device to read and write. `memory`
 * is a mappable buffer of the same context, and not a view. It may be released: its pages stay for
 * as long as they are mapped anywhere. If part of the range has memory, it is
 * REIN_ERROR_ALREADY_MAPPED.
 */
REIN_CHECKED rein_status rein_buffer_map(rein_buffer reserved, size_t offset, rein_buffer memory);

/** Removes the mappings in a range, which may have holes. One that lies partly inside is
 * REIN_ERROR_INVALID_VALUE, and nothing changes. Blocks until all work in the context has finished;
 * work in other contexts is yours to wait for. A release unmaps everything, and does not block.
 */
REIN_CHECKED rein_status rein_buffer_unmap(rein_buffer reserved, size_t offset, size_t size);

typedef int32_t rein_access;
enum {
  REIN_ACCESS_NONE = 0,
  REIN_ACCESS_READ = 1,
  REIN_ACCESS_READ_WRITE = 3,
};

/** Says what a device may do with the mappings in a range. It is the buffer's own, or a peer, for
 * which each new mapping starts closed, even through rein_buffer_peer_view(). Any other is
 * REIN_ERROR_PEER_ACCESS_UNSUPPORTED. The range is as for rein_buffer_unmap(), and this blocks as
 * that does unless `access` is REIN_ACCESS_READ_WRITE.
 */
REIN_CHECKED rein_status rein_buffer_set_access(rein_buffer reserved, size_t offset, size_t size,
                                                rein_device device, rein_access access);

/** A new file descriptor, which is yours to close, for all the pages of a buffer created with
 * REIN_BUFFER_SHAREABLE_BY_FD; any other buffer is REIN_ERROR_INVALID_VALUE. It keeps the pages
 * alive, and so does each import. Send it to another process over a Unix socket, for
 * rein_buffer_import_fd() with REIN_IMPORT_MAPPABLE. On failure `*fd` is -1.
 */
REIN_CHECKED rein_status rein_buffer_export_fd(rein_buffer buffer, int32_t *fd);

#endif
