#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"

bool rn_path_is_absolute(const char *path) {
  return *path == '/';
}

bool rn_path_resolve(const char *path, char resolved[PATH_MAX]) {
  return realpath(path, resolved) != NULL;
}

void rn_path_expand(const char *root, const char *pattern, rn_text *found) {
  RN_AT_EXIT(rn_text_free) rn_text whole = {0};
  RN_AT_EXIT(globfree) glob_t matches = {0};
  for (; *root; root++)
    rn_text_printf(&whole, "%s%c", strchr("*?[\\", *root) ? "\\" : "", *root);
  rn_text_printf(&whole, "%s", pattern);
  if (whole.failed || glob(whole.data, 0, NULL, &matches) == GLOB_NOSPACE) found->failed = true;
  for (size_t i = 0; i < matches.gl_pathc; i++)
    rn_text_append(found, matches.gl_pathv[i], strlen(matches.gl_pathv[i]) + 1);
}
