/* Advice and prefetches. Managed memory never moves here, so they are only checked. */
#include "cpu/driver/stream.h"
#include "cpu/memory/address_space.h"

static rein_status check_hint(uint64_t address, uint64_t size, rn_cu_device location) {
  rn_cpu_region region;
  RN_SW_CHECK(size && rn_cpu_memory_find(address, &region) &&
                  region.kind == RN_CPU_MEMORY_MANAGED &&
                  size <= region.size - (address - region.base),
              "the range is not part of a managed allocation");
  return location == RN_CU_HOST_LOCATION ? REIN_OK : rn_sw_check_device(location);
}

static bool takes_location(int advice) {
  return advice == RN_CU_MEM_ADVISE_SET_PREFERRED_LOCATION ||
         advice >= RN_CU_MEM_ADVISE_SET_ACCESSED_BY;
}

rein_status rn_sw_cuMemAdvise(rn_cu_address address, size_t size, int advice,
                              rn_cu_device location) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_CHECK(advice >= RN_CU_MEM_ADVISE_SET_READ_MOSTLY &&
                  advice <= RN_CU_MEM_ADVISE_UNSET_ACCESSED_BY,
              "there is no advice %d", advice);
  return check_hint(address, size, takes_location(advice) ? location : RN_CU_HOST_LOCATION);
}

rein_status rn_sw_cuMemPrefetchAsync(rn_cu_address address, size_t size, rn_cu_device location,
                                     rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  return check_hint(address, size, location);
}

/* Gives a location as the older calls name it. Every NUMA node counts as the host. */
static rein_status device_at(rn_cu_location location, rn_cu_device *device) {
  RN_SW_CHECK(location.type >= RN_CU_MEM_LOCATION_TYPE_DEVICE &&
                  location.type <= RN_CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT,
              "there is no location type %d", location.type);
  bool on_host = location.type != RN_CU_MEM_LOCATION_TYPE_DEVICE;
  *device = on_host ? RN_CU_HOST_LOCATION : location.id;
  return on_host ? REIN_OK : rn_sw_check_device(location.id);
}

rein_status rn_sw_cuMemAdvise_v2(rn_cu_address address, size_t size, int advice,
                                 rn_cu_location location) {
  rn_cu_device device = RN_CU_HOST_LOCATION;
  if (takes_location(advice)) REIN_TRY(device_at(location, &device));
  return rn_sw_cuMemAdvise(address, size, advice, device);
}

rein_status rn_sw_cuMemPrefetchAsync_v2(rn_cu_address address, size_t size, rn_cu_location location,
                                        unsigned flags, rn_cu_stream stream) {
  rn_cu_device device;
  REIN_TRY(rn_sw_check_flags(flags, 0));
  REIN_TRY(device_at(location, &device));
  return rn_sw_cuMemPrefetchAsync(address, size, device, stream);
}
