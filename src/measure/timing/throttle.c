#include "measure/timing/throttle.h"

#include "base/error.h"
#include "base/library.h"
#include "base/log.h"
#include "base/thread.h"

#ifdef _WIN32
#define NVML "nvml.dll"
#else
#define NVML "libnvidia-ml.so.1"
#endif

/* NVML's reasons. The others, such as being idle or clocks that someone has set, are no surprise.
 */
enum { POWER_CAP = 0x4, SLOWDOWN = 0x8, SOFTWARE_HEAT = 0x20, HARDWARE_HEAT = 0x40, BRAKE = 0x80 };

/* Each returns 0 on success. */
static int (*find_by_bus_id)(const char *id, void **gpu);
static int (*read_reasons)(void *gpu, unsigned long long *reasons);

static void open_nvml(void) {
  RN_AT_EXIT(rn_text_free) rn_text problem = {0};
  void *library = rn_library_open(NVML, &problem);
  int (*start)(void) = library ? (int (*)(void))rn_library_symbol(library, "nvmlInit_v2") : NULL;
  if (!start || start() != 0) return;
  find_by_bus_id = (int (*)(const char *, void **))rn_library_symbol(
      library, "nvmlDeviceGetHandleByPciBusId_v2");
  read_reasons = (int (*)(void *, unsigned long long *))rn_library_symbol(
      library, "nvmlDeviceGetCurrentClocksThrottleReasons");
}

void *rn_throttle_find(rein_device device) {
  static rn_once_flag once = RN_ONCE_INIT;
  rn_once(&once, open_nvml);
  RN_DIVERTED(attempt);
  int32_t domain, bus, slot;
  if (!find_by_bus_id || !read_reasons ||
      rein_device_attribute(device, REIN_DEVICE_PCI_DOMAIN_ID, &domain) != REIN_OK ||
      rein_device_attribute(device, REIN_DEVICE_PCI_BUS_ID, &bus) != REIN_OK ||
      rein_device_attribute(device, REIN_DEVICE_PCI_DEVICE_ID, &slot) != REIN_OK)
    return NULL;
  char id[32];
  void *gpu;
  rn_format(id, sizeof id, "%08x:%02x:%02x.0", (unsigned)domain, (unsigned)bus, (unsigned)slot);
  return find_by_bus_id(id, &gpu) == 0 ? gpu : NULL;
}

rein_timing_flags rn_throttle_read(void *gpu) {
  unsigned long long reasons;
  if (!gpu || read_reasons(gpu, &reasons) != 0) return REIN_TIMING_CLOCKS_UNKNOWN;
  return (reasons & (POWER_CAP | BRAKE) ? REIN_TIMING_POWER_THROTTLED : 0U) |
         (reasons & (SOFTWARE_HEAT | HARDWARE_HEAT) ? REIN_TIMING_HEAT_THROTTLED : 0U) |
         (reasons & SLOWDOWN ? REIN_TIMING_HARDWARE_THROTTLED : 0U);
}
