/** @file
 * A context's limits, and how kernels divide on-chip memory between cache and shared memory.
 */
#ifndef REIN_LIMIT_H
#define REIN_LIMIT_H

#include "handle.h"

/** Limits, as X(NAME, the driver's number). Each is the constant REIN_LIMIT_NAME. On the CPU
 * device, those after the first three are kept and have no effect.
 */
#define REIN_LIMITS(X)                                                                             \
  X(STACK_SIZE, 0)                                                                                 \
  X(PRINTF_FIFO_SIZE, 1)                                                                           \
  X(MALLOC_HEAP_SIZE, 2)                                                                           \
  X(DEV_RUNTIME_SYNC_DEPTH, 3)                                                                     \
  X(DEV_RUNTIME_PENDING_LAUNCH_COUNT, 4)                                                           \
  X(MAX_L2_FETCH_GRANULARITY, 5)                                                                   \
  X(PERSISTING_L2_CACHE_SIZE, 6)

/** A REIN_LIMIT_* constant, or any other CU_LIMIT_* number. */
typedef int32_t rein_limit;
#define REIN_LIMIT_CONSTANT_(name, number) REIN_LIMIT_##name = number,
enum { REIN_LIMITS(REIN_LIMIT_CONSTANT_) };
#undef REIN_LIMIT_CONSTANT_

/** The value in force. A limit that the device lacks is REIN_ERROR_UNSUPPORTED_LIMIT, and one that
 * the driver does not know is that or REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_context_get_limit(rein_context context, rein_limit limit,
                                                size_t *value);

/** Asks for a value, which the driver may round or clamp, for every user of the context. It may
 * block until the context's queued work is done. Errors as rein_context_get_limit(), and:
 *
 * - REIN_ERROR_INVALID_VALUE: it is out of range; or, on a GPU, it is the size of the printf buffer
 *   or of the malloc heap, and a kernel that uses that has been launched already.
 * - REIN_ERROR_OUT_OF_MEMORY: the device cannot set that much aside.
 * - REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED: a stream that rein knows is capturing.
 */
REIN_CHECKED rein_status rein_context_set_limit(rein_context context, rein_limit limit,
                                                size_t value);

/** A hint, which never stops a launch. Any other value is REIN_ERROR_INVALID_VALUE. */
typedef int32_t rein_cache_preference;
enum {
  REIN_CACHE_PREFER_NONE = 0,
  REIN_CACHE_PREFER_SHARED = 1, /**< More shared memory, and less L1 cache. */
  REIN_CACHE_PREFER_L1 = 2,
  REIN_CACHE_PREFER_EQUAL = 3,
};

/** The preference of those kernels in the context that have none of their own. */
REIN_CHECKED rein_status rein_context_get_cache_preference(rein_context context,
                                                           rein_cache_preference *preference);
REIN_CHECKED rein_status rein_context_set_cache_preference(rein_context context,
                                                           rein_cache_preference preference);

/** Sets the preference for every handle to the kernel. */
REIN_CHECKED rein_status rein_function_set_cache_preference(rein_function function,
                                                            rein_cache_preference preference);

#endif
