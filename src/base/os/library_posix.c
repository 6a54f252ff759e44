#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/loader.h"

void *rn_library_open(const char *name, rn_text *tried) {
  char path[PATH_MAX];
  const char *separator = tried->size ? "; " : "";
  const char *safe = strchr(name, '/') ? name : rn_library_safe_name(name, path);
  if (!safe) {
    rn_text_printf(tried, "%s%s: ignored, as the search path finds it only in the working folder",
                   separator, name);
    return NULL;
  }
  void *library = dlopen(safe, RTLD_NOW | RTLD_LOCAL);
  if (!library) rn_text_printf(tried, "%s%s", separator, dlerror());
  return library;
}

/* ISO C has no cast between data and function pointers, hence the copies. */
rn_symbol_address rn_library_symbol(void *library, const char *name) {
  void *found = dlsym(library, name);
  rn_symbol_address symbol;
  memcpy(&symbol, &found, sizeof symbol);
  return symbol;
}

const char *rn_library_path(rn_symbol_address symbol) {
  void *address;
  memcpy(&address, &symbol, sizeof address);
  Dl_info about;
  return dladdr(address, &about) && about.dli_fname ? about.dli_fname : "an unknown file";
}
