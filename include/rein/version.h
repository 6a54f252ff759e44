/** @file
 * Which rein this is. Within one major version the API and the ABI only grow, so a program works
 * with the library that it was built against and with any later one.
 */
#ifndef REIN_VERSION_H
#define REIN_VERSION_H

#include "api.h"

/** The version of these headers. */
#define REIN_VERSION_MAJOR 0
#define REIN_VERSION_MINOR 2
#define REIN_VERSION_PATCH 0

/** A version as one number that can be compared, in `#if` too. */
#define REIN_MAKE_VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))
#define REIN_VERSION_NUMBER                                                                        \
  REIN_MAKE_VERSION(REIN_VERSION_MAJOR, REIN_VERSION_MINOR, REIN_VERSION_PATCH)

/** The version of the library in use, such as "1.2.3". The text is static; this cannot fail. */
REIN_API const char *rein_version(void);

/** The same, as REIN_MAKE_VERSION() gives it. */
REIN_API int32_t rein_version_number(void);

#endif
