/** @file
 * Counting in elements instead of bytes, for any call that takes a size or an offset:
 *
 * ```c
 * REIN_TRY(rein_buffer_create_zeroed(stream, REIN_BYTES(float, n), NULL, &y));
 * REIN_TRY(rein_download(stream, host, y, REIN_BYTES(float, first), REIN_BYTES(*host, count)));
 * ```
 */
#ifndef REIN_ELEMENTS_H
#define REIN_ELEMENTS_H

#include "error.h"

/** `count * element_size`, or SIZE_MAX if that is above PTRDIFF_MAX, as it is for a negative count.
 * No allocation, copy, fill or view accepts SIZE_MAX, so an overflow fails the call that it is
 * passed to. Do no arithmetic on the result.
 */
REIN_API size_t rein_bytes(size_t count, size_t element_size);

/** The same for `count` of a type, or of an expression's type. */
#define REIN_BYTES(type, count) rein_bytes((size_t)(count), sizeof(type))

#endif
