/** @file
 * Hints about where managed memory should be. They change speed and never results.
 *
 * Both functions need REIN_FEATURE_MANAGED_HINTS, and act on whole pages. A buffer that is not
 * managed is REIN_ERROR_INVALID_VALUE, a range that does not fit REIN_ERROR_OUT_OF_BOUNDS, and a
 * location of another kind than the buffer's device REIN_ERROR_INVALID_DEVICE.
 */
#ifndef REIN_MANAGED_H
#define REIN_MANAGED_H

#include "device.h"
#include "handle.h"

/** As a location, the zero device is the host. */
#ifdef __cplusplus
#define REIN_HOST (rein_device{})
#else
#define REIN_HOST ((rein_device){0, 0})
#endif

typedef int32_t rein_advice;
enum {
  REIN_ADVISE_SET_READ_MOSTLY = 1, /**< Each reader keeps a copy. Takes no location. */
  REIN_ADVISE_UNSET_READ_MOSTLY = 2,
  REIN_ADVISE_SET_PREFERRED_LOCATION = 3, /**< The pages resist moving from the location. */
  REIN_ADVISE_UNSET_PREFERRED_LOCATION = 4,
  REIN_ADVISE_SET_ACCESSED_BY = 5, /**< The location keeps them mapped, wherever they are. */
  REIN_ADVISE_UNSET_ACCESSED_BY = 6,
};

/** Says how `size` bytes at `offset` will be used, from now until the advice is unset. */
REIN_CHECKED rein_status rein_buffer_advise(rein_buffer buffer, size_t offset, size_t size,
                                            rein_advice advice, rein_device location);

/** Queues moving `size` bytes at `offset` to a location. On a capturing stream it is
 * REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_prefetch(rein_stream stream, rein_buffer buffer, size_t offset,
                                       size_t size, rein_device location);

#endif
