/** @file
 * Memory in rows: pitched buffers, and copies in two and three dimensions.
 */
#ifndef REIN_PITCHED_H
#define REIN_PITCHED_H

#include "buffer.h"
#include "launch.h"

/** Allocates `rows` rows of `width` bytes, each `*pitch` bytes after the last; for a volume, pass
 * its height times its depth. The pitch is a multiple of 512, and the buffer is aligned for a
 * texture. A size that overflows is REIN_ERROR_INVALID_VALUE. Otherwise as rein_buffer_create().
 */
REIN_CHECKED rein_status rein_buffer_create_pitched(rein_stream stream, size_t width, size_t rows,
                                                    const rein_buffer_desc *desc,
                                                    rein_buffer *buffer, size_t *pitch);

/** One end of a copy. Set one of `buffer`, `array` and `host`. */
typedef struct rein_place_desc {
  uint32_t struct_size;
  uint32_t reserved; /**< Zero. */
  rein_buffer buffer;
  rein_array array;
  const void *host;    /**< Any host memory. It is written if it is the destination. */
  uint64_t x, y, z;    /**< The box's first corner: a byte, a row and a slice. */
  uint64_t pitch;      /**< Bytes from row to row; 0 is the box's width. Not for an array. */
  uint64_t slice_rows; /**< Rows from slice to slice; 0 is the box's height. Not for an array. */
} rein_place_desc;
#define REIN_PLACE(...) REIN_DESCRIPTOR(rein_place_desc, __VA_ARGS__)

/** Copies a box of REIN_DIM(bytes[, rows[, slices]]), which may be empty. The layers of a layered
 * array are its slices.
 *
 * Between buffers and arrays the copy is queued, and can be captured. With `host` at one end it
 * blocks until the stream has passed it, and on a capturing stream it is
 * REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 *
 * - REIN_ERROR_OUT_OF_BOUNDS: the box leaves its row, its slice, the buffer or the array.
 * - REIN_ERROR_INVALID_VALUE: the two ends share a byte, both are `host`, a pitch is 2 GiB or more,
 *   or the box splits an array's elements.
 */
REIN_CHECKED rein_status rein_copy_box(rein_stream stream, const rein_place_desc *to,
                                       const rein_place_desc *from, rein_dim size);

#endif
