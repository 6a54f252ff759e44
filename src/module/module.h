/* Modules and their functions. */
#ifndef RN_MODULE_MODULE_H
#define RN_MODULE_MODULE_H

#include <rein/function.h>
#include <rein/module.h>

#include "ptx/interface.h"
#include "runtime/context.h"

typedef struct rn_module {
  union {
    rn_object object;
    rn_resource resource;
  };
  rn_cu_module raw;
  rn_interface interface;
  rn_mutex attribute_lock;
} rn_module;

/* Gives the caller a handle to a module just loaded in the entered `context`. It takes over `raw`
 * and `*interface`, on failure too. `label` may be NULL. */
rein_status rn_module_publish(rn_context *context, rn_cu_module raw, rn_interface *interface,
                              const char *label, rein_module *handle);

/* The driver calls a name invalid if it is empty, or belongs to another kind of symbol. */
static inline bool rn_means_missing(rein_status status) {
  return status == REIN_ERROR_NOT_FOUND || status == REIN_ERROR_INVALID_VALUE;
}

/* Records that the module has no `kind` of symbol called `name`, and what it has instead. */
rein_status rn_module_fail_missing(const rn_module *module, rn_symbol_kind kind, const char *name);

typedef struct rn_function {
  rn_object object;
  rn_module *module;
  rn_cu_function raw;
  char *name;
  bool knows_params;
  rn_param *params;
  size_t param_count;
  int max_block_threads, static_shared_bytes;
  atomic_int dynamic_shared_bytes; /* a launch may ask for at least this much */
} rn_function;

/* Appends "saxpy(f32, i64, i64, i32)". */
void rn_function_signature(const rn_function *function, rn_text *text);

/* Fails if the kernel's parameters are not known. */
rein_status rn_function_require_params(const rn_function *function);

/* Opts the kernel in to `bytes` of dynamic shared memory, or says why they do not fit. */
rein_status rn_function_allow_shared(rn_function *function, uint64_t bytes);

#endif
