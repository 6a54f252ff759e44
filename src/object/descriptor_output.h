/* Filling a caller's struct that begins with its own size, whatever version of the header it had.
 */
#ifndef RN_OBJECT_DESCRIPTOR_OUTPUT_H
#define RN_OBJECT_DESCRIPTOR_OUTPUT_H

#include "base/error.h"

/* Copies what fits of `*whole` after `struct_size`, and zeroes the rest; NULL zeroes it all. */
#define RN_DESCRIPTOR_OUTPUT(given, whole)                                                         \
  rn_descriptor_write(given, whole, sizeof *(given), #given)
rein_status rn_descriptor_write(void *given, const void *whole, size_t size, const char *name);

#endif
