/* Managed memory never moves on this device, so hints about it are checked and have no effect. */
#include "cpu/driver/memory.h"
#include "cpu/driver/queue.h"

static rein_status check_hint(uint64_t address, uint64_t size, rn_cu_device location) {
  rn_cpu_region region;
  RN_SW_CHECK(size && rn_cpu_memory_find(address, &region) &&
                  region.kind == RN_CPU_MEMORY_MANAGED &&
                  size <= region.size - (address - region.base),
              "the range is not part of a managed allocation");
  return location == RN_CU_HOST_LOCATION ? REIN_OK : rn_sw_check_device(location);
}

rein_status rn_sw_cuMemAdvise(rn_cu_address address, size_t size, int advice,
                              rn_cu_device location) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_CHECK(advice >= RN_CU_MEM_ADVISE_SET_READ_MOSTLY &&
                  advice <= RN_CU_MEM_ADVISE_UNSET_ACCESSED_BY,
              "there is no advice %d", advice);
  bool has_location = advice == RN_CU_MEM_ADVISE_SET_PREFERRED_LOCATION ||
                      advice >= RN_CU_MEM_ADVISE_SET_ACCESSED_BY;
  return check_hint(address, size, has_location ? location : RN_CU_HOST_LOCATION);
}

rein_status rn_sw_cuMemPrefetchAsync(rn_cu_address address, size_t size, rn_cu_device location,
                                     rn_cu_stream stream) {
  RN_SW_ENTER();
  RN_SW_STREAM(queue, stream);
  return check_hint(address, size, location);
}
