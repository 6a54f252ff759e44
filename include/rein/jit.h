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
  /** 1: in a batched stream or a capture, each kernel starts while the one before it is running,
   * and waits for that one's results before it does anything. That hides much of the gap between
   * small kernels. It applies on sm_90 and later, to source and to PTX 6.4 for sm_70 or later, and
   * PTX is then preferred to machine code. An input with a texture fetch, or of another kind, is
   * left as it is with a warning in the log. Relocatable code comes out as PTX. `lto` and a
   * source's options for ptxas are REIN_ERROR_NOT_SUPPORTED.
   *
   * Loads through `const __restrict__` pointers and `__ldg` become ordinary loads. A kernel must
   * not write `__constant__` memory that a later one reads. Where another library captures a
   * dependent launch after such kernels, it must read nothing that any of them writes until it has
   * waited. */
  uint32_t overlap_starts;
  uint32_t reserved; /**< Zero. */
} rein_jit_desc;

#define REIN_JIT(...) REIN_DESCRIPTOR(rein_jit_desc, __VA_ARGS__)

#endif
