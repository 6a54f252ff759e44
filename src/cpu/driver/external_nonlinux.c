/* Only Linux passes memory between APIs as file descriptors. */
#include "cpu/driver/entry.h"

static rein_status refuse(void) {
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED,
                    "the CPU device imports memory and semaphores on Linux alone");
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

rein_status rn_sw_cuExternalMemoryGetMappedMipmappedArray(rn_cu_mipmap *mipmap,
                                                          rn_cu_external_memory memory,
                                                          const rn_cu_external_image *image) {
  (void)mipmap, (void)memory, (void)image;
  return refuse();
}

rein_status rn_sw_cuImportExternalSemaphore(rn_cu_semaphore *semaphore,
                                            const rn_cu_semaphore_source *source) {
  (void)semaphore, (void)source;
  return refuse();
}

rein_status rn_sw_cuSignalExternalSemaphoresAsync(const rn_cu_semaphore *semaphores,
                                                  const rn_cu_semaphore_value *values,
                                                  unsigned count, rn_cu_stream stream) {
  (void)semaphores, (void)values, (void)count, (void)stream;
  return refuse();
}

rein_status rn_sw_cuWaitExternalSemaphoresAsync(const rn_cu_semaphore *semaphores,
                                                const rn_cu_semaphore_value *values, unsigned count,
                                                rn_cu_stream stream) {
  (void)semaphores, (void)values, (void)count, (void)stream;
  return refuse();
}

rein_status rn_sw_cuDestroyExternalSemaphore(rn_cu_semaphore semaphore) {
  (void)semaphore;
  return refuse();
}
