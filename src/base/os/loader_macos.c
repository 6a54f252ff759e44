#include <mach-o/dyld.h>
#include <stddef.h>

#include "base/loader.h"

bool rn_library_find_loaded(bool (*visit)(const char *path, void *user), void *user) {
  const char *path;
  for (uint32_t i = 0; (path = _dyld_get_image_name(i)); i++)
    if (visit(path, user)) return true;
  return false;
}

/* The system looks for any bare name in the working folder, and NVIDIA has no library for it. */
const char *rn_library_safe_name(const char *name, char path[PATH_MAX]) {
  (void)name, (void)path;
  return NULL;
}
