/* A release holds for the work queued after it and for none before, however far the stream is. */
#include "cpu/driver/raw.h"
#include "support/device.h"

typedef struct scene {
  rein_context context;
  rein_stream stream;
  rein_function add;
  rein_buffer buffer;
  uint64_t address;
  test_gate *gate;
} scene;

static int set_up(void **state) {
  static scene it;
  rein_device device;
  assert_ok(rein_device_find("cpu", &device));
  assert_ok(rein_primary_retain(device, &it.context));
  assert_ok(rein_stream_create(it.context, NULL, &it.stream));
  it.add = test_load_kernel(it.context, kernels_ptx, "add");
  assert_ok(rein_buffer_create(it.stream, 64, REIN_BUFFER(.label = "weights"), &it.buffer));
  assert_ok(rein_buffer_raw(it.buffer, &it.address));
  it.gate = test_gate_shut(it.stream);
  *state = &it;
  return 0;
}

static int tear_down(void **state) {
  scene *it = *state;
  rein_function_release(&it->add);
  rein_stream_release(&it->stream);
  rein_context_release(&it->context);
  return 0;
}

static void launch_at(const scene *it, size_t offset) {
  assert_ok(rein_launch(it->stream, it->add, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)),
                        REIN_ARGS(rein_arg_address(it->address + offset), 1U)));
}

static void release_without_waiting(scene *it) {
  assert_ok(rein_buffer_release(&it->buffer));
  assert_int_equal(test_gates_shut(), 1);
}

static void expect_fault_at_offset_8(const scene *it) {
  test_gate_open(it->gate);
  assert_int_equal(rein_stream_synchronize(it->stream), REIN_ERROR_ILLEGAL_ADDRESS);
  assert_contains(rein_last_error()->message, "use after release");
  assert_contains(rein_last_error()->message, "offset 8 ");
  assert_contains(rein_last_error()->message, "weights");
}

static void earlier_work_keeps_the_memory(void **state) {
  scene *it = *state;
  launch_at(it, 4);
  assert_ok(rein_fill(it->stream, it->buffer, 0, "\1", 1, 64));
  release_without_waiting(it);
  test_gate_open(it->gate);
  assert_ok(rein_stream_synchronize(it->stream));
}

static void a_later_launch_is_caught(void **state) {
  scene *it = *state;
  launch_at(it, 4);
  release_without_waiting(it);
  launch_at(it, 8);
  expect_fault_at_offset_8(it);
}

static void a_later_launch_of_an_earlier_graph_is_caught(void **state) {
  scene *it = *state;
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_capture_begin(it->stream, &capture));
  launch_at(it, 8);
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  release_without_waiting(it);
  assert_ok(rein_executable_launch(executable, it->stream));
  expect_fault_at_offset_8(it);
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      SCENE(earlier_work_keeps_the_memory),
      SCENE(a_later_launch_is_caught),
      SCENE(a_later_launch_of_an_earlier_graph_is_caught),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
