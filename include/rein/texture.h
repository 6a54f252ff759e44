/** @file
 * Arrays, and the textures and surfaces through which kernels reach them.
 *
 * A texture or a surface goes in REIN_ARGS() for a `cudaTextureObject_t` or `cudaSurfaceObject_t`,
 * and keeps its memory alive. rein_copy_box() moves data in and out of an array.
 *
 * All need REIN_FEATURE_TEXTURES, but a descriptor is checked first on every device. One that
 * breaks a rule, or a size past the device's limit, is REIN_ERROR_INVALID_VALUE, and the message
 * names the rule or the limit.
 */
#ifndef REIN_TEXTURE_H
#define REIN_TEXTURE_H

#include "format.h"
#include "launch.h"

typedef uint32_t rein_array_flags;
enum {
  REIN_ARRAY_DEFAULT = 0,
  REIN_ARRAY_LAYERED = 1, /**< The last dimension of `size` counts layers. */
  REIN_ARRAY_SURFACE = 2, /**< Surfaces can be made of it. */
};

/** As `levels`, as many as it takes to come down to one element. */
#define REIN_ALL_LEVELS UINT32_MAX

typedef struct rein_array_desc {
  uint32_t struct_size;
  rein_array_flags flags;
  rein_format format;
  uint32_t channels; /**< Numbers in an element: 1 (the default), 2 or 4. */
  rein_dim size;     /**< In elements, none of them 0. */
  const char *label; /**< Copied. */
  /** Mipmap levels: 1 (the default) up to REIN_ALL_LEVELS. Each has half the size of the one
   * before, rounded down but at least 1, and as many layers. */
  uint32_t levels;
  uint32_t reserved; /**< Zero. */
} rein_array_desc;
#define REIN_ARRAY(...) REIN_DESCRIPTOR(rein_array_desc, __VA_ARGS__)

/** Allocates an uninitialised array, laid out as the device likes. It is not pooled. This blocks
 * only when memory is short, as rein_buffer_create() does.
 */
REIN_CHECKED rein_status rein_array_create(rein_context context, const rein_array_desc *desc,
                                           rein_array *array);

/** An array over one mipmap level of another, which it keeps alive. Copies and surfaces reach an
 * array's first level, so this is how to fill the others. A level that it lacks is
 * REIN_ERROR_OUT_OF_BOUNDS.
 */
REIN_CHECKED rein_status rein_array_level(rein_array array, uint32_t level, rein_array *view);

/** Fills as much of `desc` as its `struct_size` covers, with the defaults written out and no label.
 */
REIN_CHECKED rein_status rein_array_get_desc(rein_array array, rein_array_desc *desc);

/** The driver's CUarray, or its CUmipmappedArray if there are several levels. It is valid while the
 * array lives. */
REIN_CHECKED rein_status rein_array_raw(rein_array array, void **raw);

typedef uint32_t rein_texture_flags;
enum {
  REIN_TEXTURE_DEFAULT = 0,
  REIN_TEXTURE_NORMALIZED_COORDINATES = 1, /**< Coordinates run from 0 to 1. */
  REIN_TEXTURE_NORMALIZED_VALUES = 2,  /**< 8- and 16-bit integers read as fractions, in floats. */
  REIN_TEXTURE_INTERPOLATE = 4,        /**< Filters linearly. The values must read as floats. */
  REIN_TEXTURE_INTERPOLATE_LEVELS = 8, /**< The same between the two nearest mipmap levels. */
};

/** What a coordinate outside the texture reads. The last two need normalized coordinates. */
typedef int32_t rein_edge_mode;
enum {
  REIN_EDGE_CLAMP = 0,  /**< The nearest element. */
  REIN_EDGE_BORDER = 1, /**< The descriptor's `border`. */
  REIN_EDGE_WRAP = 2,
  REIN_EDGE_MIRROR = 3,
};

/** Set `array`, or else `buffer` and the four fields after it. An array with several levels needs
 * REIN_TEXTURE_NORMALIZED_COORDINATES, and the fields after `label` matter for such an array alone.
 */
typedef struct rein_texture_desc {
  uint32_t struct_size;
  rein_texture_flags flags;
  rein_array array;
  rein_buffer buffer; /**< Aligned as rein_buffer_create_pitched() aligns it. */
  rein_format format;
  uint32_t channels; /**< 1 (the default), 2 or 4. */
  rein_dim size;     /**< In elements. One dimension is fetched by index, and never sampled. */
  uint64_t pitch;    /**< With two dimensions, the bytes from row to row; 0 is the width. */
  rein_edge_mode edges[3]; /**< For x, y and z. */
  float border[4];         /**< For each channel. */
  uint32_t reserved;       /**< Zero. */
  const char *label;       /**< Copied. */
  float level_bias;        /**< Added to the level of each fetch. */
  float min_level;         /**< A fetch's level is raised to this, */
  float max_level;         /**< and lowered to this; 0 is the last. */
  uint32_t max_anisotropy; /**< 1 (the default) to 16. */
} rein_texture_desc;
#define REIN_TEXTURE(...) REIN_DESCRIPTOR(rein_texture_desc, __VA_ARGS__)

/** Makes a texture in its memory's context. A `size` that does not fit `buffer` is
 * REIN_ERROR_OUT_OF_BOUNDS.
 */
REIN_CHECKED rein_status rein_texture_create(const rein_texture_desc *desc, rein_texture *texture);

/** Makes a surface of an array that was created with REIN_ARRAY_SURFACE. */
REIN_CHECKED rein_status rein_surface_create(rein_array array, rein_surface *surface);

/** The value that a kernel takes, to put in a struct or in memory. It is valid while the texture or
 * surface lives, and has the same effect on its memory as rein_buffer_raw().
 */
REIN_CHECKED rein_status rein_texture_raw(rein_texture texture, uint64_t *raw);
REIN_CHECKED rein_status rein_surface_raw(rein_surface surface, uint64_t *raw);

#endif
