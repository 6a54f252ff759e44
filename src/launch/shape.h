/* A launch's sizes and attributes, checked and ready for the driver: for streams and for graph
 * nodes. */
#ifndef RN_LAUNCH_SHAPE_H
#define RN_LAUNCH_SHAPE_H

#include <rein/launch.h>

#include "module/function.h"

typedef struct rn_shape {
  rn_cu_launch_config config; /* with no stream; it points to `attributes` if there are any */
  unsigned cluster[3];        /* the launch's or the kernel's own, or zeros */
  bool empty;                 /* the grid has no blocks */
  rn_cu_launch_attribute attributes[4];
} rn_shape;

/* Checks `desc` against the limits of the device and the kernel. */
rein_status rn_shape_check(rn_function *function, const rein_launch_desc *desc, rn_shape *shape);

/* Whether it may start before the kernel before it has ended. */
void rn_shape_set_dependent(rn_shape *shape, bool dependent);

/* The value of a launch attribute, or NULL. */
const void *rn_shape_attribute(const rn_shape *shape, int id);

static inline uint64_t rn_volume(const unsigned sizes[3]) {
  return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

/* Puts the kernel's name in front of a failure's message. */
RN_INLINE rein_status rn_launch_result(const rn_function *function, rein_status status) {
  if (RN_UNLIKELY(status != REIN_OK))
    rn_error_prefix("cannot launch kernel \"%s\": ", function->name);
  return status;
}

#endif
