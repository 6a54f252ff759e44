/** @file
 * Finding the fastest variant of a kernel that gives the right answer, and remembering it.
 * docs/tuning.md has the method, the expressions and the file's format.
 *
 * ```c
 * REIN_TRY(rein_tuner_create(context,
 *                            REIN_TUNER(.source = &source, .kernel = "product",
 *                                       .params = REIN_STRINGS("TILE=8,16,32"),
 *                                       .grid = "cdiv(N, TILE), cdiv(N, TILE)", .block = "TILE,
 * TILE"), &tuner)); REIN_TRY(rein_tuner_search(tuner, stream, "N=4096", REIN_ARGS(a, b, c, n),
 * NULL, NULL)); REIN_TRY(rein_tuner_launch(tuner, stream, "N=4096", REIN_ARGS(a, b, c, n)));
 * ```
 *
 * A *problem* is any text of up to 1,024 bytes that tells apart the uses which deserve a choice of
 * their own; NULL is "". Each NAME=INTEGER in it, between commas or spaces, is a constant for the
 * expressions.
 */
#ifndef REIN_TUNER_H
#define REIN_TUNER_H

#include "compile.h"
#include "format.h"
#include "timing.h"

#define REIN_MAX_TUNED_PARAMS 32

/** What became of a variant, as X(NAME, name). Each is the constant REIN_VARIANT_NAME. */
#define REIN_VARIANT_OUTCOMES(X)                                                                   \
  X(UNTRIED, "untried")                                                                            \
  X(TIMED, "timed")                                                                                \
  X(DROPPED, "dropped") /* right, but so slow that a few samples were enough */                    \
  X(WRONG, "wrong")                                                                                \
  X(NOT_COMPILED, "not_compiled")                                                                  \
  X(NOT_LAUNCHED, "not_launched")                                                                  \
  X(FAULTED, "faulted")                                                                            \
  X(HUNG, "hung")

typedef int32_t rein_variant_outcome;
#define REIN_VARIANT_CONSTANT_(constant, name) REIN_VARIANT_##constant,
enum { REIN_VARIANT_OUTCOMES(REIN_VARIANT_CONSTANT_) };
#undef REIN_VARIANT_CONSTANT_

/** Such as "timed", or "unknown". Static. */
REIN_API const char *rein_variant_outcome_name(rein_variant_outcome outcome);

/** One value for each parameter. It belongs to the tuner and never changes. One that a tuner's
 * callback is given lasts for that call, and any other as long as the tuner. Later versions may add
 * fields at the end. */
typedef struct rein_variant {
  const char *name; /**< Such as "TILE=16 BLOCK=64". */
  size_t count;     /**< Of the next three, which are in the order of `params`. */
  const char *const *names, *const *texts;
  const int64_t *values; /**< 0 for a text that is no integer, such as a type. */
  rein_variant_outcome outcome;
  uint32_t samples;
  double median_us;   /**< If it was timed or dropped. */
  const char *reason; /**< Why it is neither, or "". */
} rein_variant;

/** A tuner's callbacks run on the thread that called it, and must not call that tuner. */
typedef bool (*rein_constraint_callback)(const rein_variant *variant, const char *problem,
                                         void *user);

/** Changes `shape`, which starts with what the expressions give. */
typedef void (*rein_shape_callback)(const rein_variant *variant, const char *problem,
                                    rein_launch_desc *shape, void *user);

/** Gives a module that has just been loaded what it needs, such as the values of its variables. Its
 * work must have finished when it returns. */
typedef rein_status (*rein_prepare_callback)(rein_module module, void *user);

/** All of it is copied, but `user` must stay valid while the tuner lives. */
typedef struct rein_tuner_desc {
  uint32_t struct_size;
  uint32_t reserved;         /**< Zero. */
  const rein_source *source; /**< CUDA C; or compiled code, if only the shape is tuned. */
  /** As for rein_module_function(). A parameter that it names, as in "product<TILE, T>", is a
   * template argument. Every other is defined as a macro. */
  const char *kernel;
  const char *const *params; /**< Each is "NAME=VALUE,VALUE,...". The list ends with NULL. */
  const rein_compile_desc *compile;
  const rein_jit_desc *jit; /**< `threads` is how many variants compile at once. */

  /** Integer expressions in C's syntax, with min(), max() and cdiv(), of the parameters, the
   * problem's constants and `compile->defines`. The first two take up to three, between commas, and
   * are required unless there is a `shape`. */
  const char *grid, *block, *shared_bytes;
  const char *const *constraints; /**< A variant for which one is 0 is left out. */
  rein_constraint_callback allows;
  rein_shape_callback shape;
  rein_prepare_callback prepare;
  void *user;

  /** The file that keeps the results, which any number of tuners and processes can share. The
   * default is in the folder "tuning" of the compile cache, and is none if that is off. */
  const char *file;
  /** The bytes of a file from rein_tuner_export(), for results that ship with a program. */
  const void *imported;
  size_t imported_size;
} rein_tuner_desc;
#define REIN_TUNER(...) REIN_DESCRIPTOR(rein_tuner_desc, __VA_ARGS__)

/** Reads the results that are stored for this code, with its headers and options, on this model of
 * device with this compiler. Blocks for that, and compiles nothing.
 *
 * - REIN_ERROR_INVALID_VALUE: a parameter is malformed, or the file or the imported bytes are not
 *   tuning results.
 * - REIN_ERROR_NOT_SUPPORTED: they are of a later format.
 * - REIN_ERROR_LIMIT_EXCEEDED: more than REIN_MAX_TUNED_PARAMS, or than 2^48 combinations.
 */
REIN_CHECKED rein_status rein_tuner_create(rein_context context, const rein_tuner_desc *desc,
                                           rein_tuner *tuner);

/** How to compare one buffer. */
typedef struct rein_tuned_output {
  rein_buffer buffer;
  /** Default: what the kernel's parameter points to. Without a float format, bytes must be equal.
   */
  rein_format format;
  uint32_t ignored;     /**< 1 for scratch memory, which is restored but not compared. */
  const void *expected; /**< On the host, of the buffer's size. Default: the first variant's. */
} rein_tuned_output;

/** A float passes if |got - expected| <= absolute + relative * |expected|. NaN equals NaN. */
typedef struct rein_tolerance {
  double relative, absolute;
} rein_tolerance;

/** Says that a variant has its outcome. `total` is 0 if only part of the space may be searched. */
typedef void (*rein_search_callback)(const rein_variant *variant, size_t done, size_t total,
                                     void *user);

typedef struct rein_search_desc {
  uint32_t struct_size;
  uint32_t cold_l2; /**< As in rein_timing_desc. */
  /** Every buffer argument is restored and compared; these say how, or add other buffers. */
  const rein_tuned_output *outputs;
  size_t output_count;
  /** Default: `relative` is 1e-9 for f64, 1e-4 for f32, 5e-3 for f16 and 4e-2 for bf16, and
   * `absolute` is that times the median magnitude of the expected values that are not 0. */
  const rein_tolerance *tolerance;
  /** With either of these the search is guided by its results so far, and stops there. Earlier
   * searches of the same space count. One is required above 100,000 combinations. Time is counted
   * in whole milliseconds, and ends a search only between variants, once one has been right. */
  double budget_ms;
  uint64_t most_variants;
  double timeout_ms; /**< A run that takes longer has hung. Default: no limit. */
  uint32_t retune;   /**< 1: forgets the problem's stored results first. */
  uint32_t reserved; /**< Zero. */
  rein_search_callback progress;
  void *progress_user;
} rein_search_desc;
#define REIN_SEARCH(...) REIN_DESCRIPTOR(rein_search_desc, __VA_ARGS__)

/** Set `struct_size` before the call, as REIN_SEARCH_RESULT_INIT does. */
typedef struct rein_search_result {
  uint32_t struct_size;
  rein_timing_flags flags; /**< Of this call's samples. */
  const rein_variant *best;
  uint64_t timed;        /**< How many variants this call has timed or dropped. */
  uint64_t combinations; /**< Of the parameters' values, before any constraint. */
  uint32_t is_complete;  /**< 0 if a budget has left some untried. */
  uint32_t reserved;
} rein_search_result;
#define REIN_SEARCH_RESULT_INIT                                                                    \
  { sizeof(rein_search_result), 0, NULL, 0, 0, 0, 0 }

/** Tries the variants that have no stored result, and blocks until it has. Each starts from the
 * buffers' present contents, which should be typical, and they end as they began. A variant is
 * right if it leaves what is expected, or else what the first to run left. Each result is stored
 * as it comes. `result` is optional.
 *
 * - REIN_ERROR_NOT_FOUND: no variant is right. The message has the first one's reason.
 * - REIN_ERROR_INVALID_VALUE: an expression is malformed, or the constraints leave nothing.
 * - A kernel's fault, or REIN_ERROR_LAUNCH_TIMEOUT: a variant has cost the process its context, or
 *   still runs. That is stored, so the search goes on without it in the next process.
 * - A failure to write a `file` that was given. Trouble with the default one is only logged.
 */
REIN_CHECKED rein_status rein_tuner_search(rein_tuner tuner, rein_stream stream,
                                           const char *problem, const rein_arg *args, size_t count,
                                           const rein_search_desc *desc,
                                           rein_search_result *result);

/** The problem's best variant, or NULL if it has not been tuned. It reads only memory. */
REIN_CHECKED rein_status rein_tuner_choice(rein_tuner tuner, const char *problem,
                                           const rein_variant **best);

/** A new handle to the kernel of that variant, and optionally its shape. The first call compiles
 * and loads it, and blocks and fails as that does. A problem that has not been tuned is
 * REIN_ERROR_NOT_FOUND. Set `shape->struct_size` first.
 */
REIN_CHECKED rein_status rein_tuner_function(rein_tuner tuner, const char *problem,
                                             rein_function *function, rein_launch_desc *shape);

/** rein_tuner_function(), then rein_launch(). */
REIN_CHECKED rein_status rein_tuner_launch(rein_tuner tuner, rein_stream stream,
                                           const char *problem, const rein_arg *args, size_t count);

/** Writes up to `capacity` of the problem's variants that have an outcome, fastest first and then
 * those that failed, and the number of all of them to `*count`. Blocks during a search.
 */
REIN_CHECKED rein_status rein_tuner_variants(rein_tuner tuner, const char *problem,
                                             const rein_variant **variants, size_t capacity,
                                             size_t *count);

/** Writes the results of all its problems to a file, for `imported`. What that file holds for other
 * code or devices stays. Blocks, during a search too. It fails as rein_tuner_create() for a file of
 * another kind, and as rein_image_write().
 */
REIN_CHECKED rein_status rein_tuner_export(rein_tuner tuner, const char *path);

#endif
