/** @file
 * Hints about what should stay in the L2 cache. They change speed and never results.
 *
 * Both functions need REIN_FEATURE_L2_POLICIES. The CPU device checks them, and they have no effect
 * there. REIN_LIMIT_PERSISTING_L2_CACHE_SIZE sets how much of the cache persisting lines may take.
 */
#ifndef REIN_L2_H
#define REIN_L2_H

#include "handle.h"

typedef int32_t rein_l2_property;
enum {
  REIN_L2_DEFAULT = 0,    /**< Persisting for `hit`, and streaming for `miss`. */
  REIN_L2_NORMAL = 1,     /**< Which also makes a persisting line ordinary again. */
  REIN_L2_STREAMING = 2,  /**< Evicted first. */
  REIN_L2_PERSISTING = 3, /**< Evicted last. Not for `miss`. */
};

typedef struct rein_l2_policy_desc {
  uint32_t struct_size;
  float hit_ratio; /**< The share of the buffer that gets `hit`: up to 1, which is the default. */
  /** The policy's window, of at most REIN_DEVICE_MAX_ACCESS_POLICY_WINDOW_SIZE bytes. For a part of
   * a buffer, give a view. */
  rein_buffer buffer;
  rein_l2_property hit;
  rein_l2_property miss; /**< For the rest of the buffer. */
} rein_l2_policy_desc;
#define REIN_L2_POLICY(...) REIN_DESCRIPTOR(rein_l2_policy_desc, __VA_ARGS__)

/** Gives the stream's later kernels a policy in place of its earlier one; NULL or an empty buffer
 * removes it. The policy is for a range of addresses, and does not keep the buffer alive. Kernels
 * that are captured take it into their graph.
 *
 * - REIN_ERROR_INVALID_VALUE: a field is out of range, or the buffer is too large.
 * - REIN_ERROR_NOT_SUPPORTED: the stream is batched.
 * - REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED: it is capturing.
 */
REIN_CHECKED rein_status rein_stream_set_l2_policy(rein_stream stream,
                                                   const rein_l2_policy_desc *desc);

/** Makes every persisting line ordinary, without waiting for queued work. While a stream that rein
 * knows is capturing, it is REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_context_reset_persisting_l2(rein_context context);

#endif
