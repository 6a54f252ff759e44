/** @file
 * Options for turning code into machine code, shared by the linker, the compiler and module
 * loading.
 */
#ifndef REIN_JIT_H
#define REIN_JIT_H

#include "image.h"

typedef int32_t rein_optimization;
enum {
  REIN_OPTIMIZE_DEFAULT, /**< O4 */
  REIN_OPTIMIZE_O0,
  REIN_OPTIMIZE_O1,
  REIN_OPTIMIZE_O2,
  REIN_OPTIMIZE_O3,
  REIN_OPTIMIZE_O4
};

/** Which to take from an input that has both PTX and machine code for the target. */
typedef int32_t rein_preference;
enum {
  REIN_PREFER_DEFAULT, /**< Machine code. */
  REIN_PREFER_PTX,
  REIN_PREFER_BINARY
};

/** Whose linker does the work. The CPU device always uses its own. */
typedef int32_t rein_link_route;
enum {
  REIN_ROUTE_DEFAULT,  /**< nvJitLink where it is installed and fits the job, else the driver's. */
  REIN_ROUTE_DRIVER,   /**< Needs a context. */
  REIN_ROUTE_NVJITLINK /**< REIN_ERROR_NO_COMPILER where it is not installed. */
};

/** Says that the input called `name` is ready, the `done`th of `total`. Calls come one at a time,
 * from any thread, and end before the call that is compiling returns.
 */
typedef void (*rein_progress_callback)(size_t done, size_t total, const char *name, void *user);

/** A value out of range is REIN_ERROR_INVALID_VALUE. The CPU device runs PTX as it is, so the
 * options that shape machine code have no effect there.
 */
typedef struct rein_jit_desc {
  uint32_t struct_size;
  uint32_t max_registers; /**< For each thread, up to 255. Default: the compiler's choice. */
  rein_optimization optimization;
  rein_target target; /**< Default: the context's. */
  uint32_t debug_info;
  uint32_t line_info;
  uint32_t verbose; /**< Registers, spills and memory for each kernel, in the info log. */
  rein_preference prefer;
  uint32_t lto; /**< Optimises across CUDA C sources and `nvcc -dlto` output. Needs nvJitLink. */
  rein_link_route route;
  uint32_t no_cache; /**< Neither reads nor writes rein's disk cache. */
  uint32_t threads;  /**< How many inputs compile at once. Default: one for each core. */
  rein_progress_callback progress;
  void *progress_user;
} rein_jit_desc;

#define REIN_JIT(...) REIN_DESCRIPTOR(rein_jit_desc, __VA_ARGS__)

#endif
