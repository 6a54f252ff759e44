/* A launch's arguments, checked against the kernel's parameters and put in the driver's form. */
#ifndef RN_LAUNCH_ARGUMENTS_H
#define RN_LAUNCH_ARGUMENTS_H

#include <rein/launch.h>

#include "module/function.h"

/* A texture, a surface or a tensor map counts twice among the `buffers`: itself, and its memory. */
#define RN_MOST_USED (2 * REIN_MAX_ARGS)

/* Large, and left uninitialised: declare it with RN_ARGUMENTS. */
typedef struct rn_arguments {
  size_t buffer_count;
  void *params[REIN_MAX_ARGS]; /* the driver's form; most point into the caller's records */
  uint64_t addresses[RN_MOST_USED];
  rn_resource *buffers[RN_MOST_USED + 1]; /* with room for the module */
  rn_pin pins[RN_MOST_USED];
  char structs[4096]; /* copies with addresses for handles, each at its parameter's offset */
} rn_arguments;

/* Declares `name`, with its buffers pinned to the end of the block, or returns the mismatch. */
#define RN_ARGUMENTS(name, function, args, count)                                                  \
  RN_AT_EXIT(rn_arguments_unpin) rn_arguments name;                                                \
  REIN_TRY(rn_arguments_bind(&name, function, args, count))

rein_status rn_arguments_bind(rn_arguments *arguments, const rn_function *function,
                              const rein_arg *args, size_t count);

/* Describes the buffers among the `args` that were bound, and returns how many there are. */
uint32_t rn_arguments_describe(const rn_arguments *arguments, const rein_arg *args, size_t count,
                               rn_cu_argument *buffers);

RN_INLINE void rn_arguments_unpin(rn_arguments *arguments) {
  for (size_t i = arguments->buffer_count; i > 0; i--)
    rn_unpin(&arguments->pins[i - 1]);
}

#endif
