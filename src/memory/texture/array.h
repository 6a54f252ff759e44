/* Arrays as textures and copies see them. */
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
  rn_cu_array raw;
  struct rn_pool *pool; /* whose allocations wait for it once it is released */
  rn_texel texel;
  rein_array_flags flags;
  int rank;           /* without the layers */
  uint64_t extent[3]; /* in elements; layers are always the last */
} rn_array;

/* Fails if `value` is above the device's `attribute`. */
rein_status rn_check_texture_limit(const rn_device *device, int attribute, const char *what,
                                   uint64_t value);

#endif
