#include <windows.h>

#include <psapi.h>

#include "base/loader.h"
#include "base/macros.h"

enum { MAX_MODULES = 1024 };

bool rn_library_find_loaded(bool (*visit)(const char *path, void *user), void *user) {
  HMODULE modules[MAX_MODULES];
  char path[MAX_PATH];
  DWORD bytes;
  if (!K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &bytes)) return false;
  for (size_t i = 0; i < RN_MIN(bytes, sizeof modules) / sizeof *modules; i++)
    if (GetModuleFileNameA(modules[i], path, sizeof path) && visit(path, user)) return true;
  return false;
}
