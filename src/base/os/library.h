/* Keeping the system's search for a library out of the working folder. */
#ifndef RN_BASE_OS_LIBRARY_H
#define RN_BASE_OS_LIBRARY_H

#include <limits.h>

/* What to open for the bare `name`: itself if the search cannot reach a file through a relative
 * folder, or else `path`, filled from the search's absolute folders. NULL if none of those has it.
 */
const char *rn_os_library_avoiding_here(const char *name, char path[PATH_MAX]);

#endif
