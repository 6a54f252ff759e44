#include "support/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/device/backend.h"

enum { GATE_PATIENCE_MS = 20000, GATE_POLL_MS = 1, MAX_GATES = 4096 };

/* Gates are never reused, because a callback may look at one long after it was opened. */
struct test_gate {
  atomic_bool open;
  unsigned delay_ms;
};
static test_gate gates[MAX_GATES];
static atomic_uint gate_count;
static atomic_bool gate_gave_way;

static bool means_no_gpu(rein_status status) {
  return status == REIN_ERROR_NO_DRIVER || status == REIN_ERROR_STUB_LIBRARY ||
         status == REIN_ERROR_DRIVER_TOO_OLD || status == REIN_ERROR_NO_DEVICE;
}

rein_device test_find_device(void) {
  rein_device device;
  rein_status status = rein_device_find(getenv("REIN_DEVICE") ? NULL : "cpu", &device);
  if (status == REIN_OK) return device;
  const char *required = getenv("REIN_REQUIRE_GPU");
  bool skip = means_no_gpu(status) && !(required && strcmp(required, "1") == 0);
  fprintf(stderr, "%s: %s\n", skip ? "skipped" : "failed", rein_last_error()->message);
  exit(skip ? TEST_SKIPPED : EXIT_FAILURE);
}

const rn_driver *test_driver(rein_device device) {
  rn_device *found;
  assert_ok(rn_device_get(device, &found));
  return found->driver;
}

int test_device_setup(void **state) {
  static test_device on;
  on.device = test_find_device();
  on.driver = test_driver(on.device);
  assert_ok(rein_primary_retain(on.device, &on.context));
  assert_ok(rein_stream_create(on.context, NULL, &on.stream));
  *state = &on;
  return 0;
}

int test_device_teardown(void **state) {
  test_device *on = *state;
  for (unsigned i = 0; i < gate_count; i++)
    gates[i].open = true;
  assert_ok(rein_stream_release(&on->stream));
  assert_ok(rein_context_release(&on->context));
  if (atomic_exchange(&gate_gave_way, false)) fail_msg("a call waited behind a shut gate");
  return 0;
}

int test_run_on_device(const struct CMUnitTest *tests, size_t count) {
  REIN_SCOPED(rein_context, held);
  assert_ok(rein_primary_retain(test_find_device(), &held));
  cmocka_set_test_filter(getenv("TEST_FILTER"));
  return _cmocka_run_group_tests("device", tests, count, NULL, NULL);
}

static void wait_at_gate(void *user) {
  test_gate *gate = user;
  for (unsigned waited = 0; !gate->open; waited += GATE_POLL_MS) {
    if (waited >= GATE_PATIENCE_MS) {
      gate_gave_way = true;
      return;
    }
    usleep(GATE_POLL_MS * 1000);
  }
}

test_gate *test_gate_shut(rein_stream stream) {
  unsigned index = gate_count++;
  assert_true(index < MAX_GATES);
  assert_ok(rein_stream_callback(stream, wait_at_gate, &gates[index]));
  return &gates[index];
}

void test_gate_open(test_gate *gate) {
  gate->open = true;
  if (gate_gave_way) fail_msg("a call waited behind a shut gate");
}

static void *open_after_delay(void *user) {
  test_gate *gate = user;
  usleep(gate->delay_ms * 1000);
  gate->open = true;
  return NULL;
}

void test_gate_open_after(test_gate *gate, unsigned milliseconds) {
  pthread_t thread;
  gate->delay_ms = milliseconds;
  assert_int_equal(pthread_create(&thread, NULL, open_after_delay, gate), 0);
  pthread_detach(thread);
}

unsigned test_gates_shut(void) {
  unsigned shut = 0;
  for (unsigned i = 0; i < gate_count; i++)
    shut += !gates[i].open;
  return shut;
}

bool test_supports(const test_device *on, rein_feature feature) {
  bool supported;
  assert_ok(rein_device_supports(on->device, feature, &supported));
  return supported;
}

size_t test_live_handles(void) {
  size_t count;
  char lines[1024];
  assert_ok(rein_live_handles(&count, lines, sizeof lines, NULL));
  if (count > 0) print_error("%s", lines);
  return count;
}

void test_flush_freed_regions(const rn_driver *driver) {
  for (int i = 0; i < 1100; i++) {
    rn_cu_address address;
    assert_ok(driver->cuMemAlloc(&address, 4));
    assert_ok(driver->cuMemFree(address));
  }
  assert_ok(driver->cuCtxSynchronize());
}

uint64_t address_of(rein_buffer buffer) {
  uint64_t address;
  assert_ok(rein_buffer_raw(buffer, &address));
  return address;
}
