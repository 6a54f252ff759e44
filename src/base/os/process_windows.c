#include <stdlib.h>
#include <windows.h>

#include "base/macros.h"
#include "base/os/process.h"
#include "base/process.h"

const char *rn_os_getenv(const char *name) {
  return getenv(name);
}

long rn_os_cores(void) {
  DWORD_PTR allowed, present;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != present)
    return __builtin_popcountll(allowed);
  return (long)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

uint64_t rn_now_ns(void) {
  LARGE_INTEGER now, frequency;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&frequency);
  uint64_t ticks = (uint64_t)now.QuadPart, per_second = (uint64_t)frequency.QuadPart;
  return ticks / per_second * RN_NS_PER_S + ticks % per_second * RN_NS_PER_S / per_second;
}

uint32_t rn_process_id(void) {
  return GetCurrentProcessId();
}

uint64_t rn_host_memory(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}

void rn_os_attach(void (*in_child)(void)) {
  (void)in_child;
  static const char in_this_module;
  HMODULE module;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     &in_this_module, &module);
}

uint64_t rn_memory_allowance(void) {
  return rn_host_memory();
}
