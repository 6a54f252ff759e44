#include <windows.h>

#include "base/library.h"
#include "base/path.h"

/* A bare name is sought in the system's folder alone, never in the working directory. */
static HMODULE load(const char *name) {
  char path[MAX_PATH];
  if (!name[strcspn(name, RN_PATH_SEPARATORS)])
    return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
  DWORD length = GetFullPathNameA(name, sizeof path, path, NULL);
  return LoadLibraryExA(length && length < sizeof path ? path : name, NULL,
                        LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

void *rn_library_open(const char *name, rn_text *tried) {
  DWORD mode;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode); /* a bad file would bring up a dialog */
  HMODULE library = load(name);
  DWORD cause = GetLastError();
  SetThreadErrorMode(mode, NULL);
  if (library) return library;

  char reason[256] = "";
  DWORD length = FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                cause, 0, reason, sizeof reason, NULL);
  while (length && strchr(" .\r\n", reason[length - 1]))
    reason[--length] = '\0';
  rn_text_printf(tried, "%s%s: %s (error %lu)", tried->size ? "; " : "", name, reason, cause);
  return NULL;
}

rn_symbol_address rn_library_symbol(void *library, const char *name) {
  return (rn_symbol_address)GetProcAddress(library, name);
}

const char *rn_library_path(rn_symbol_address symbol) {
  static _Thread_local char path[MAX_PATH];
  DWORD flags =
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  HMODULE module;
  bool known = GetModuleHandleExA(flags, (const char *)(uintptr_t)symbol, &module) &&
               GetModuleFileNameA(module, path, sizeof path);
  return known ? path : "an unknown file";
}
