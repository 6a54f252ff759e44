/* Green contexts. The driver lets one be current on only one thread, so rein never makes one
 * current: it is reached through its streams alone, which belong to the primary context. */
#ifndef RN_RUNTIME_GREEN_H
#define RN_RUNTIME_GREEN_H

#include <rein/green_context.h>

#include "runtime/tracking/resource.h"

typedef struct rn_green_context {
  union {
    rn_object object;
    rn_resource resource;
  };
  rn_cu_green raw;
  int multiprocessors;
} rn_green_context;

#endif
