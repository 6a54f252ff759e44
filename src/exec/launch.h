/* A launch after all its checks, ready for the driver: for streams and for graph nodes. */
#ifndef RN_EXEC_LAUNCH_H
#define RN_EXEC_LAUNCH_H

#include <rein/launch.h>

#include "module/module.h"

typedef struct rn_shape {
  rn_cu_launch_config config; /* with no stream and no attributes */
  bool cooperative;
  bool empty; /* the grid has no blocks */
} rn_shape;

/* Checks `desc` against the limits of the device and the kernel. */
rein_status rn_shape_check(rn_function *function, const rein_launch_desc *desc, rn_shape *shape);

/* Large, and left uninitialised: declare it with RN_ARGUMENTS. */
typedef struct rn_arguments {
  size_t buffer_count;
  void *params[REIN_MAX_ARGS]; /* the driver's form; most point into the caller's records */
  uint64_t addresses[REIN_MAX_ARGS];
  rn_resource *buffers[REIN_MAX_ARGS];
  rn_pin pins[REIN_MAX_ARGS];
} rn_arguments;

/* Declares `name`, with its buffers pinned to the end of the block, or returns the mismatch. */
#define RN_ARGUMENTS(name, function, args, count)                                                  \
  RN_AT_EXIT(rn_arguments_unpin) rn_arguments name;                                                \
  REIN_TRY(rn_arguments_bind(&name, function, args, count))

rein_status rn_arguments_bind(rn_arguments *arguments, const rn_function *function,
                              const rein_arg *args, size_t count);

RN_INLINE void rn_arguments_unpin(rn_arguments *arguments) {
  for (size_t i = arguments->buffer_count; i > 0; i--)
    rn_unpin(&arguments->pins[i - 1]);
}

#endif
