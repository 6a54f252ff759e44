/* A module that is loaded in a context. */
#ifndef RN_MODULE_MODULE_H
#define RN_MODULE_MODULE_H

#include <rein/module.h>

#include "base/pointer_map.h"
#include "ptx/interface.h"
#include "runtime/tracking/resource.h"

typedef struct rn_module {
  union {
    rn_object object;
    rn_resource resource;
  };
  rn_cu_module raw;
  const rn_interface *interface; /* `own_interface`, or the library's */
  rn_interface own_interface;
  rn_mutex lock;
  rn_pointer_map kernels;    /* an rn_kernel for each rn_cu_function that has been asked for */
  rn_object *library;        /* if it is a library's, which unloads `raw` */
  const char **kernel_names; /* listed on first need, under the lock */
  size_t kernel_count;
} rn_module;

/* Gives the caller a handle to a module just loaded in the entered `context`. It takes over `raw`
 * and `*interface`, on failure too. `label` may be NULL. */
rein_status rn_module_publish(rn_context *context, rn_cu_module raw, rn_interface *interface,
                              const char *label, rein_module *handle);

/* A module that keeps `library` alive, and with it `raw` and `interface`. NULL without memory. */
rn_module *rn_module_borrow(rn_context *context, rn_cu_module raw, const rn_interface *interface,
                            rn_object *library);

/* Has `find` ask the driver for the symbol that `name` means. A miss says what there is instead. */
typedef rein_status rn_symbol_finder(const rn_module *module, const char *symbol, void *result);
rein_status rn_module_find(const rn_module *module, rn_symbol_kind kind, const char *name,
                           rn_symbol_finder *find, void *result);

#endif
