/** @file
 * Libraries: kernels that belong to no context, and load by themselves into each one that asks.
 *
 * A program can make its libraries once, before it has a device, and use them on every GPU and CPU
 * device, and after a reset. A library keeps no context alive. Each context has its own copy of the
 * variables, which lasts as long as both the library and the context do.
 */
#ifndef REIN_LIBRARY_H
#define REIN_LIBRARY_H

#include "jit.h"

/** Keeps `image` alive, copies `jit`, and touches no device. A progress callback in `jit` must stay
 * valid while the library lives. CUDA C source is REIN_ERROR_INVALID_IMAGE.
 */
REIN_CHECKED rein_status rein_library_create(rein_image image, const rein_jit_desc *jit,
                                             rein_library *library);

/** A new handle to the library's module in `context`; it keeps the library's code alive. The first
 * use on a device chooses, links and compiles the code for it, and the first in a context loads it:
 * those block and fail as rein_module_load() does.
 */
REIN_CHECKED rein_status rein_library_module(rein_library library, rein_context context,
                                             rein_module *module);

/** rein_library_module(), then rein_module_function(). */
REIN_CHECKED rein_status rein_library_function(rein_library library, rein_context context,
                                               const char *name, rein_function *function);

/** A new handle to the library's image, whose symbols list its kernels and variables. */
REIN_CHECKED rein_status rein_library_image(rein_library library, rein_image *image);

/** The driver's CUlibrary for the device of `context`, valid while the library lives. Blocks and
 * fails as rein_library_module().
 */
REIN_CHECKED rein_status rein_library_raw(rein_library library, rein_context context, void **raw);

#endif
