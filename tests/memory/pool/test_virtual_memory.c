#include "base/page_store.h"
#include "memory/interop/tensor.h"
#include "memory/rows.h"

#define PAGE REIN_MAPPING_GRANULARITY

/* Without Linux, the CPU device maps memory only once. */
#define MAPPING_FIXTURE(pages)                                                                     \
  const test_device *on = *state;                                                                  \
  if (!test_supports(on, REIN_FEATURE_VIRTUAL_MEMORY) ||                                           \
      (on->device.kind == REIN_CPU && !rn_page_store_remaps))                                      \
    skip();                                                                                        \
  HOLD(rein_function, marker, new_marker(on->context));                                            \
  REIN_SCOPED(rein_buffer, range);                                                                 \
  assert_ok(rein_buffer_create(on->stream, (pages)*PAGE,                                           \
                               REIN_BUFFER(.flags = REIN_BUFFER_RESERVED, .label = "range"),       \
                               &range))

static rein_buffer new_pages(const test_device *on, size_t size) {
  return new_cleared(on->stream, size, REIN_BUFFER(.flags = REIN_BUFFER_MAPPABLE));
}

static void map_new_pages(const test_device *on, rein_buffer range, size_t first, size_t count) {
  HOLD(rein_buffer, memory, new_pages(on, count * PAGE));
  assert_ok(rein_buffer_map(range, first * PAGE, memory));
}

static void a_kernel_runs_across_pages_whose_buffers_are_gone(void **state) {
  MAPPING_FIXTURE(50000);
  map_new_pages(on, range, 1, 2);
  map_new_pages(on, range, 0, 1);
  assert_ok(rein_context_synchronize(on->context));
  mark_rows(on->stream, marker, range, PAGE, 4, 3);
  for (unsigned page = 0; page < 3; page++)
    assert_int_equal(word_at(on->stream, range, page * PAGE + 8), MARK(2, page));
  char text[256];
  assert_ok(rein_buffer_describe(range, text, sizeof text, NULL));
  assert_contains(text, "reserved, with 6291456 mapped");
  assert_int_equal(device_stats(on->context).live_buffers, 0);
}

static void memory_that_is_mapped_twice_makes_a_ring(void **state) {
  MAPPING_FIXTURE(2);
  HOLD(rein_buffer, memory, new_pages(on, PAGE));
  REIN_SCOPED(rein_buffer, seam);
  assert_ok(rein_buffer_view(range, PAGE - 8, 16, &seam));
  assert_ok(rein_buffer_map(range, 0, memory));
  assert_ok(rein_buffer_map(range, PAGE, memory));
  mark_rows(on->stream, marker, seam, 0, 4, 1);
  assert_int_equal(word_at(on->stream, memory, PAGE - 4), MARK(1, 0));
  assert_int_equal(word_at(on->stream, memory, 0), MARK(2, 0));
}

static void unmapping_waits_for_a_graph_and_the_pages_can_move(void **state) {
  MAPPING_FIXTURE(3);
  HOLD(rein_buffer, memory, new_pages(on, 100));
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_capture_begin(on->stream, &capture));
  mark_rows(on->stream, marker, range, 0, 1, 1);
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_buffer_map(range, 0, memory));
  test_gate_open_after(test_gate_shut(on->stream), 30);
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_ok(rein_buffer_unmap(range, 0, 100));
  assert_int_equal(test_gates_shut(), 0);
  assert_ok(rein_buffer_map(range, 2 * PAGE, memory));
  assert_int_equal(word_at(on->stream, range, 2 * PAGE), MARK(0, 0));
}

static void a_release_leaves_the_mappings_to_queued_work(void **state) {
  MAPPING_FIXTURE(1);
  HOLD(rein_buffer, memory, new_pages(on, PAGE));
  assert_ok(rein_buffer_map(range, 0, memory));
  test_gate *gate = test_gate_shut(on->stream);
  mark_rows(on->stream, marker, range, 0, 1, 1);
  assert_ok(rein_buffer_release(&range));
  test_gate_open(gate);
  assert_int_equal(word_at(on->stream, memory, 0), MARK(0, 0));
}

static void holes_and_access_are_checked_before_the_driver_is(void **state) {
  MAPPING_FIXTURE(4);
  REIN_SCOPED(rein_buffer, view);
  uint32_t word = 7;
  map_new_pages(on, range, 0, 1);
  map_new_pages(on, range, 2, 1);
  assert_ok(rein_buffer_view(range, PAGE - 4, 3 * PAGE, &view));
  assert_fails(rein_fill(on->stream, range, 0, "", 1, 3 * PAGE), REIN_ERROR_NOT_MAPPED,
               "\"range\" has no memory at offset 2097152");
  assert_fails(rein_fill(on->stream, view, 0, "", 1, 8), REIN_ERROR_NOT_MAPPED, "at offset 4;");
  assert_fails(rein_download(on->stream, &word, range, 3 * PAGE, 4), REIN_ERROR_NOT_MAPPED,
               "rein_buffer_map");
  const rein_work *work =
      REIN_WORK(.function = marker, .launch = ONE_THREAD, .args = REIN_ARGS(range, 0));
  assert_fails(
      rein_time(on->stream, work, NULL, &(rein_timing){.struct_size = sizeof(rein_timing)}),
      REIN_ERROR_NOT_MAPPED, "a view");

  assert_ok(rein_upload(on->stream, range, 2 * PAGE, &word, 4));
  assert_ok(rein_buffer_set_access(range, 0, 4 * PAGE, on->device, REIN_ACCESS_READ));
  assert_int_equal(word_at(on->stream, range, 2 * PAGE), 7);
  assert_fails(rein_upload(on->stream, range, 2 * PAGE, &word, 4), REIN_ERROR_NOT_PERMITTED,
               "cannot be written");
  assert_ok(rein_buffer_set_access(range, 0, PAGE, on->device, REIN_ACCESS_NONE));
  assert_fails(rein_download(on->stream, &word, view, 0, 4), REIN_ERROR_NOT_PERMITTED,
               "cannot be read");
  assert_ok(rein_buffer_set_access(range, 0, PAGE, on->device, REIN_ACCESS_READ_WRITE));
  mark_rows(on->stream, marker, view, 0, 1, 1);
  assert_int_equal(word_at(on->stream, view, 0), MARK(0, 0));
}

/* A GPU's fault would end the process's use of it. */
static void a_kernel_that_writes_a_read_only_page_faults(void **state) {
  const test_device *on = *state;
  if (on->device.kind != REIN_CPU || !rn_page_store_remaps) skip();
  test_device own = {.device = on->device};
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, range);
  assert_ok(rein_context_create(on->device, 0, &context));
  assert_ok(rein_stream_create(context, NULL, &stream));
  own.stream = stream;
  HOLD(rein_function, marker, new_marker(context));
  assert_ok(rein_buffer_create(stream, PAGE, REIN_BUFFER(.flags = REIN_BUFFER_RESERVED), &range));
  map_new_pages(&own, range, 0, 1);
  assert_ok(rein_buffer_set_access(range, 0, PAGE, on->device, REIN_ACCESS_READ));
  mark_rows(stream, marker, range, 0, 1, 1);
  assert_fails(rein_stream_synchronize(stream), REIN_ERROR_ILLEGAL_ADDRESS, "read-only");
}

static void each_broken_rule_is_named(void **state) {
  MAPPING_FIXTURE(4);
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  HOLD(rein_buffer, two, new_pages(on, PAGE + 1));
  HOLD(rein_buffer, plain, new_cleared(on->stream, PAGE, NULL));
  rein_buffer none;
  int32_t fd = 0;
  assert_ok(rein_buffer_map(range, PAGE, two));
  assert_fails(rein_buffer_map(range, 0, two), REIN_ERROR_ALREADY_MAPPED, "at offset 2097152");
  assert_fails(rein_buffer_map(range, 2 * PAGE, two), REIN_ERROR_ALREADY_MAPPED,
               "rein_buffer_unmap");
  assert_fails(rein_buffer_map(range, 3 * PAGE, two), REIN_ERROR_OUT_OF_BOUNDS, "past the end");
  assert_fails(rein_buffer_map(range, 4096, two), invalid, "REIN_MAPPING_GRANULARITY");
  assert_fails(rein_buffer_map(range, 0, plain), invalid, "REIN_BUFFER_MAPPABLE");
  assert_fails(rein_buffer_map(plain, 0, two), invalid, "REIN_BUFFER_RESERVED");
  assert_fails(rein_buffer_unmap(range, 0, 2 * PAGE), invalid, "splits");
  assert_fails(rein_buffer_unmap(range, 2 * PAGE, PAGE), invalid, "splits");
  assert_fails(rein_buffer_set_access(range, 0, 4 * PAGE, on->device, 2), invalid, "REIN_ACCESS_");
  assert_int_equal(word_at(on->stream, range, 2 * PAGE - 4), 0);
  assert_fails(rein_buffer_export_fd(two, &fd), invalid, "REIN_BUFFER_SHAREABLE_BY_FD");
  assert_int_equal(fd, -1);
  assert_fails(rein_buffer_create(on->stream, 1,
                                  REIN_BUFFER(.flags = REIN_BUFFER_RESERVED | REIN_BUFFER_MAPPABLE),
                                  &none),
               invalid, "only one");
  assert_fails(rein_buffer_create(
                   on->stream, 1,
                   REIN_BUFFER(.kind = REIN_MEMORY_PINNED, .flags = REIN_BUFFER_MAPPABLE), &none),
               invalid, "pinned");
  for (rein_buffer_flags flag = REIN_BUFFER_RESERVED; flag <= REIN_BUFFER_MAPPABLE; flag *= 2)
    assert_fails(rein_buffer_create(on->stream, SIZE_MAX, REIN_BUFFER(.flags = flag), &none),
                 REIN_ERROR_OUT_OF_MEMORY, "bytes");
}

static void random_changes_agree_with_a_table_of_pages(void **state) {
  enum { PAGES = 12, SOURCES = 3, STEPS = 300 };
  MAPPING_FIXTURE(PAGES);
  rein_buffer sources[SOURCES];    /* source i has i + 1 pages */
  uint32_t holds[PAGES + 1] = {0}; /* 10 * (source + 1) + its page, or 0 */
  for (uint32_t i = 0; i < SOURCES; i++) {
    sources[i] = new_pages(on, (i + 1) * PAGE);
    for (uint32_t page = 0; page <= i; page++)
      assert_ok(
          rein_upload(on->stream, sources[i], page * PAGE, &(uint32_t){10 * (i + 1) + page}, 4));
  }
  uint64_t seed = 7;
  for (int step = 0; step < STEPS; step++) {
    uint32_t count = 1 + (uint32_t)(test_random(&seed) % SOURCES), taken = 0, word;
    size_t first = test_random(&seed) % (PAGES - count + 1);
    for (size_t i = 0; i < count; i++)
      taken |= holds[first + i];
    bool maps = test_random(&seed) % 2, splits = holds[first] % 10 || holds[first + count] % 10;
    rein_status status = maps ? rein_buffer_map(range, first * PAGE, sources[count - 1])
                              : rein_buffer_unmap(range, first * PAGE, count * PAGE);
    assert_int_equal(status == REIN_OK, maps ? !taken : !splits);
    for (uint32_t i = 0; status == REIN_OK && i < count; i++)
      holds[first + i] = maps ? 10 * count + i : 0;
    for (size_t page = 0; page < PAGES; page++)
      assert_int_equal(rein_download(on->stream, &word, range, page * PAGE, 4) == REIN_OK ? word
                                                                                          : 0,
                       holds[page]);
  }
  for (size_t i = 0; i < SOURCES; i++)
    assert_ok(rein_buffer_release(&sources[i]));
}

static void a_tensor_over_read_only_pages_says_so(void **state) {
  MAPPING_FIXTURE(1);
  map_new_pages(on, range, 0, 1);
  for (rein_access access = REIN_ACCESS_READ; access <= REIN_ACCESS_READ_WRITE; access += 2) {
    rn_dl_versioned *tensor;
    assert_ok(rein_buffer_set_access(range, 0, PAGE, on->device, access));
    assert_ok(rein_buffer_to_dlpack(range, NULL, &tensor));
    assert_int_equal(tensor->flags, access == REIN_ACCESS_READ ? RN_DL_READ_ONLY : 0);
    tensor->deleter(tensor);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_kernel_runs_across_pages_whose_buffers_are_gone),
      DEVICE_TEST(memory_that_is_mapped_twice_makes_a_ring),
      DEVICE_TEST(unmapping_waits_for_a_graph_and_the_pages_can_move),
      DEVICE_TEST(a_release_leaves_the_mappings_to_queued_work),
      DEVICE_TEST(holes_and_access_are_checked_before_the_driver_is),
      DEVICE_TEST(a_kernel_that_writes_a_read_only_page_faults),
      DEVICE_TEST(each_broken_rule_is_named),
      DEVICE_TEST(random_changes_agree_with_a_table_of_pages),
      DEVICE_TEST(a_tensor_over_read_only_pages_says_so),
  };
  return RUN_DEVICE_TESTS(tests);
}
