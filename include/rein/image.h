/** @file
 * Images: kernel code in any form that a compiler writes, checked and ready to load or link.
 *
 * An image owns its bytes, never changes and belongs to no device. Pointers that these functions
 * give stay valid until the last handle to the image is released.
 */
#ifndef REIN_IMAGE_H
#define REIN_IMAGE_H

#include "function.h"

/** The most bytes in an image, as stored and once unpacked. More is REIN_ERROR_LIMIT_EXCEEDED. */
#define REIN_IMAGE_SIZE_LIMIT ((size_t)1 << 30)

/** The forms of an image, as X(NAME, name, description). Each is the constant REIN_IMAGE_NAME. */
#define REIN_IMAGE_KINDS(X)                                                                        \
  X(PTX, "ptx", "PTX")                                                                             \
  X(CUBIN, "cubin", "a cubin")                                                                     \
  X(FATBIN, "fatbin", "a fatbin")                                                                  \
  X(OBJECT, "object", "a host object")                                                             \
  X(LIBRARY, "library", "a device library")                                                        \
  X(LTO_IR, "lto-ir", "LTO IR")                                                                    \
  X(SOURCE, "source", "CUDA C source")

typedef int32_t rein_image_kind;
#define REIN_IMAGE_CONSTANT_(constant, name, description) REIN_IMAGE_##constant,
enum { REIN_IMAGE_NONE, REIN_IMAGE_KINDS(REIN_IMAGE_CONSTANT_) };
#undef REIN_IMAGE_CONSTANT_

/** Such as "cubin", or "none". Static. */
REIN_API const char *rein_image_kind_name(rein_image_kind kind);

/** A GPU architecture: 90 for sm_90, plus at most one of the flags below. 0 is "not given". */
typedef int32_t rein_target;
enum {
  REIN_TARGET_SPECIFIC = 1 << 16, /**< sm_90a: runs on that architecture alone. */
  REIN_TARGET_FAMILY = 1 << 17    /**< sm_100f: runs on later members of its family too. */
};

/** Reads "sm_90", "sm_90a", "compute_100f" or "90". Anything else is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_target_parse(const char *name, rein_target *target);

/** Writes a name such as "sm_90a"; 16 bytes hold any. */
REIN_CHECKED rein_status rein_target_name(rein_target target, char *text, size_t capacity,
                                          size_t *length);

/** Copies `size` bytes, recognises them by content and checks their bounds. Text is cleaned:
 * UTF-16, a byte-order mark, CRLF and trailing NULs all give the plain file's image. Errors call
 * the data `name`, which may be NULL.
 *
 * Fails with REIN_ERROR_INVALID_VALUE (empty, or a NUL inside text), REIN_ERROR_INVALID_IMAGE
 * (unrecognised, truncated or damaged) or REIN_ERROR_INVALID_PTX.
 */
REIN_CHECKED rein_status rein_image_create(const void *data, size_t size, const char *name,
                                           rein_image *image);

/** The same from a file or a pipe. Blocks to read it; REIN_ERROR_FILE_NOT_FOUND if it is missing.
 */
REIN_CHECKED rein_status rein_image_read(const char *path, rein_image *image);

/** Writes the image to a file, whole or not at all: a failure leaves an existing file as it was.
 * Blocks. Fails with REIN_ERROR_FILE_NOT_FOUND (no such folder) or REIN_ERROR_OPERATING_SYSTEM.
 */
REIN_CHECKED rein_status rein_image_write(rein_image image, const char *path);

REIN_CHECKED rein_status rein_image_get_kind(rein_image image, rein_image_kind *kind);

/** A compiler of CUDA C. */
typedef int32_t rein_compiler;
enum {
  REIN_COMPILER_NONE = 0, /**< In a descriptor: $REIN_COMPILER, else REIN_COMPILER_AUTO. */
  REIN_COMPILER_AUTO = 1, /**< NVRTC, and nvcc for a source that NVRTC cannot take. */
  REIN_COMPILER_NVRTC = 2,
  REIN_COMPILER_NVCC = 3,
};

/** Reads "auto", "nvrtc" or "nvcc". Anything else is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_compiler_parse(const char *name, rein_compiler *compiler);

/** One of those, or "none". Static. */
REIN_API const char *rein_compiler_name(rein_compiler compiler);

/** Which compiler made the image: nvcc if it compiled any of the sources, else NVRTC. It is
 * REIN_COMPILER_NONE if rein compiled no source for it, as for one that was read from a file.
 */
REIN_CHECKED rein_status rein_image_compiler(rein_image image, rein_compiler *compiler);

/** The image's bytes. A NUL, which `size` leaves out, follows them. */
REIN_CHECKED rein_status rein_image_bytes(rein_image image, const void **data, size_t *size);

/** What the compiler and the linker said while they made the image: "" if nothing, or if rein did
 * not make it. The error log of an image that was made holds warnings.
 */
REIN_CHECKED rein_status rein_image_info_log(rein_image image, const char **log);
REIN_CHECKED rein_status rein_image_error_log(rein_image image, const char **log);

/** The symbol for a C++ name, such as "math::scale<float>", that was among the `names` of the
 * compilation that made the image. Any other is REIN_ERROR_NOT_FOUND.
 */
REIN_CHECKED rein_status rein_image_lowered_name(rein_image image, const char *name,
                                                 const char **symbol);

/** The files, other than CUDA's and the system's, that the image's sources may include: what a
 * build system should watch. One that only a macro names is not among them. An index past the count
 * is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_image_header_count(rein_image image, size_t *count);
REIN_CHECKED rein_status rein_image_header_path(rein_image image, size_t index, const char **path);

/** One piece of code. PTX and a cubin are one piece; the other binary kinds hold any number. */
typedef struct rein_image_code {
  rein_image_kind kind; /**< REIN_IMAGE_PTX, _CUBIN or _LTO_IR. */
  rein_target target;   /**< 0 for LTO IR outside a fatbin. */
  int32_t ptx_version;  /**< 10 * major + minor, or 0 if it is not PTX. */
  uint32_t compressed;
} rein_image_code;

/** In these and the functions below, an index past the count is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_image_code_count(rein_image image, size_t *count);
REIN_CHECKED rein_status rein_image_get_code(rein_image image, size_t index, rein_image_code *code);

typedef int32_t rein_symbol_kind;
enum { REIN_SYMBOL_KERNEL, REIN_SYMBOL_FUNCTION, REIN_SYMBOL_VARIABLE };

typedef struct rein_image_symbol {
  const char *name;
  rein_symbol_kind kind;
  uint32_t defined;     /**< 0 if a link, or the driver, must supply it. */
  uint64_t param_count; /**< Of a kernel. */
  uint64_t size;        /**< Of a variable, in bytes. */
} rein_image_symbol;

/** The kernels, device functions and variables. Source and LTO IR show none. */
REIN_CHECKED rein_status rein_image_symbol_count(rein_image image, size_t *count);
REIN_CHECKED rein_status rein_image_get_symbol(rein_image image, size_t index,
                                               rein_image_symbol *symbol);

/** The C++ name of a symbol, such as "lib::put<int, 7>(int*)", which rein_module_function() and
 * rein_module_global() accept. A symbol that is not mangled, or is longer than the demangler's
 * 1,024 characters, is given as it is. It needs no compiler.
 */
REIN_CHECKED rein_status rein_symbol_readable_name(const char *symbol, char *text, size_t capacity,
                                                   size_t *length);

/** Where parameter `index` of symbol number `symbol`, a kernel, lies in its parameter block. All
 * three outputs are optional. Machine code that came without its PTX gives no types.
 */
REIN_CHECKED rein_status rein_image_param(rein_image image, size_t symbol, size_t index,
                                          size_t *offset, size_t *size, rein_param_type *type);

#endif
