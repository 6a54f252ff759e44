#include "memory/rows.h"

/* Another library's pool, made through the whole of the driver's table. */
static rn_driver other;

static rn_cu_pool new_raw_pool(const test_device *on, size_t most_bytes) {
  if (!test_supports(on, REIN_FEATURE_DRIVER_POOLS)) skip();
  other = *on->driver;
  if (!other.cuMemPoolCreate) assert_ok(rn_driver_load_whole(&other));
  rn_cu_pool pool;
  assert_ok(other.cuMemPoolCreate(
      &pool,
      &(rn_cu_pool_properties){.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, on->device.index},
                               .most_bytes = most_bytes}));
  return pool;
}

static uint64_t bytes_in_use(rn_cu_pool pool) {
  uint64_t bytes;
  assert_ok(other.cuMemPoolGetAttribute(pool, RN_CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &bytes));
  return bytes;
}

static void a_buffer_comes_from_the_pool_and_goes_back_after_its_work(void **state) {
  const test_device *on = *state;
  rn_cu_pool raw = new_raw_pool(on, 0);
  HOLD(rein_function, marker, new_marker(on->context));
  HOLD(rein_buffer, result, new_cleared(on->stream, 4, NULL));
  REIN_SCOPED(rein_driver_pool, pool);
  void *seen;
  assert_ok(rein_driver_pool_wrap(on->context, raw, &pool));
  assert_ok(rein_driver_pool_raw(pool, &seen));
  assert_ptr_equal(seen, raw);
  HOLD(rein_buffer, buffer, new_cleared(on->stream, RN_MIB, REIN_BUFFER(.driver_pool = pool)));
  assert_ok(rein_driver_pool_release(&pool));
  assert_int_equal(bytes_in_use(raw), RN_MIB);
  test_gate *gate = test_gate_shut(on->stream);
  mark_rows(on->stream, marker, buffer, 0, 2, 1);
  assert_ok(rein_copy(on->stream, result, 0, buffer, 4, 4));
  assert_ok(rein_buffer_release(&buffer));
  assert_int_equal(bytes_in_use(raw), RN_MIB);
  test_gate_open(gate);
  assert_int_equal(word_at(on->stream, result, 0), MARK(1, 0));
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(bytes_in_use(raw), 0);
  assert_ok(other.cuMemPoolDestroy(raw));
}

static void assert_another_stream_waits(const test_device *on) {
  REIN_SCOPED(rein_driver_pool, pool);
  REIN_SCOPED(rein_stream, first);
  REIN_SCOPED(rein_stream, second);
  REIN_SCOPED(rein_buffer, buffer);
  assert_ok(rein_driver_pool_wrap(on->context, NULL, &pool));
  assert_ok(rein_stream_create(on->context, NULL, &first));
  assert_ok(rein_stream_create(on->context, NULL, &second));
  test_gate_open_after(test_gate_shut(first), 30);
  assert_ok(rein_buffer_create(first, 4, REIN_BUFFER(.driver_pool = pool), &buffer));
  assert_ok(rein_fill(second, buffer, 0, &(uint32_t){5}, 4, 4));
  assert_int_equal(word_at(second, buffer, 0), 5);
  assert_int_equal(test_gates_shut(), 0);
}

static void another_stream_waits_for_the_allocation(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_DRIVER_POOLS)) skip();
  assert_another_stream_waits(on);
  rein_stream crowd[64]; /* so that the next two are not tracked one by one */
  for (size_t i = 0; i < RN_COUNT(crowd); i++)
    assert_ok(rein_stream_create(on->context, NULL, &crowd[i]));
  assert_another_stream_waits(on);
  for (size_t i = 0; i < RN_COUNT(crowd); i++)
    assert_ok(rein_stream_release(&crowd[i]));
}

static void each_refusal_names_its_cause(void **state) {
  const test_device *on = *state;
  rn_cu_pool raw = new_raw_pool(on, 32 * RN_MIB);
  REIN_SCOPED(rein_driver_pool, pool);
  REIN_SCOPED(rein_capture, capture);
  rein_buffer none;
  assert_ok(rein_driver_pool_wrap(on->context, raw, &pool));
  assert_ok(rein_driver_pool_set_label(pool, "theirs"));
  assert_fails(
      rein_buffer_create(on->stream, 256 * RN_MIB, REIN_BUFFER(.driver_pool = pool), &none),
      REIN_ERROR_OUT_OF_MEMORY, "\"theirs\"");
  assert_fails(
      rein_buffer_create(on->stream, 4, REIN_BUFFER(.driver_pool = pool, .max_size = 8), &none),
      REIN_ERROR_INVALID_VALUE, "only one");
  assert_fails(rein_driver_pool_import_buffer(pool, &(rein_driver_pool_pointer){{0}}, 4, &none),
               REIN_ERROR_INVALID_VALUE, "rein_buffer_wrap");
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_buffer_create(on->stream, 4, REIN_BUFFER(.driver_pool = pool), &none),
               REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "before the capture");
  assert_ok(rein_capture_release(&capture));
  assert_ok(rein_driver_pool_release(&pool));
  assert_ok(other.cuMemPoolDestroy(raw));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_buffer_comes_from_the_pool_and_goes_back_after_its_work),
      DEVICE_TEST(another_stream_waits_for_the_allocation),
      DEVICE_TEST(each_refusal_names_its_cause),
  };
  return RUN_DEVICE_TESTS(tests);
}
