/* Fixtures for tests that run on the device that $REIN_DEVICE names.
 *
 *   static void a_test(void **state) {
 *     const test_device *on = *state;
 *     assert_ok(rein_stream_synchronize(on->stream));
 *   }
 *   int main(void) {
 *     const struct CMUnitTest tests[] = {DEVICE_TEST(a_test)};
 *     return RUN_DEVICE_TESTS(tests);
 *   }
 */
#ifndef TEST_DEVICE_H
#define TEST_DEVICE_H

#include <rein/rein.h>

#include "driver/driver.h"
#include "support/check.h"

typedef struct test_device {
  rein_device device;
  rein_context context;    /* the primary one */
  rein_stream stream;      /* new for each test */
  const rn_driver *driver; /* for acting as another library would */
} test_device;

/* The device that $REIN_DEVICE names, or the CPU. Without a GPU to match, the program exits as
 * skipped, or as failed if REIN_REQUIRE_GPU=1. */
rein_device test_find_device(void);

const rn_driver *test_driver(rein_device device);

/* A test whose `*state` is a test_device. */
#define DEVICE_TEST(test)                                                                          \
  cmocka_unit_test_setup_teardown(test, test_device_setup, test_device_teardown)
int test_device_setup(void **state);
int test_device_teardown(void **state);

/* Holds the primary context throughout, as a GPU is slow to make one. Tests that need it inactive
 * call test_find_device() and then cmocka_run_group_tests(). $TEST_FILTER picks tests by name. */
#define RUN_DEVICE_TESTS(tests) test_run_on_device(tests, sizeof(tests) / sizeof *(tests))
int test_run_on_device(const struct CMUnitTest *tests, size_t count);

/* Holds up a stream, with a host callback, until it is opened. A gate that stays shut for 20
 * seconds gives way and fails the test, so a call that wrongly waits cannot hang. A GPU may run all
 * of a context's callbacks on one thread, and loads kernels only when idle: shut one gate at a
 * time, and get functions first. */
typedef struct test_gate test_gate;
test_gate *test_gate_shut(rein_stream stream);

/* Ends the gate, from any thread. DEVICE_TEST opens those that a failed test left shut. */
void test_gate_open(test_gate *gate);

/* Ends the gate from another thread, so that the caller can block behind it meanwhile. */
void test_gate_open_after(test_gate *gate, unsigned milliseconds);

/* How many gates are shut: 0 after a call that must have waited for one. */
unsigned test_gates_shut(void);

bool test_supports(const test_device *on, rein_feature feature);

/* How many handles the process holds. Any that there are, it prints. */
size_t test_live_handles(void);

/* The CPU device remembers its last 1,024 freed regions, to recognise a use of them. This fills
 * that memory with small ones, so that it neither grows nor holds much. A context is current. */
void test_flush_freed_regions(const rn_driver *driver);

uint64_t address_of(rein_buffer buffer);

/* Declares a scoped handle with a value. */
#define HOLD(type, name, value)                                                                    \
  REIN_SCOPED(type, name);                                                                         \
  name = value

#define ONE_THREAD REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1))

/* The first lines of a module that every supported device loads. */
#define TEST_PTX_HEADER ".version 7.0\n.target sm_52\n.address_size 64\n"

/* Each gives a new handle, or fails the test. */
rein_module test_load_ptx(rein_context context, const char *ptx);
rein_function test_load_kernel(rein_context context, const char *ptx, const char *name);

#endif
