/* Arrays as textures, copies and imports see them. */
#ifndef RN_MEMORY_TEXTURE_ARRAY_H
#define RN_MEMORY_TEXTURE_ARRAY_H

#include <rein/texture.h>

#include "memory/extent.h"
#include "runtime/tracking/resource.h"

typedef struct rn_array {
  union {
    rn_object object;
    rn_resource resource;
  };
  rn_resource *owner;  /* what work on it really uses: itself, or the array that it is a level of */
  rn_cu_array raw;     /* of its first level */
  rn_cu_mipmap mipmap; /* or NULL */
  struct rn_pool *pool; /* whose allocations wait for it once it is released */
  rn_texel texel;
  rein_array_flags flags;
  int rank;           /* without the layers */
  uint64_t extent[3]; /* in elements; layers are always the last */
  uint32_t levels;
  bool read_only;
} rn_array;

/* Checks a descriptor against the array's device, and gives the array that shape and label. */
rein_status rn_array_read_desc(rn_array *array, const rein_array_desc *desc);

/* That shape, in the driver's terms. */
rn_cu_array_shape rn_array_shape(const rn_array *array);

/* The other way: makes the array one over `raw`, with the shape that the driver gives that. */
rein_status rn_array_adopt(rn_array *array, rn_cu_array raw);

/* What its elements take at every level, with no padding. */
size_t rn_array_bytes(const rn_array *array);

/* How many levels it takes to come down to one element. */
uint32_t rn_array_most_levels(const rn_array *array);

/* For every class of array. */
void rn_array_describe(rn_object *object, rn_text *text);

/* Fails if `value` is above the device's `attribute`. */
rein_status rn_check_texture_limit(const rn_device *device, int attribute, const char *what,
                                   uint64_t value);

#endif
