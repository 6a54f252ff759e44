/* The system's dynamic loader: what it has loaded, and where it searches. */
#ifndef RN_BASE_LOADER_H
#define RN_BASE_LOADER_H

#include <limits.h>
#include <stdbool.h>

/* Calls `visit` with the path of each library in the process. It stops, and returns true, when
 * `visit` does. */
bool rn_library_find_loaded(bool (*visit)(const char *path, void *user), void *user);

#ifndef _WIN32
/* Keeps dlopen() out of the working folder, where anyone may have put a library. Returns `name`
 * itself if no relative folder of the search path has such a file. Otherwise it looks in the
 * absolute folders alone, and returns `path` filled with what it finds, or NULL. */
const char *rn_library_safe_name(const char *name, char path[PATH_MAX]);
#endif

#endif
