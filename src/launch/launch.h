/* A launch after all its checks, ready for the driver: for streams and for graph nodes. */
#ifndef RN_LAUNCH_LAUNCH_H
#define RN_LAUNCH_LAUNCH_H

#include <rein/launch.h>

#include "module/module.h"

typedef struct rn_shape {
  rn_cu_launch_config config; /* with no stream; it points to `attributes` if there are any */
  unsigned cluster[3];        /* the launch's or the kernel's own, or zeros */
  bool empty;                 /* the grid has no blocks */
  rn_cu_launch_attribute attributes[4];
} rn_shape;

/* Checks `desc` against the limits of the device and the kernel. */
rein_status rn_shape_check(rn_function *function, const rein_launch_desc *desc, rn_shape *shape);

/* The part of that for a cooperative, clustered, dependent or prioritised launch. */
rein_status rn_shape_add_attributes(rn_function *function, const rein_launch_desc *desc,
                                    rn_shape *shape);

/* Whether a cluster, or a cooperative grid, fits the device. It asks the driver, so it is too slow
 * for every launch. The context is entered. */
rein_status rn_shape_check_fit(const rn_function *function, const rn_shape *shape,
                               int multiprocessors);

/* The value of a launch attribute, or NULL. */
const void *rn_shape_attribute(const rn_shape *shape, int id);

/* The most blocks that a cluster of this launch could have. */
rein_status rn_occupancy_cluster_size(const rn_function *function,
                                      const rn_cu_launch_config *launch, int *blocks);

/* Checks that each size is from 1 to its limit. */
rein_status rn_dim_check(const rein_dim *dim, const char *what, const int limits[3],
                         unsigned sizes[3]);

static inline bool rn_dim_given(const rein_dim *dim) {
  return dim->rank | dim->x;
}

RN_INLINE rein_status rn_blame_launch(const rn_function *function, rein_status status) {
  if (RN_UNLIKELY(status != REIN_OK))
    rn_error_prefix("cannot launch kernel \"%s\": ", function->name);
  return status;
}

/* The kinds of argument that a parameter takes, by its type and size. Any takes bytes. */
#define RN_WIDEST_SCALAR 8
extern const uint16_t rn_accepted_kinds[][RN_WIDEST_SCALAR + 1];

RN_INLINE bool rn_param_takes_scalar(const rn_param *param, const rein_arg *arg) {
  return (uint32_t)arg->kind <= REIN_ARG_BYTES && !arg->reserved &&
         param->size <= RN_WIDEST_SCALAR &&
         rn_accepted_kinds[param->type][param->size] >> arg->kind & 1;
}

RN_INLINE bool rn_param_takes_buffer(const rn_param *param, const rn_function *function) {
  return RN_LIKELY(param->pointing != RN_NOT_A_POINTER) || !atomic_load(&function->is_strict);
}

/* PTX calls a C int unsigned, so an integer fits if either reading of the parameter holds it. */
RN_INLINE bool rn_param_holds_value(const rn_param *param, const rein_arg *arg) {
  unsigned sign_bit = 8 * param->size - 1;
  return arg->kind > REIN_ARG_UNSIGNED || arg->value >> sign_bit <= 1 ||
         (arg->kind == REIN_ARG_SIGNED && ~arg->value >> sign_bit == 0);
}

/* A texture, a surface or a tensor map counts twice among the `buffers`: itself, and its memory. */
#define RN_MOST_USED (2 * REIN_MAX_ARGS)

/* Large, and left uninitialised: declare it with RN_ARGUMENTS. */
typedef struct rn_arguments {
  size_t buffer_count;
  void *params[REIN_MAX_ARGS]; /* the driver's form; most point into the caller's records */
  uint64_t addresses[RN_MOST_USED];
  rn_resource *buffers[RN_MOST_USED];
  rn_pin pins[RN_MOST_USED];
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

/* rein_launch() in full, which explains whatever is wrong. */
rein_status rn_launch_in_full(rein_stream stream, rein_function function,
                              const rein_launch_desc *desc, const rein_arg *args, size_t count);

#endif
