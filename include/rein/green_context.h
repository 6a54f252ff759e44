/** @file
 * Green contexts: shares of a GPU's multiprocessors, so that one stream's kernels cannot crowd out
 * another's.
 *
 * A green context is a part of a primary context, and owns nothing but multiprocessors. Name it in
 * a rein_stream_desc: that stream's kernels run on the share, also when captured into a graph, and
 * use the primary context's buffers, functions and events like any other's.
 */
#ifndef REIN_GREEN_CONTEXT_H
#define REIN_GREEN_CONTEXT_H

#include "handle.h"

/** As the last size given to rein_green_context_create(): whatever the others leave. */
#define REIN_REMAINING_MULTIPROCESSORS (-1)

/** Creates `count` green contexts that share no multiprocessor with each other; `greens[i]` has at
 * least `multiprocessors[i]`. The device hands them out in groups, of 8 on sm_90. Green contexts
 * from separate calls overlap, and other streams still use the whole device. On failure none is
 * made. Needs REIN_FEATURE_GREEN_CONTEXTS.
 *
 * - REIN_ERROR_INVALID_CONTEXT: `context` is not a primary one.
 * - REIN_ERROR_INVALID_VALUE: `count` or a size is below 1, or the device has too few groups.
 * - REIN_ERROR_LIMIT_EXCEEDED: `count` is above 1024. Only then is `greens` left as it was.
 */
REIN_CHECKED rein_status rein_green_context_create(rein_context context,
                                                   const int32_t *multiprocessors, size_t count,
                                                   rein_green_context *greens);

/** How many multiprocessors it was given. */
REIN_CHECKED rein_status rein_green_context_multiprocessors(rein_green_context green,
                                                            int32_t *count);

/** A new handle to its primary context. */
REIN_CHECKED rein_status rein_green_context_context(rein_green_context green,
                                                    rein_context *context);

/** The driver's CUgreenCtx, valid while the green context lives. */
REIN_CHECKED rein_status rein_green_context_raw(rein_green_context green, void **raw);

#endif
