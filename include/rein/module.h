/** @file
 * Modules: kernels and variables loaded in a context.
 */
#ifndef REIN_MODULE_H
#define REIN_MODULE_H

#include "device.h"
#include "handle.h"

/** A new handle to the kernel called `name`; it keeps the module alive. A miss is
 * REIN_ERROR_NOT_FOUND and lists the kernels that exist. A kernel with an instruction that the
 * device lacks is REIN_ERROR_NOT_SUPPORTED. With lazy loading, this may wait for running kernels.
 */
REIN_CHECKED rein_status rein_module_function(rein_module module, const char *name,
                                              rein_function *function);

/** A new buffer over the `__device__` or `__constant__` variable called `name`; it keeps the module
 * alive. rein_buffer_raw() and rein_buffer_size() give its address and size. A miss is
 * REIN_ERROR_NOT_FOUND and lists the variables that exist.
 */
REIN_CHECKED rein_status rein_module_global(rein_module module, const char *name,
                                            rein_buffer *buffer);

typedef int32_t rein_loading_mode;
enum {
  REIN_LOADING_EAGER = 1, /**< A module's kernels all load with it. */
  REIN_LOADING_LAZY = 2,  /**< Each loads when it is first asked for. */
};

/** How the device's driver loads modules in this process; $CUDA_MODULE_LOADING chooses. */
REIN_CHECKED rein_status rein_module_loading_mode(rein_device device, rein_loading_mode *mode);

/** A new handle to the module's context. */
REIN_CHECKED rein_status rein_module_context(rein_module module, rein_context *context);

/** The driver's CUmodule, valid while the module lives. */
REIN_CHECKED rein_status rein_module_raw(rein_module module, void **raw);

#endif
