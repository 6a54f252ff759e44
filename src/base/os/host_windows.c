#include <windows.h>

#include "base/host.h"
#include "base/macros.h"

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
