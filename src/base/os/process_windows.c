#include <stdlib.h>
#include <windows.h>

#include "base/os/process.h"

const char *rn_os_getenv(const char *name) {
  return getenv(name);
}

long rn_os_cores(void) {
  DWORD_PTR allowed, present;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != present)
    return __builtin_popcountll(allowed);
  return (long)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void rn_os_attach(void (*in_child)(void)) {
  (void)in_child;
  static const char in_this_module;
  HMODULE module;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     &in_this_module, &module);
}

uint64_t rn_os_memory_limit(uint64_t bytes) {
  return bytes;
}
