#include <time.h>
#include <unistd.h>

#include "base/host.h"
#include "base/macros.h"
#include "base/pages.h"

uint64_t rn_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * RN_NS_PER_S + (uint64_t)now.tv_nsec;
}

uint32_t rn_process_id(void) {
  return (uint32_t)getpid();
}

uint64_t rn_host_memory(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * rn_page_size();
}
