/* Paths as each system spells them. A forward slash works on all of them. */
#ifndef RN_BASE_PATH_H
#define RN_BASE_PATH_H

#include <limits.h>

#include "base/text.h"

/* Between the names of a path, and between the paths of a list such as $PATH. */
#ifdef _WIN32
#define RN_PATH_SEPARATORS "/\\"
#define RN_PATH_LIST_SEPARATOR ";"
#else
#define RN_PATH_SEPARATORS "/"
#define RN_PATH_LIST_SEPARATOR ":"
#endif

static inline bool rn_path_is_separator(char c) {
  return c == RN_PATH_SEPARATORS[0] || c == RN_PATH_SEPARATORS[sizeof RN_PATH_SEPARATORS - 2];
}

/* What follows the last separator. */
static inline const char *rn_path_name(const char *path) {
  const char *name = path;
  for (; *path; path++)
    if (rn_path_is_separator(*path)) name = path + 1;
  return name;
}

/* How much of `path` is its folder, with the last separator; 0 for a bare name. */
static inline int rn_path_folder_size(const char *path) {
  return (int)(rn_path_name(path) - path);
}

bool rn_path_is_absolute(const char *path);

/* The absolute path, without links, of something that exists. On failure errno has the cause. */
bool rn_path_resolve(const char *path, char resolved[PATH_MAX]);

/* Adds to `found` each path, with its NUL, that is `root` and then a match of `pattern`. That
 * starts with a slash and may hold stars; `root` is taken literally. */
void rn_path_expand(const char *root, const char *pattern, rn_text *found);

#endif
