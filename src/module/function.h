/* A module's kernel, with all that a launch is checked against. */
#ifndef RN_MODULE_FUNCTION_H
#define RN_MODULE_FUNCTION_H

#include <rein/function.h>

#include "module/module.h"
#include "runtime/batch/operation.h"

typedef struct rn_function {
  rn_object object;
  rn_module *module;
  rn_context *context; /* the module's */
  rn_cu_function raw;
  char *symbol;
  char *name;              /* readable, for messages */
  char *c_types;           /* what the parameters' `c_type` point into, or NULL */
  const rn_kernel *kernel; /* for batched streams; NULL if they cannot hold it */
  bool knows_params, needs_cluster;
  bool overlaps_start; /* it waits for the kernel before it by itself */
  atomic_bool allows_large_clusters, is_strict;
  rn_param *params;
  size_t param_count;
  int max_block_threads, static_shared_bytes;
  atomic_int dynamic_shared_bytes; /* a launch may ask for at least this much */
} rn_function;

static inline rn_context *rn_function_context(const rn_function *function) {
  return function->context;
}

/* Fails if the kernel's parameters are not known. */
rein_status rn_function_require_params(const rn_function *function);

/* Opts the kernel in to `bytes` of dynamic shared memory, or says why they do not fit. */
rein_status rn_function_allow_shared(rn_function *function, uint64_t bytes);

/* The most dynamic shared memory that it could be opted in to. */
uint64_t rn_function_most_shared(const rn_function *function);

/* The cluster that the kernel was compiled for, or zeros. */
rein_status rn_function_required_cluster(const rn_function *function, unsigned sizes[3]);

/* Opts the kernel in to clusters that not every device could run. */
rein_status rn_function_allow_large_clusters(rn_function *function);

#endif
