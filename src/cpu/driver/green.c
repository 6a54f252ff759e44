/* Green contexts, which the device lacks: every kernel shares one pool of host threads. */
#include "cpu/driver/entry.h"

static rein_status refuse(void) {
  return RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device has no green contexts");
}

rein_status rn_sw_cuDeviceGetDevResource(rn_cu_device device, rn_cu_resource *resource, int type) {
  (void)device, (void)resource, (void)type;
  return refuse();
}

rein_status rn_sw_cuDevSmResourceSplitByCount(rn_cu_resource *groups, unsigned *count,
                                              const rn_cu_resource *whole, rn_cu_resource *rest,
                                              unsigned flags, unsigned least) {
  (void)groups, (void)count, (void)whole, (void)rest, (void)flags, (void)least;
  return refuse();
}

rein_status rn_sw_cuDevResourceGenerateDesc(rn_cu_resource_set *set, rn_cu_resource *resources,
                                            unsigned count) {
  (void)set, (void)resources, (void)count;
  return refuse();
}

rein_status rn_sw_cuGreenCtxCreate(rn_cu_green *green, rn_cu_resource_set set, rn_cu_device device,
                                   unsigned flags) {
  (void)green, (void)set, (void)device, (void)flags;
  return refuse();
}

rein_status rn_sw_cuGreenCtxDestroy(rn_cu_green green) {
  (void)green;
  return refuse();
}

rein_status rn_sw_cuGreenCtxStreamCreate(rn_cu_stream *stream, rn_cu_green green, unsigned flags,
                                         int priority) {
  (void)stream, (void)green, (void)flags, (void)priority;
  return refuse();
}
