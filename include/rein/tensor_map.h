/** @file
 * Tensor maps, which tell the tensor memory accelerator (TMA) how to cut a buffer into tiles.
 *
 * A map goes in REIN_ARGS() for a `const __grid_constant__ CUtensorMap`, and keeps its buffer
 * alive.
 */
#ifndef REIN_TENSOR_MAP_H
#define REIN_TENSOR_MAP_H

#include "format.h"
#include "handle.h"

#define REIN_TENSOR_MAX_RANK 5
#define REIN_TENSOR_MAP_BYTES 128

typedef uint32_t rein_tensor_map_flags;
enum {
  REIN_TENSOR_MAP_DEFAULT = 0,
  REIN_TENSOR_MAP_FILL_NAN = 1, /**< Elements outside a tensor of floats load as NaN, not as 0. */
  /** For a convolution's input, of rank 3 to 5: channels, then width, height and depth as far as it
   * has them, and last the images. A tile is `box[0]` channels of each of `box[1]` pixels, at most
   * 1,024, and the rest of `box` is zero. Its pixels are those that follow a given one within the
   * corners, row by row and on into the next image. */
  REIN_TENSOR_MAP_IM2COL = 2,
};

/** Dimension 0 is the innermost, whose elements are adjacent. Entries past `rank` are zero. */
typedef struct rein_tensor_map_desc {
  uint32_t struct_size;
  rein_tensor_map_flags flags;
  rein_format format;
  uint32_t rank;                        /**< 1 to 5. */
  uint64_t shape[REIN_TENSOR_MAX_RANK]; /**< The tensor's elements: 1 to 2^32 each. */
  /** Bytes from one index to the next; 0 leaves no gap. `strides[0]` can only be an element's size,
   * and the others are multiples of 16, below 2^40. */
  uint64_t strides[REIN_TENSOR_MAX_RANK];
  /** A tile's elements: 1 to 256 each, with a multiple of 16 bytes in dimension 0. */
  uint32_t box[REIN_TENSOR_MAX_RANK];
  /** A tile takes every Nth element: 1 (the default) to 8, but 1 in dimension 0. */
  uint32_t steps[REIN_TENSOR_MAX_RANK];
  uint32_t swizzle_bytes;      /**< 0 for none; or 32, 64 or 128, and no less than a tile's row. */
  uint32_t l2_promotion_bytes; /**< 0 for none; or 64, 128 or 256. */
  const char *label;           /**< Copied. */
  /** With REIN_TENSOR_MAP_IM2COL, where the filter's first tap starts and stops, as offsets from an
   * image's first and last pixels: for width, height and depth. With padding, the lower is
   * `-padding` and the upper `padding - (filter - 1) * dilation`. Each is a signed number of 16, 8
   * or 5 bits, for rank 3, 4 or 5. */
  int32_t lower_corner[3];
  int32_t upper_corner[3];
} rein_tensor_map_desc;
#define REIN_TENSOR_MAP(...) REIN_DESCRIPTOR(rein_tensor_map_desc, __VA_ARGS__)

/** Maps a tensor that starts where `buffer` does, at a multiple of 16 bytes. It needs
 * REIN_FEATURE_TENSOR_MAPS, but the descriptor is checked first on every device: a broken rule is
 * REIN_ERROR_INVALID_VALUE, and a tensor that does not fit the buffer REIN_ERROR_OUT_OF_BOUNDS.
 */
REIN_CHECKED rein_status rein_tensor_map_create(rein_buffer buffer,
                                                const rein_tensor_map_desc *desc,
                                                rein_tensor_map *map);

/** A CUtensorMap's bytes. A kernel needs them at a multiple of 64. */
typedef struct rein_tensor_map_bytes {
  uint8_t bytes[REIN_TENSOR_MAP_BYTES];
} rein_tensor_map_bytes;

/** Copies the map out, to put in a struct or in memory. The copy is valid while the buffer lives,
 * and has the same effect on it as rein_buffer_raw().
 */
REIN_CHECKED rein_status rein_tensor_map_raw(rein_tensor_map map, rein_tensor_map_bytes *raw);

#endif
