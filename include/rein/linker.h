/** @file
 * The linker: any number of inputs in, one image out.
 *
 * Inputs are copied when added and compiled at rein_linker_complete(). Each has a name, which
 * errors use; NULL gives "input N". A failed add leaves the linker as it was.
 */
#ifndef REIN_LINKER_H
#define REIN_LINKER_H

#include "compile.h"

/** The most inputs of one linker. More is REIN_ERROR_LIMIT_EXCEEDED. */
#define REIN_LINKER_INPUT_LIMIT 65536

typedef rein_jit_desc rein_linker_desc;
#define REIN_LINKER(...) REIN_JIT(__VA_ARGS__)

/** The linker keeps `context` alive. It may be zero if `desc` gives a target: nvJitLink then links
 * with no device and no driver.
 */
REIN_CHECKED rein_status rein_linker_create(rein_context context, const rein_linker_desc *desc,
                                            rein_linker *linker);

/** Each adds one kind of input. Empty data, another kind, or a NUL inside PTX is
 * REIN_ERROR_INVALID_VALUE; a trailing NUL is fine. Truncated or damaged data, and source given as
 * PTX, is REIN_ERROR_INVALID_IMAGE. A relocatable cubin counts as an object too.
 *
 * Machine code links only if it is relocatable (`nvcc -rdc=true`, or `-dc`); otherwise the input's
 * PTX is used. A library gives the members that define something undefined, or all of them if every
 * input is a library.
 */
REIN_CHECKED rein_status rein_linker_add_ptx(rein_linker linker, const char *text, size_t size,
                                             const char *name);
REIN_CHECKED rein_status rein_linker_add_cubin(rein_linker linker, const void *data, size_t size,
                                               const char *name);
REIN_CHECKED rein_status rein_linker_add_fatbin(rein_linker linker, const void *data, size_t size,
                                                const char *name);
REIN_CHECKED rein_status rein_linker_add_object(rein_linker linker, const void *data, size_t size,
                                                const char *name);
REIN_CHECKED rein_status rein_linker_add_library(rein_linker linker, const void *data, size_t size,
                                                 const char *name);

/** Adds CUDA C. All that `desc` points to is copied; headers on disk are read at completion. */
REIN_CHECKED rein_status rein_linker_add_source(rein_linker linker, const rein_source *source,
                                                const rein_compile_desc *desc);

/** Add an input of any kind, recognised by content. `desc` applies if it is CUDA C. Reading a file
 * blocks, and can fail with REIN_ERROR_FILE_NOT_FOUND.
 */
REIN_CHECKED rein_status rein_linker_add_file(rein_linker linker, const char *path,
                                              const rein_compile_desc *desc);
REIN_CHECKED rein_status rein_linker_add_image(rein_linker linker, rein_image image,
                                               const rein_compile_desc *desc);

REIN_CHECKED rein_status rein_linker_input_count(rein_linker linker, size_t *count);

/** An index past the count is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_linker_input_name(rein_linker linker, size_t index, char *text,
                                                size_t capacity, size_t *length);

/** The options, with the optimisation level, the preference and the target filled in. Set
 * `desc->struct_size` first.
 */
REIN_CHECKED rein_status rein_linker_options(rein_linker linker, rein_linker_desc *desc);

/** Compiles the inputs, in parallel and through the disk cache, and links them. Blocks. Releases
 * and zeroes `*linker` whatever happens; a clone then gives REIN_ERROR_ILLEGAL_STATE. The image is
 * a cubin, or PTX for the CPU device, and outlives the linker and the context. Code that launches
 * kernels from the device is linked with libcudadevrt.
 *
 * Fails with REIN_ERROR_INVALID_VALUE (no inputs), _INVALID_PTX, _INVALID_SOURCE,
 * _UNSUPPORTED_PTX_VERSION, _NO_BINARY_FOR_GPU, _UNDEFINED_SYMBOL, _DUPLICATE_SYMBOL, _LINK_FAILED
 * or _NO_COMPILER. The message names the input, and rein_last_error_log() has the whole log.
 */
REIN_CHECKED rein_status rein_linker_complete(rein_linker *linker, rein_image *image);

/** The most targets of one fatbin. More is REIN_ERROR_LIMIT_EXCEEDED. */
#define REIN_FATBIN_TARGET_LIMIT 64

/** The same for `count` targets at once, in place of the linker's own, which serves if `count` is
 * 0. It uses no device. The image is a compressed fatbin with a cubin for each target, and with PTX
 * for the oldest and the newest, which other GPUs and the CPU device run. If an input has no PTX,
 * neither has the fatbin, and its error log says so. One relocatable source gives a fatbin for a
 * later link. `progress` counts the cubins and the PTX.
 */
REIN_CHECKED rein_status rein_linker_complete_fatbin(rein_linker *linker,
                                                     const rein_target *targets, size_t count,
                                                     rein_image *image);

#endif
