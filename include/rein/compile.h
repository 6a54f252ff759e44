/** @file
 * Compiling CUDA C at run time, with NVRTC or nvcc. docs/compiling.md says where they are looked
 * for, and what each of them takes.
 */
#ifndef REIN_COMPILE_H
#define REIN_COMPILE_H

#include "jit.h"

/** A source file or a header, in memory. */
typedef struct rein_source {
  const char
      *name; /**< For errors and `#include`. A source's own folder is searched for headers. */
  const char *text;
  size_t size; /**< 0 means that `text` ends at its NUL. */
} rein_source;

/** A list of strings for rein_compile_desc, which lives to the end of the block. */
#define REIN_STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/** How to read CUDA C. Each list is NULL or ends with a NULL; for headers, with a NULL name. */
typedef struct rein_compile_desc {
  uint32_t struct_size;
  uint32_t relocatable;               /**< One source gives code for a later link. */
  const char *const *defines;         /**< "NAME" or "NAME=VALUE". */
  const char *const *include_folders; /**< Searched before CUDA's own headers. */
  const rein_source *headers;         /**< Found by name, before any file. */
  const char *const *names;           /**< C++ names to instantiate: rein_image_lowered_name(). */
  const char *const *options;         /**< For the compiler, such as "--use_fast_math". */
  rein_compiler compiler;
  /** Makes no precompiled header. Making one slows a source with large headers by about a third,
   * and speeds up later ones that begin with the same headers: set this if there will be none. */
  uint32_t no_pch;
} rein_compile_desc;

#define REIN_COMPILE(...) REIN_DESCRIPTOR(rein_compile_desc, __VA_ARGS__)

/** Compiles `count` sources, in parallel and through the disk cache, into one image that loads:
 * a cubin, or PTX for the CPU device and for a GPU newer than the compiler. Several sources are
 * linked, and each must then declare all of `desc->names`; rein_linker_add_source() takes a list
 * for each. `context` may be zero if `jit` gives a target. Blocks; nothing is kept of the
 * arguments.
 *
 * Fails with REIN_ERROR_NO_COMPILER, REIN_ERROR_INVALID_SOURCE (with the name, the line and the
 * log), REIN_ERROR_NOT_SUPPORTED (a target that the compiler does not know),
 * REIN_ERROR_COMPILER_CRASHED, or as rein_linker_complete().
 */
REIN_CHECKED rein_status rein_compile(rein_context context, const rein_source *sources,
                                      size_t count, const rein_compile_desc *desc,
                                      const rein_jit_desc *jit, rein_image *image);

/** The same for one source, but always gives PTX, which is never linked. */
REIN_CHECKED rein_status rein_compile_ptx(rein_context context, const rein_source *source,
                                          const rein_compile_desc *desc, const rein_jit_desc *jit,
                                          rein_image *image);

#endif
