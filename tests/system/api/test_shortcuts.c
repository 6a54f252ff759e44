/* The calls that stand for two others leave nothing behind when the second fails. */
#include "support/device.h"

static void a_buffer_is_not_kept_if_its_upload_fails(void **state) {
  const test_device *on = *state;
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  rein_buffer buffer;
  assert_fails(rein_buffer_create_from(on->stream, NULL, 4, NULL, &buffer),
               REIN_ERROR_INVALID_VALUE, "source");
  assert_ok(rein_pool_get_stats(on->context, REIN_MEMORY_DEVICE, &stats));
  assert_true(buffer.id == 0 && stats.live_buffers == 0);
  assert_ok(rein_buffer_create_from(on->stream, NULL, 0, NULL, &buffer));
  assert_ok(rein_buffer_release(&buffer));
}

static void bad_source_is_reported_with_its_line(void **state) {
  const test_device *on = *state;
  rein_module module;
  rein_status status =
      rein_module_load_source(on->context, "\n__global__ void k() { oops; }", NULL, &module);
  if (status == REIN_ERROR_NO_COMPILER) skip();
  assert_fails(status, REIN_ERROR_INVALID_SOURCE, "oops");
  assert_contains(rein_last_error_log(), "source.cu(2)");
  assert_int_equal(module.id, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(a_buffer_is_not_kept_if_its_upload_fails),
                                     DEVICE_TEST(bad_source_is_reported_with_its_line)};
  return RUN_DEVICE_TESTS(tests);
}
