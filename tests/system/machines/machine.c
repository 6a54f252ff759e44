#include "system/machines/machine.h"

#include "runtime/context/context.h"

machine here;
static rn_device original;

static rein_status take_over_driver(void) {
  RN_PIN(context, context, here.context);
  here.driver = *(here.real = context->driver);
  original = *(here.device = context->device);
  context->driver = &here.driver;
  return REIN_OK;
}

int machine_setup(void **state) {
  (void)state;
  assert_ok(rein_context_create((rein_device){REIN_CPU, 0}, 0, &here.context));
  assert_ok(take_over_driver());
  assert_ok(rein_stream_create(here.context, NULL, &here.stream));
  return 0;
}

int machine_teardown(void **state) {
  (void)state;
  here.device->target = original.target;
  here.device->has_rdma = original.has_rdma;
  here.device->features = original.features;
  here.driver = *here.real;
  rein_scope_exit(&here.stream);
  rein_scope_exit(&here.context);
  return 0;
}

void pose_as_gpu(rein_target target, int driver_version) {
  here.device->target = target;
  here.driver.capabilities.runs_machine_code = true;
  here.driver.capabilities.driver_version = driver_version;
  here.driver.capabilities.ptx_version = rn_highest_ptx(driver_version);
}
