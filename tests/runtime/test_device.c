#include <stdio.h>
#include <stdlib.h>

#include "support/suite.h"

static const char *kind_name(rein_device device) {
  return device.kind == REIN_GPU ? "gpu" : "cpu";
}

static void found_by_kind_and_by_index(void **state) {
  const test_device *on = *state;
  char name[32];
  int32_t count;
  rein_device found;
  assert_ok(rein_device_count(on->device.kind, &count));
  assert_ok(rein_device_find(kind_name(on->device), &found));
  assert_true(found.kind == on->device.kind && found.index == 0);
  snprintf(name, sizeof name, "%s:%d", kind_name(on->device), count - 1);
  assert_ok(rein_device_find(name, &found));
  assert_true(found.kind == on->device.kind && found.index == count - 1);

  snprintf(name, sizeof name, "%s:%d", kind_name(on->device), count);
  assert_int_not_equal(rein_device_find(name, &found), REIN_OK);
  assert_message(name);
  assert_true(found.kind == 0 && found.index == 0);
}

static void auto_prefers_a_gpu(void **state) {
  (void)state;
  rein_device device;
  bool has_gpu = rein_device_find("gpu", &device) == REIN_OK;
  assert_ok(rein_device_find("auto", &device));
  assert_int_equal(device.kind, has_gpu ? REIN_GPU : REIN_CPU);
}

static void malformed_names_are_refused(void **state) {
  (void)state;
  const char *names[] = {"tpu", "cpu:", "cpu:-1", "cpu:0x", "cpu0", "auto:0", "cpu:0:0", "cpu: 0"};
  rein_device device;
  for (size_t i = 0; i < RN_COUNT(names); i++)
    assert_fails(rein_device_find(names[i], &device), REIN_ERROR_INVALID_VALUE, names[i]);
  assert_int_not_equal(rein_device_find("cpu:4294967296", &device), REIN_OK);
}

static void made_up_devices_are_refused(void **state) {
  const test_device *on = *state;
  const rein_device devices[] = {{0, 0}, {77, 0}, {on->device.kind, -1}, {on->device.kind, 4096}};
  for (size_t i = 0; i < RN_COUNT(devices); i++) {
    rein_context context = {1};
    assert_int_not_equal(rein_primary_retain(devices[i], &context), REIN_OK);
    assert_int_equal(context.id, 0);
  }
  int32_t count = 1;
  assert_fails(rein_device_count(77, &count), REIN_ERROR_INVALID_DEVICE, "77");
  assert_int_equal(count, 0);
}

static void description_starts_with_the_name_to_find(void **state) {
  const test_device *on = *state;
  const char *model;
  char text[256];
  rein_device found;
  assert_ok(rein_device_name(on->device, &model));
  assert_true(strlen(model) > 0);
  assert_ok(rein_device_describe(on->device, text, sizeof text, NULL));
  assert_contains(text, model);
  text[4 + strspn(text + 4, "0123456789")] = '\0';
  assert_ok(rein_device_find(text, &found));
  assert_memory_equal(&found, &on->device, sizeof found);
}

static void every_listed_attribute_answers(void **state) {
  const test_device *on = *state;
#define ID(name, number) REIN_DEVICE_##name,
  const rein_device_attribute_id ids[] = {REIN_DEVICE_ATTRIBUTES(ID)};
  for (size_t i = 0; i < RN_COUNT(ids); i++)
    assert_true(device_attribute(on->device, ids[i]) >= 0);
  assert_int_equal(device_attribute(on->device, REIN_DEVICE_WARP_SIZE), 32);
  assert_int_equal(device_attribute(on->device, REIN_DEVICE_MAX_THREADS_PER_BLOCK), 1024);
  assert_true(device_attribute(on->device, REIN_DEVICE_MULTIPROCESSOR_COUNT) > 0);
  int32_t value = 1;
  assert_fails(rein_device_attribute(on->device, 99999, &value), REIN_ERROR_INVALID_VALUE, "99999");
  assert_int_equal(value, 0);
}

static void memory_and_version_are_the_drivers(void **state) {
  const test_device *on = *state;
  size_t free_bytes, total, driver_total;
  int32_t raw, version;
  int driver_version;
  assert_ok(rein_device_raw(on->device, &raw));
  assert_ok(rein_device_memory(on->device, &free_bytes, &total));
  assert_int_equal(on->driver->cuDeviceTotalMem(&driver_total, raw), REIN_OK);
  assert_int_equal(total, driver_total);
  assert_in_range(free_bytes, 1, total);
  assert_ok(rein_device_memory(on->device, NULL, NULL));
  assert_ok(rein_device_driver_version(on->device, &version));
  assert_int_equal(on->driver->cuDriverGetVersion(&driver_version), REIN_OK);
  assert_int_equal(version, driver_version);
  assert_true(version >= 12000);
}

static void works_side_by_side_with_the_cpu_device(void **state) {
  const test_device *on = *state;
  HOLD(rein_context, cpu, new_private_context((rein_device){REIN_CPU, 0}));
  HOLD(rein_stream, cpu_stream, new_stream(cpu));
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 4));
  assert_ok(rein_context_push(on->context));
  assert_context_works(cpu);
  assert_ptr_equal(current_context(on->driver), raw_context(on->context));
  assert_ok(rein_context_pop());
  assert_context_works(on->context);
  assert_fails(rein_upload(cpu_stream, buffer, 0, "abc", 4), REIN_ERROR_INVALID_CONTEXT, "context");

  HOLD(rein_event, event, new_event(cpu, 0));
  assert_int_equal(rein_stream_wait(on->stream, event),
                   on->device.kind == REIN_CPU ? REIN_OK : REIN_ERROR_INVALID_HANDLE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(found_by_kind_and_by_index),
      DEVICE_TEST(auto_prefers_a_gpu),
      DEVICE_TEST(malformed_names_are_refused),
      DEVICE_TEST(made_up_devices_are_refused),
      DEVICE_TEST(description_starts_with_the_name_to_find),
      DEVICE_TEST(every_listed_attribute_answers),
      DEVICE_TEST(memory_and_version_are_the_drivers),
      DEVICE_TEST(works_side_by_side_with_the_cpu_device),
  };
  return RUN_DEVICE_TESTS(tests);
}
