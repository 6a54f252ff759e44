/* Work across contexts. The other end is a second device of the same kind where there is one, or
 * else a second context; and a device of the other back end. */
#include <stdlib.h>
#include <string.h>

#include "memory/buffer.h"
#include "support/device.h"

#define SMALL 4096
#define LARGE (33 * RN_MIB + 3) /* more than one staged piece, and than one of a pool's chunks */

static test_device second, stranger;

static const char add_ptx[] =
    TEST_PTX_HEADER ".visible .entry add(.param .u64 word, .param .u32 amount) {\n"
                    "  .reg .b64 a; .reg .b32 r<2>;\n"
                    "  ld.param.u64 a, [word]; ld.param.u32 r0, [amount];\n"
                    "  ld.u32 r1, [a]; add.u32 r1, r1, r0; st.u32 [a], r1;\n"
                    "  ret;\n}\n";

static rein_buffer filled(const test_device *on, rein_memory_kind kind, size_t size, uint8_t byte) {
  rein_buffer buffer;
  assert_ok(rein_buffer_create(on->stream, size, REIN_BUFFER(.kind = kind), &buffer));
  assert_ok(rein_fill(on->stream, buffer, 0, &byte, 1, size));
  return buffer;
}

static uint32_t word_at(const test_device *on, rein_buffer buffer, size_t offset) {
  uint32_t word;
  assert_ok(rein_download(on->stream, &word, buffer, offset, sizeof word));
  return word;
}

static void round_trip(const test_device *home, const test_device *away, rein_memory_kind kind,
                       size_t size) {
  uint64_t seed = size, *sent = malloc(size + 8), *received = malloc(size + 8);
  for (size_t i = 0; i <= size / 8; i++)
    sent[i] = test_random(&seed);
  rein_buffer start = filled(home, kind, size + 1, 0), end = filled(home, kind, size + 3, 0);
  rein_buffer middle = filled(away, REIN_MEMORY_DEVICE, size + 8, 0xEE);
  assert_ok(rein_upload(home->stream, start, 1, sent, size));
  assert_ok(rein_copy_peer(away->stream, middle, 4, home->stream, start, 1, size));
  assert_ok(rein_buffer_release(&start));
  assert_ok(rein_copy_peer(home->stream, end, 3, away->stream, middle, 4, size));
  assert_ok(rein_download(home->stream, received, end, 3, size));
  assert_true(memcmp(sent, received, size) == 0);
  assert_int_equal(word_at(away, middle, 0), 0xEEEEEEEE);
  assert_int_equal(word_at(away, middle, size + 4), 0xEEEEEEEE);
  assert_ok(rein_buffer_release(&middle));
  assert_ok(rein_buffer_release(&end));
  free(sent);
  free(received);
}

static void round_trips(const test_device *home, const test_device *away) {
  round_trip(home, away, REIN_MEMORY_DEVICE, 0);
  round_trip(home, away, REIN_MEMORY_DEVICE, LARGE);
  for (rein_memory_kind kind = REIN_MEMORY_DEVICE; kind <= REIN_MEMORY_MANAGED; kind++)
    round_trip(home, away, kind, SMALL);
}

static void data_goes_to_a_peer_and_back(void **state) {
  round_trips(*state, &second);
}

static void data_goes_to_the_other_back_end_and_back(void **state) {
  round_trips(*state, &stranger);
}

static void a_copy_takes_its_turn_on_both_streams(void **state) {
  const test_device *on = *state;
  for (int held = 0; held < 2; held++) {
    rein_buffer from = filled(on, REIN_MEMORY_DEVICE, SMALL, 1);
    rein_buffer to = filled(&second, REIN_MEMORY_DEVICE, SMALL, 2);
    test_gate_open_after(test_gate_shut(held ? on->stream : second.stream), 50);
    assert_ok(rein_fill(on->stream, from, 0, "\3", 1, SMALL));
    assert_ok(rein_fill(second.stream, to, 0, "\4", 1, SMALL));
    assert_ok(rein_copy_peer(second.stream, to, 0, on->stream, from, 0, SMALL));
    assert_ok(rein_fill(on->stream, from, 0, "\5", 1, SMALL));
    assert_ok(rein_buffer_release(&from));
    assert_int_equal(word_at(&second, to, SMALL - 4), 0x03030303);
    assert_ok(rein_buffer_release(&to));
  }
}

static void bad_copies_are_refused(void **state) {
  const test_device *on = *state;
  rein_buffer here = filled(on, REIN_MEMORY_DEVICE, SMALL, 1);
  rein_buffer there = filled(&second, REIN_MEMORY_DEVICE, SMALL, 2);
  assert_fails(rein_copy_peer(second.stream, there, 1, on->stream, here, 0, SMALL),
               REIN_ERROR_OUT_OF_BOUNDS, "4096 bytes");
  assert_fails(rein_copy_peer(on->stream, there, 0, second.stream, here, 0, SMALL),
               REIN_ERROR_INVALID_CONTEXT, "context");
  assert_fails(rein_copy_peer(on->stream, here, 1, on->stream, here, 0, 2),
               REIN_ERROR_INVALID_VALUE, "overlap");
  rein_capture capture;
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_fails(rein_copy_peer(second.stream, there, 0, on->stream, here, 0, SMALL),
               REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "rein_buffer_peer_view");
  assert_ok(rein_capture_release(&capture));
  assert_int_equal(word_at(&second, there, 0), 0x02020202);
  assert_ok(rein_buffer_release(&here));
  assert_ok(rein_buffer_release(&there));
}

static void two_back_ends_are_no_peers(void **state) {
  const test_device *on = *state;
  bool can;
  assert_ok(rein_device_can_access_peer(on->device, on->device, &can));
  assert_true(can);
  assert_ok(rein_device_can_access_peer(on->device, stranger.device, &can));
  assert_false(can);
  rein_buffer buffer = filled(on, REIN_MEMORY_DEVICE, SMALL, 0), view;
  assert_fails(rein_buffer_peer_view(buffer, stranger.context, &view),
               REIN_ERROR_PEER_ACCESS_UNSUPPORTED, "rein_copy_peer");
  assert_ok(rein_buffer_release(&buffer));
}

static void add_through_a_view(const test_device *on, bool pooled) {
  rein_function add = test_load_kernel(second.context, add_ptx, "add");
  assert_ok(rein_pool_set_caching(on->context, pooled));
  rein_buffer buffer = filled(on, REIN_MEMORY_DEVICE, LARGE, 1), view, back;
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_buffer_peer_view(buffer, second.context, &view));
  assert_ok(rein_buffer_peer_view(view, on->context, &back));
  assert_ok(rein_buffer_release(&buffer));

  rein_arg last = rein_arg_at(view, LARGE - 7);
  assert_ok(rein_launch(second.stream, add, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)),
                        REIN_ARGS(last, 5)));
  assert_ok(rein_stream_synchronize(second.stream));
  assert_int_equal(word_at(on, back, LARGE - 7), 0x01010106);
  assert_ok(rein_buffer_release(&back));

  test_gate_open_after(test_gate_shut(second.stream), 50);
  assert_ok(rein_fill(second.stream, view, 0, "\2", 1, 4));
  assert_ok(rein_buffer_release(&view));
  assert_int_equal(test_gates_shut(), 0);
  assert_ok(rein_stream_synchronize(second.stream));
  assert_ok(rein_function_release(&add));
}

static void a_kernel_reaches_a_peers_memory(void **state) {
  const test_device *on = *state;
  bool can;
  assert_ok(rein_device_can_access_peer(second.device, on->device, &can));
  if (!can) skip();
  add_through_a_view(on, false);
  add_through_a_view(on, true);
}

static rein_status check_every_mapping_is_open(rein_buffer handle, const test_device *to) {
  RN_PIN(buffer, buffer, handle);
  const rn_cu_location device = {RN_CU_MEM_LOCATION_TYPE_DEVICE, to->device.index};
  for (size_t offset = 0; offset < buffer->size; offset += RN_MIB) {
    unsigned long long granted;
    REIN_TRY(to->driver->cuMemGetAccess(&granted, &device, buffer->address + offset));
    assert_int_equal(granted, RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  }
  return REIN_OK;
}

static void a_view_opens_all_of_a_pools_mappings(void **state) {
  const test_device *on = *state;
  assert_ok(rein_pool_trim(on->context));
  assert_ok(rein_pool_set_caching(on->context, true));
  rein_buffer small = filled(on, REIN_MEMORY_DEVICE, SMALL, 0), view;
  rein_buffer large = filled(on, REIN_MEMORY_DEVICE, LARGE, 0);
  rein_status status = rein_buffer_peer_view(large, second.context, &view);
  if (status == REIN_OK) assert_ok(check_every_mapping_is_open(large, &second));
  assert_ok(rein_buffer_release(&small));
  assert_ok(rein_buffer_release(&large));
  assert_ok(rein_buffer_release(&view));
  if (status == REIN_ERROR_PEER_ACCESS_UNSUPPORTED) skip();
  assert_ok(status);
}

static test_device open_device(rein_device device) {
  test_device on = {.device = device, .driver = test_driver(device)};
  assert_ok(rein_context_create(device, 0, &on.context));
  assert_ok(rein_stream_create(on.context, NULL, &on.stream));
  return on;
}

/* With a table of its own, a CPU device is another back end even to the other CPU devices. */
static rein_device estrange(rein_device device) {
  static rn_driver table;
  rn_device *self;
  assert_ok(rn_device_get(device, &self));
  table = *self->driver;
  self->driver = &table;
  return device;
}

static void a_peer_has_just_the_access_that_a_reserved_buffer_grants(void **state) {
  const test_device *on = *state;
  const size_t page = REIN_MAPPING_GRANULARITY;
  if (second.device.index == on->device.index || !test_supports(on, REIN_FEATURE_SHARING_BY_FD))
    skip();
  REIN_SCOPED(rein_buffer, range);
  REIN_SCOPED(rein_buffer, memory);
  REIN_SCOPED(rein_buffer, view);
  HOLD(rein_buffer, copy, filled(&second, REIN_MEMORY_DEVICE, 4, 0));
  assert_ok(
      rein_buffer_create(on->stream, page, REIN_BUFFER(.flags = REIN_BUFFER_RESERVED), &range));
  assert_ok(rein_buffer_create_from(on->stream, &(uint32_t){6}, 4,
                                    REIN_BUFFER(.flags = REIN_BUFFER_MAPPABLE), &memory));
  assert_ok(rein_buffer_peer_view(range, second.context, &view));
  assert_fails(rein_fill(second.stream, view, 0, "", 1, 4), REIN_ERROR_NOT_MAPPED, "no memory");
  assert_ok(rein_buffer_map(range, 0, memory));
  assert_ok(rein_copy_peer(second.stream, copy, 0, on->stream, range, 0, 4));
  assert_int_equal(word_at(&second, copy, 0), 6);
  assert_fails(rein_copy(second.stream, copy, 0, view, 0, 4), REIN_ERROR_NOT_PERMITTED,
               "cannot be read");
  assert_ok(rein_buffer_set_access(range, 0, page, second.device, REIN_ACCESS_READ));
  assert_int_equal(word_at(&second, view, 0), 6);
  assert_fails(rein_fill(second.stream, view, 0, "", 1, 4), REIN_ERROR_NOT_PERMITTED,
               "cannot be written");
  assert_ok(rein_fill(on->stream, range, 0, "", 1, 4));
  assert_fails(rein_buffer_set_access(range, 0, page, stranger.device, REIN_ACCESS_READ),
               REIN_ERROR_PEER_ACCESS_UNSUPPORTED, "cannot address");
}

static void a_drivers_pool_is_closed_to_a_peer_until_its_owner_opens_it(void **state) {
  const test_device *on = *state;
  if (second.device.index == on->device.index) skip();
  REIN_SCOPED(rein_driver_pool, pool);
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_buffer, view);
  void *raw;
  assert_ok(rein_driver_pool_wrap(on->context, NULL, &pool));
  assert_ok(rein_driver_pool_raw(pool, &raw));
  assert_ok(rein_buffer_create_from(on->stream, &(uint32_t){6}, 4, REIN_BUFFER(.driver_pool = pool),
                                    &buffer));
  assert_fails(rein_buffer_peer_view(buffer, second.context, &view),
               REIN_ERROR_PEER_ACCESS_UNSUPPORTED, "cuMemPoolSetAccess");
  assert_ok(on->driver->cuMemPoolSetAccess(
      raw,
      &(rn_cu_access){{RN_CU_MEM_LOCATION_TYPE_DEVICE, second.device.index},
                      REIN_ACCESS_READ_WRITE},
      1));
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_buffer_peer_view(buffer, second.context, &view));
  assert_int_equal(word_at(&second, view, 0), 6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(data_goes_to_the_other_back_end_and_back),
      DEVICE_TEST(two_back_ends_are_no_peers),
      DEVICE_TEST(bad_copies_are_refused),
      DEVICE_TEST(data_goes_to_a_peer_and_back),
      DEVICE_TEST(a_copy_takes_its_turn_on_both_streams),
      DEVICE_TEST(a_view_opens_all_of_a_pools_mappings),
      DEVICE_TEST(a_kernel_reaches_a_peers_memory),
      DEVICE_TEST(a_peer_has_just_the_access_that_a_reserved_buffer_grants),
      DEVICE_TEST(a_drivers_pool_is_closed_to_a_peer_until_its_owner_opens_it),
  };
  setenv("REIN_CPU_DEVICES", "3", 1);
  rein_device device = test_find_device();
  int32_t count;
  assert_ok(rein_device_count(device.kind, &count));
  second = open_device((rein_device){device.kind, (device.index + 1) % count});
  stranger = open_device(estrange((rein_device){REIN_CPU, 2}));
  int failures = RUN_DEVICE_TESTS(tests);
  rein_stream_release(&second.stream);
  rein_stream_release(&stranger.stream);
  rein_context_release(&second.context);
  rein_context_release(&stranger.context);
  return failures;
}
