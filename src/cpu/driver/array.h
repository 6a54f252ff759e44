/* Arrays and mipmapped arrays. Each is one device allocation, with nothing between its rows, its
 * slices or its levels, so copies and kernels check it as they do any memory. */
#ifndef RN_CPU_DRIVER_ARRAY_H
#define RN_CPU_DRIVER_ARRAY_H

#include "cpu/driver/context.h"
#include "cpu/memory/address_space.h"
#include "cpu/texture/texture.h"

typedef struct rn_sw_array {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cu_array_shape shape;
  rn_cpu_texture layout;                      /* with nothing yet about sampling */
  bool is_level;                              /* its memory belongs to a mipmapped array */
  struct rn_sw_array *levels[RN_MOST_LEVELS]; /* of a mipmapped one, once they are asked for */
  rn_link level_handles;
} rn_sw_array;

/* The array that a descriptor names. As with NVIDIA's driver, NULL is an invalid value. */
rein_status rn_sw_find_array(const void *handle, bool mipmapped, const rn_sw_array **array);

/* Makes a mipmapped array over the start of `room`, a part of some other API's memory. The lock is
 * not held. */
rein_status rn_sw_place_mipmap(const rn_cu_array_shape *shape, unsigned levels, rn_cpu_region room,
                               rn_cu_mipmap *mipmap);

#endif
