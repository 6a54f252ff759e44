#include <mach-o/dyld.h>

#include "base/library.h"

bool rn_library_find_loaded(bool (*visit)(const char *path, void *user), void *user) {
  const char *path;
  for (uint32_t i = 0; (path = _dyld_get_image_name(i)); i++)
    if (visit(path, user)) return true;
  return false;
}
