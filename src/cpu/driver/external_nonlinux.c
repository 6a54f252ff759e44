/* Only Linux passes memory between APIs as file descriptors. */
#include "cpu/driver/entry.h"

static rein_status refuse(void) {
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device imports memory on Linux alone");
}

rein_status rn_sw_cuImportExternalMemory(rn_cu_external_memory *memory,
                                         const rn_cu_external_source *source) {
  (void)memory, (void)source;
  return refuse();
}

rein_status rn_sw_cuExternalMemoryGetMappedBuffer(rn_cu_address *address,
                                                  rn_cu_external_memory memory,
                                                  const rn_cu_external_range *range) {
  (void)address, (void)memory, (void)range;
  return refuse();
}

rein_status rn_sw_cuDestroyExternalMemory(rn_cu_external_memory memory) {
  (void)memory;
  return refuse();
}
