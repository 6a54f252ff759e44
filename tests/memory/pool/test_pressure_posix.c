/* Waits that a capture or a reset stands in the way of, and what waiting memory costs others. */
#include <pthread.h>
#include <stdlib.h>

#include "base/thread.h"
#include "memory/interop/tensor.h"
#include "memory/pooled.h"

static void memory_is_reused_in_order_while_its_stream_is_captured(void **state) {
  const pooled *on = *state;
  void *raw;
  rn_cu_graph graph;
  assert_ok(rein_stream_raw(on->stream, &raw));
  assert_ok(rein_context_push(on->context));
  rein_buffer old = new_pooled(on->stream, 4096);
  uint64_t address = peek_address(old);
  fill_with(on->other, old, 0); /* a GPU loads its kernel only while it is idle */
  assert_ok(rein_stream_synchronize(on->other));
  test_gate_open_after(test_gate_shut(on->stream), 50);
  fill_with(on->stream, old, 1);
  assert_ok(rein_buffer_release(&old));
  HOLD(rein_buffer, buffer, new_pooled(on->stream, 4096));
  assert_int_equal(peek_address(buffer), address);

  assert_ok(on->driver->cuStreamBeginCapture(raw, 0));
  fill_with(on->other, buffer, 2);
  assert_ok(on->driver->cuStreamEndCapture(raw, &graph));
  assert_ok(on->driver->cuGraphDestroy(graph));
  assert_ok(rein_context_pop());
  assert_ok(rein_context_synchronize(on->context));
  assert_filled_with(on->other, buffer, 2);
}

static rein_status refuse_to_register(void *host, size_t size, unsigned flags) {
  (void)host, (void)size, (void)flags;
  return REIN_ERROR_NOT_SUPPORTED;
}

static void a_wait_that_cannot_be_made_is_an_error(void **state) {
  const pooled *on = *state;
  HOLD(rein_buffer, buffer, new_pooled(on->stream, 4));
  REIN_SCOPED(rein_capture, capture);
  assert_int_not_equal(address_of(buffer), 0);
  assert_ok(rein_capture_begin(on->other, &capture));
  on->driver->cuMemHostRegister = refuse_to_register;
  assert_fails(rein_buffer_try_release(&buffer), REIN_ERROR_NOT_SUPPORTED, "cannot wait");
  assert_int_not_equal(buffer.id, 0);
}

static void a_capture_stops_no_other_streams_frees(void **state) {
  const pooled *on = *state;
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  assert_ok(rein_capture_begin(on->other, &capture));
  for (unsigned i = 0; i < 4 * 12; i++) {
    REIN_SCOPED(rein_buffer, buffer);
    rein_memory_kind kind = i / 12 == 1 ? REIN_MEMORY_MANAGED : REIN_MEMORY_DEVICE;
    assert_ok(rein_pool_set_limit(on->context, kind, 16 * RN_MIB));
    assert_ok(rein_pool_set_caching(on->context, i / 12 != 2));
    assert_ok(rein_buffer_create(on->stream, 6 * RN_MIB, REIN_BUFFER(.kind = kind), &buffer));
    if (i / 12 == 3) assert_int_not_equal(address_of(buffer), 0);
    fill_with(on->stream, buffer, 1);
  }
  assert_ok(rein_capture_end(&capture, &graph));
}

static void an_allocation_waits_only_for_what_it_needs(void **state) {
  const pooled *on = *state;
  REIN_SCOPED(rein_stream, third);
  assert_ok(
      rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &third));
  assert_ok(rein_pool_set_limit(on->context, REIN_MEMORY_DEVICE, 40 * RN_MIB));
  rein_buffer stuck = new_pooled(on->other, 256);
  fill_with(on->other, stuck, 0);
  assert_ok(rein_stream_synchronize(on->other));
  test_gate *gate = test_gate_shut(on->other);
  fill_with(on->other, stuck, 1);
  assert_ok(rein_buffer_release(&stuck));
  for (int i = 0; i < 20; i++) {
    HOLD(rein_buffer, buffer, new_pooled(on->stream, 30 * RN_MIB));
    fill_with(third, buffer, 2);
  }
  assert_int_equal(test_gates_shut(), 1);
  test_gate_open(gate);
}

static void ignore(void *user) {
  (void)user;
}

static void a_wait_asks_about_few_of_the_busy_streams(void **state) {
  const pooled *on = *state;
  if (on->device.kind == REIN_GPU) skip(); /* its streams share a few queues */
  rein_stream busy[40];
  REIN_SCOPED(rein_event, opened);
  test_gate *gate = test_gate_shut(on->other);
  assert_ok(rein_event_create(on->context, 0, &opened));
  assert_ok(rein_event_record(opened, on->other));
  for (size_t i = 0; i < RN_COUNT(busy); i++) {
    assert_ok(rein_stream_create(on->context, NULL, &busy[i]));
    assert_ok(rein_stream_wait(busy[i], opened));
    assert_ok(rein_stream_callback(busy[i], ignore, NULL));
  }
  for (int i = 0; i < 20; i++)
    assert_ok(rein_stream_synchronize(on->stream));
  unsigned before = costly_driver_calls();
  assert_ok(rein_stream_synchronize(on->stream));
  assert_in_range(costly_driver_calls() - before, 0, 4);
  test_gate_open(gate);
  for (size_t i = 0; i < RN_COUNT(busy); i++)
    assert_ok(rein_stream_release(&busy[i]));
}

static void pinned_sizes_that_come_again_are_kept(void **state) {
  const pooled *on = *state;
  uint64_t misses = 0;
  for (int round = 0; round < 6; round++) {
    misses = stats_of(on, REIN_MEMORY_PINNED).misses;
    for (size_t size = 20 * RN_MIB; size <= 32 * RN_MIB; size += 2 * RN_MIB) {
      HOLD(rein_buffer, buffer, new_pinned(on->stream, size));
    }
  }
  assert_int_equal(stats_of(on, REIN_MEMORY_PINNED).misses, misses);
}

/* Releases every handle to `size` bytes, which a deleter then holds until queued work has run. */
static void leave_to_a_deleter(const pooled *on, size_t size) {
  HOLD(rein_buffer, buffer, new_pinned(on->stream, size));
  for (int depth = 0; depth < 2; depth++) {
    struct DLManagedTensorVersioned *tensor;
    assert_ok(rein_buffer_to_dlpack(buffer, NULL, &tensor));
    assert_ok(rein_buffer_release(&buffer));
    assert_ok(rein_buffer_from_dlpack(on->context, tensor, NULL, &buffer));
  }
  test_gate_open_after(test_gate_shut(on->stream), 50);
  assert_ok(rein_copy(on->stream, buffer, 0, buffer, 4, 4));
}

static void memory_that_deleters_hold_is_waited_for(void **state) {
  const pooled *on = *state;
  assert_ok(rein_pool_set_limit(on->context, REIN_MEMORY_PINNED, 8 * RN_MIB));
  leave_to_a_deleter(on, 6 * RN_MIB);
  leave_to_a_deleter(on, 6 * RN_MIB);
  assert_ok(rein_pool_trim(on->context));
  assert_int_equal(stats_of(on, REIN_MEMORY_PINNED).held_bytes, 0);
}

static void a_limit_can_be_filled_and_reused_at_once(void **state) {
  const pooled *on = *state;
  rein_buffer buffers[4];
  assert_ok(rein_pool_set_limit(on->context, REIN_MEMORY_DEVICE, 68 * RN_MIB));
  for (size_t i = 0; i < RN_COUNT(buffers); i++)
    buffers[i] = new_pooled(on->stream, 17 * RN_MIB);
  test_gate *gate = test_gate_shut(on->stream);
  for (size_t i = 0; i < RN_COUNT(buffers); i++) {
    assert_ok(rein_copy(on->stream, buffers[i], 0, buffers[i], 4, 4));
    assert_ok(rein_buffer_release(&buffers[i]));
  }
  HOLD(rein_buffer, other_size, new_pooled(on->stream, 40 * RN_MIB));
  assert_int_equal(test_gates_shut(), 1);
  test_gate_open(gate);
}

static void a_fit_is_found_among_many_that_are_nearly_large_enough(void **state) {
  const pooled *on = *state;
  enum { COUNT = 32, SLOT = 64 << 10, SMALL = 32 << 10, FIT = SMALL + 256 };
  rein_buffer holes[COUNT], walls[COUNT];
  assert_ok(rein_pool_set_limit(on->context, REIN_MEMORY_DEVICE, 2 * RN_MIB));
  for (size_t i = 0; i < COUNT; i++) {
    size_t size = i == COUNT / 2 ? FIT : SMALL;
    holes[i] = new_pooled(on->stream, size);
    walls[i] = new_pooled(on->stream, SLOT - size);
  }
  for (size_t i = 0; i < COUNT; i++)
    assert_ok(rein_buffer_release(&holes[i]));
  HOLD(rein_buffer, fitting, new_pooled(on->stream, FIT));
  for (size_t i = 0; i < COUNT; i++)
    assert_ok(rein_buffer_release(&walls[i]));
}

/* The driver's frees would wait for the busy stream. */
static void nothing_is_freed_for_the_sake_of_a_pile_that_stays(void **state) {
  const pooled *on = *state;
  const rein_buffer_desc *managed = REIN_BUFFER(.kind = REIN_MEMORY_MANAGED);
  rein_buffer large, small;
  assert_ok(rein_pool_set_caching(on->context, false));
  large = new_pooled(on->other, RN_GIB + RN_MIB);
  assert_ok(rein_buffer_create(on->stream, 4096, managed, &small));
  test_gate *gate = test_gate_shut(on->other);
  test_gate_open_after(gate, 300);
  assert_ok(rein_copy(on->other, large, 0, large, 4, 4));
  assert_ok(rein_buffer_release(&large));
  assert_ok(rein_buffer_release(&small));
  uint64_t held = stats_of(on, REIN_MEMORY_MANAGED).held_bytes;
  if (test_gates_shut()) assert_int_equal(held, 4096);
  assert_ok(rein_stream_synchronize(on->other));
}

static void spare_pinned_memory_is_freed_only_while_streams_are_idle(void **state) {
  const pooled *on = *state;
  HOLD(rein_buffer, busy, new_pooled(on->other, 8));
  test_gate *gate = test_gate_shut(on->other);
  assert_ok(rein_copy(on->other, busy, 0, busy, 4, 4));
  uint64_t sum = 0;
  for (size_t size = 40 * RN_MIB; size > 30 * RN_MIB; sum += size, size -= 2 * RN_MIB) {
    HOLD(rein_buffer, buffer, new_pinned(on->stream, size));
  }
  assert_int_equal(stats_of(on, REIN_MEMORY_PINNED).held_bytes, sum);
  test_gate_open(gate);
  assert_ok(rein_stream_synchronize(on->other));
  HOLD(rein_buffer, last, new_pinned(on->stream, 4 * RN_MIB));
  assert_in_range(stats_of(on, REIN_MEMORY_PINNED).held_bytes, 64 * RN_MIB, 144 * RN_MIB);
}

static struct {
  rein_device device;
  rein_buffer registered;
  pthread_t resetter;
  unsigned gates_at_release;
} nested;

static void *reset(void *unused) {
  if (rein_primary_reset(nested.device) != REIN_OK) abort();
  return unused;
}

static void release_during_reset(rn_dl_legacy *tensor) {
  if (pthread_create(&nested.resetter, NULL, reset, NULL) != 0) abort();
  for (bool lost = false; !lost; rn_thread_yield())
    if (rein_context_is_lost(*(rein_context *)tensor->manager, &lost, NULL) != REIN_OK) abort();
  if (rein_buffer_release(&nested.registered) != REIN_OK) abort();
  nested.gates_at_release = test_gates_shut();
}

/* Last, since it resets the primary context. */
static void a_release_in_a_deleter_outwaits_the_work_that_a_reset_has_yet_to_stop(void **state) {
  const pooled *on = *state;
  static char memory[64];
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, borrowed);
  assert_ok(rein_primary_retain(nested.device = on->device, &context));
  assert_ok(rein_stream_create(context, NULL, &stream));
  assert_ok(rein_buffer_register(context, memory, sizeof memory, 0, &nested.registered));
  HOLD(rein_buffer, pinned, new_pinned(stream, 1));
  rn_dl_legacy tensor = {
      {(void *)(uintptr_t)address_of(pinned), RN_DL_CUDA_HOST, .code = 1, .bits = 8, .lanes = 1},
      &context,
      release_during_reset};
  assert_ok(rein_buffer_from_dlpack_legacy(context, &tensor, NULL, &borrowed));
  test_gate_open_after(test_gate_shut(stream), 200);
  assert_ok(rein_copy(stream, nested.registered, 0, pinned, 0, 1));
  nested.gates_at_release = 1;
  assert_ok(rein_buffer_release(&borrowed));
  assert_int_equal(pthread_join(nested.resetter, NULL), 0);
  assert_int_equal(nested.gates_at_release, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      POOLED_TEST(memory_is_reused_in_order_while_its_stream_is_captured),
      POOLED_TEST(a_wait_that_cannot_be_made_is_an_error),
      POOLED_TEST(a_capture_stops_no_other_streams_frees),
      POOLED_TEST(an_allocation_waits_only_for_what_it_needs),
      POOLED_TEST(a_wait_asks_about_few_of_the_busy_streams),
      POOLED_TEST(pinned_sizes_that_come_again_are_kept),
      POOLED_TEST(memory_that_deleters_hold_is_waited_for),
      POOLED_TEST(a_limit_can_be_filled_and_reused_at_once),
      POOLED_TEST(a_fit_is_found_among_many_that_are_nearly_large_enough),
      POOLED_TEST(nothing_is_freed_for_the_sake_of_a_pile_that_stays),
      POOLED_TEST(spare_pinned_memory_is_freed_only_while_streams_are_idle),
      POOLED_TEST(a_release_in_a_deleter_outwaits_the_work_that_a_reset_has_yet_to_stop)};
  return RUN_DEVICE_TESTS(tests);
}
