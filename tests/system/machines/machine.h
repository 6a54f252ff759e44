/* A context on the CPU device whose driver a test changes, to answer as another machine's does.
 * That shows what rein makes of an answer, and not that any real driver gives it. */
#ifndef TEST_MACHINE_H
#define TEST_MACHINE_H

#include "runtime/device/device.h"
#include "support/device.h"

typedef struct machine {
  rein_context context;
  rein_stream stream;
  rn_driver driver; /* the context's own copies */
  rn_device *device;
  const rn_driver *real;
} machine;

extern machine here;

#define MACHINE_TEST(test) cmocka_unit_test_setup_teardown(test, machine_setup, machine_teardown)
int machine_setup(void **state);
int machine_teardown(void **state);

/* From now on rein takes it for a GPU with a driver of that version. It still refuses any cubin. */
void pose_as_gpu(rein_target target, int driver_version);

#endif
