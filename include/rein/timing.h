/** @file
 * Timing work on the device, and comparing two variants. docs/timing.md has the method.
 *
 * ```c
 * rein_timing time = REIN_TIMING_INIT;
 * REIN_TRY(rein_time(stream, REIN_WORK(.function = saxpy, .launch = shape,
 *                                      .args = REIN_ARGS(a, x, y, n), .bytes = 12 * n),
 *                    NULL, &time));
 * ```
 */
#ifndef REIN_TIMING_H
#define REIN_TIMING_H

#include "launch.h"

/** Queues work on `stream`, the same each time. It should not wait for the device. A failure ends
 * the timing, and is returned. */
typedef rein_status (*rein_work_callback)(rein_stream stream, void *user);

/** What to time: just one of `function`, `executable` and `callback` is given. */
typedef struct rein_work {
  uint32_t struct_size;
  uint32_t reserved;      /**< Zero. */
  rein_function function; /**< With the next three, as for rein_launch(). */
  const rein_launch_desc *launch;
  const rein_arg *args; /**< `.args = REIN_ARGS(...)` gives the count too. */
  size_t arg_count;
  rein_executable executable;
  rein_work_callback callback;
  void *user;
  /** The buffers that it may change, as `.buffers = REIN_BUFFERS(...)`. The default is a launch's
   * buffer arguments, all that a graph keeps alive, and for a callback none. A module's variable
   * counts only if it is listed, through rein_module_global(). */
  const rein_buffer *buffers;
  size_t buffer_count;
  uint64_t bytes;      /**< That one run reads and writes, for a bandwidth. */
  uint64_t operations; /**< That one run does, for a rate. */
} rein_work;
#define REIN_WORK(...) REIN_DESCRIPTOR(rein_work, __VA_ARGS__)

#ifndef __cplusplus
/** The `buffers, buffer_count` of a rein_work. */
#define REIN_BUFFERS(...)                                                                          \
  (const rein_buffer[]){__VA_ARGS__},                                                              \
      sizeof((const rein_buffer[]){__VA_ARGS__}) / sizeof(rein_buffer)
#endif

/** The most that rein_timing_desc.samples may be. */
#define REIN_MAX_SAMPLES 1000000

/** A number that is negative or out of range is REIN_ERROR_INVALID_VALUE. */
typedef struct rein_timing_desc {
  uint32_t struct_size;
  /** 1: each run starts with nothing of its own in the L2 cache. Otherwise it starts with as much
   * of its buffers there as an earlier run leaves. The CPU device has no such cache. */
  uint32_t cold_l2;
  /** 1: each run goes on from what the one before has left in the buffers, and so does the caller.
   * That saves a copy of each. */
  uint32_t no_restore;
  uint32_t samples;  /**< Takes just this many. Default: until `precision` or `budget_ms`. */
  double precision;  /**< Half the interval's width, over the median. Default: 0.005. */
  double budget_ms;  /**< For sampling, though three are always taken. Default: 1,000. */
  double warm_up_ms; /**< For runs that do not count, of which there is always one. Default: 20. */
} rein_timing_desc;
#define REIN_TIMING(...) REIN_DESCRIPTOR(rein_timing_desc, __VA_ARGS__)

/** What a reader of a result should know. */
typedef uint32_t rein_timing_flags;
enum {
  REIN_TIMING_UNSTEADY = 1, /**< Sampling ended before the estimate had the precision asked for. */
  /** The stream could not be held, so gaps while the host was queueing count: the work waited for
   * the device, or filled the driver's queue of about 1,000 launches. */
  REIN_TIMING_INCLUDES_HOST = 2,
  REIN_TIMING_CLOCKS_UNKNOWN = 4, /**< NVML cannot tell about the next three. */
  REIN_TIMING_POWER_THROTTLED = 8,
  REIN_TIMING_HEAT_THROTTLED = 16,
  REIN_TIMING_HARDWARE_THROTTLED = 32, /**< An emergency slowdown, for either cause. */
};

/** Times are in microseconds. Set `struct_size` before the call, as REIN_TIMING_INIT does. */
typedef struct rein_timing {
  uint32_t struct_size;
  rein_timing_flags flags;
  uint64_t samples;
  double median_us;
  double low_us, high_us; /**< The median's 95% confidence interval. */
  double lower_quartile_us, upper_quartile_us, least_us, most_us;
  double overhead_us; /**< What the timer's events add, which has been taken off all of those. */
  double bytes_per_second, operations_per_second; /**< At the median, or 0. */
} rein_timing;
#define REIN_TIMING_INIT                                                                           \
  { sizeof(rein_timing), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }

/** Runs the work many times on `stream`, and blocks until it has. The stream is held until a run is
 * all queued, so the host's time does not count. Each run starts from the same contents of the
 * buffers, and they end as they began unless a kernel faults. Their copies are kept on the device,
 * or on the host if there is no room. Nothing else should use the device meanwhile.
 *
 * Fails as the work does, or with REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED on a capturing stream.
 */
REIN_CHECKED rein_status rein_time(rein_stream stream, const rein_work *work,
                                   const rein_timing_desc *desc, rein_timing *timing);

typedef int32_t rein_verdict;
enum {
  REIN_NOT_DISTINGUISHABLE = 0, /**< Noise could explain the difference, or it is under 1%. */
  REIN_FASTER = 1,
  REIN_SLOWER = 2,
};

/** Set `struct_size` before the call, as REIN_COMPARISON_INIT does. */
typedef struct rein_comparison {
  uint32_t struct_size;
  rein_verdict verdict; /**< On the candidate. */
  rein_timing_flags flags;
  uint32_t samples;                 /**< Of each. */
  double baseline_us, candidate_us; /**< Their medians. */
  double ratio;                     /**< The candidate's time over the baseline's. */
  double low_ratio, high_ratio;     /**< Its 99% confidence interval. */
} rein_comparison;
#define REIN_COMPARISON_INIT                                                                       \
  { sizeof(rein_comparison), 0, 0, 0, 0, 0, 0, 0, 0 }

/** Times two pieces of work in pairs, each pair in a random order, so that a drift of the clocks or
 * the load falls on both alike. `precision` is that of the ratio. Otherwise as rein_time().
 */
REIN_CHECKED rein_status rein_time_compare(rein_stream stream, const rein_work *baseline,
                                           const rein_work *candidate, const rein_timing_desc *desc,
                                           rein_comparison *comparison);

#endif
