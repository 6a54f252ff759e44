/** @file
 * Modules: kernels and variables loaded in a context.
 */
#ifndef REIN_MODULE_H
#define REIN_MODULE_H

#include "compile.h"
#include "device.h"

/** Loads `size` bytes of PTX (with or without its NUL), a cubin, a fatbin, an object or a device
 * library, recognised by content and checked first. Relocatable code is linked by itself. `jit`
 * applies to whatever must be compiled. Nothing is kept of the arguments. Blocks, on a GPU until
 * the context's queued work is done.
 *
 * Fails as rein_image_create() does, or with REIN_ERROR_INVALID_IMAGE (CUDA C source),
 * _NO_BINARY_FOR_GPU, _UNSUPPORTED_PTX_VERSION or _UNDEFINED_SYMBOL. When PTX does not compile,
 * rein_last_error_log() has the compiler's log.
 */
REIN_CHECKED rein_status rein_module_load(rein_context context, const void *data, size_t size,
                                          const rein_jit_desc *jit, rein_module *module);

/** The same for a string of PTX, with default options. */
REIN_CHECKED rein_status rein_module_load_ptx(rein_context context, const char *ptx,
                                              rein_module *module);

/** The same for a file, whose path labels the module; REIN_ERROR_FILE_NOT_FOUND if it is missing.
 * It may also be CUDA C, which is compiled with no descriptor and fails as in rein_compile().
 */
REIN_CHECKED rein_status rein_module_load_file(rein_context context, const char *path,
                                               const rein_jit_desc *jit, rein_module *module);

/** The same for an image, with default options. The module does not need the image afterwards. */
REIN_CHECKED rein_status rein_module_load_image(rein_context context, rein_image image,
                                                rein_module *module);

/** Compiles a string of CUDA C and loads it: rein_compile() with default `jit` options, and then
 * rein_module_load_image(). Blocks and fails as those do.
 */
REIN_CHECKED rein_status rein_module_load_source(rein_context context, const char *source,
                                                 const rein_compile_desc *desc,
                                                 rein_module *module);

/** rein_module_load() with the driver's own parallel arrays of `count` CU_JIT_* numbers and values.
 * What the driver writes back, such as the wall time, reaches `values`. rein adds any log buffer
 * that the arrays lack, and fills the error log itself if it refuses the data before the driver
 * does. The options do not reach the link of relocatable code.
 */
REIN_CHECKED rein_status rein_module_load_raw(rein_context context, const void *data, size_t size,
                                              size_t count, const int32_t *options, void **values,
                                              rein_module *module);

/** How many kernels the module has. */
REIN_CHECKED rein_status rein_module_kernel_count(rein_module module, size_t *count);

/** The symbol of kernel `index`, from 0, valid while the module lives. An index past the last is
 * REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_module_kernel_name(rein_module module, size_t index,
                                                 const char **name);

/** A new handle to the kernel called `name`; it keeps the module alive. `name` is a symbol, or a
 * C++ name with its namespaces, such as "k" or "lib::put<int, 7>". Template arguments and
 * parameters, as in "k(float *)", are needed only to choose between several.
 *
 * A miss, or a name that fits several, is REIN_ERROR_NOT_FOUND and lists the kernels that exist. A
 * kernel with an instruction that the device lacks is REIN_ERROR_NOT_SUPPORTED. With lazy loading,
 * this may wait for running kernels.
 */
REIN_CHECKED rein_status rein_module_function(rein_module module, const char *name,
                                              rein_function *function);

/** A new buffer over the `__device__` or `__constant__` variable called `name`, which is
 * written as for a kernel; it keeps the module alive. rein_buffer_raw() and rein_buffer_size() give
 * its address and size. A miss is REIN_ERROR_NOT_FOUND and lists the variables that exist.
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
