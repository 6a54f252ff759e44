/* Kernels that launch kernels, and the rest of the device runtime. The kernels are in nested.cu. */
#include "snippet.h"

#define KERNELS TEST_SOURCE_DIR "/cpu/execute/nested.cu"
#define WORDS 1024
#define ANY (-1) /* where NVIDIA's device runtime gives another answer than ours */

/* Checks the first words of the kernel's output, and shows every one that differs. */
static void check(const test_device *on, const char *name, const rein_launch_desc *shape,
                  const int *expected, size_t count) {
  int got[WORDS] = {0};
  rein_module loaded; /* from the cache, after the first time */
  rein_status status = rein_module_load_file(on->context, KERNELS, NULL, &loaded);
  if (status == REIN_ERROR_NO_COMPILER) skip();
  assert_ok(status);
  HOLD(rein_module, module, loaded);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, out);
  assert_ok(rein_module_function(module, name, &kernel));
  assert_ok(rein_buffer_create_from(on->stream, got, sizeof got, NULL, &out));
  assert_ok(rein_launch(on->stream, kernel, shape, REIN_ARGS(out)));
  assert_ok(rein_download(on->stream, got, out, 0, sizeof got));
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) {
    if (got[i] == expected[i] || expected[i] == ANY) continue;
    print_error("word %zu is %d, not %d\n", i, got[i], expected[i]);
    wrong++;
  }
  assert_int_equal(wrong, 0);
}

#define assert_writes(name, shape, ...)                                                            \
  check(*state, name, shape, (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))

#define COOPERATIVE REIN_LAUNCH(.grid = REIN_DIM(4), .block = REIN_DIM(64), .cooperative = 1)

static void streams_events_and_tail_launches_keep_their_order(void **state) {
  assert_writes("order", ONE_THREAD, 1234567, 0, 8);
}

static void a_child_gets_its_shape_and_its_arguments(void **state) {
  assert_writes("arguments", ONE_THREAD, 48 * 10, 123, 214, 9, 0);
}

static void launches_recurse(void **state) {
  assert_writes("sorting", ONE_THREAD, 512);
  assert_writes("depth", ONE_THREAD, 23, 100, 1000);
  assert_writes("every_thread", ONE_THREAD, 1024);
}

static void copies_are_in_order_with_launches(void **state) {
  assert_writes("transfers", ONE_THREAD, ANY, 5, 6, ANY, 0, 1, 5, ANY, ANY, ANY, ANY, 7, 11, 0);
}

static void fills_write_their_value(void **state) {
  if (ON_GPU) skip(); /* With CUDA 13.0 on an H200 they succeed, and yet these words are zero. */
  assert_writes("transfers", ONE_THREAD, 0x01010101, 5, 6, 0x01010101, 0, 1, 5, 2, 2, 3, 3);
}

static void each_thread_has_its_last_error(void **state) {
  assert_writes("errors", ONE_THREAD, 9, 9, 0, 9, 0, 1, 2, 21, 1, 'I', 'e', 9, 2);
}

static void a_kernel_can_ask_about_its_device(void **state) {
  assert_writes("questions", ONE_THREAD, 0, 0, 32, 8, 400, 128, ON_GPU ? ANY : 1);
}

static void a_parent_that_polls_sees_its_child(void **state) {
  if (ON_GPU) skip(); /* which might never end it */
  assert_writes("polling", ONE_THREAD, 4, 5);
}

static void a_grid_waits_for_all_its_threads(void **state) {
  assert_writes("grid_group", COOPERATIVE, 256);
}

static void a_grid_knows_its_size_and_ranks(void **state) {
  assert_writes("grid_ranks", COOPERATIVE, 256, ON_GPU ? ANY : 256);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(streams_events_and_tail_launches_keep_their_order),
      DEVICE_TEST(a_child_gets_its_shape_and_its_arguments),
      DEVICE_TEST(launches_recurse),
      DEVICE_TEST(copies_are_in_order_with_launches),
      DEVICE_TEST(fills_write_their_value),
      DEVICE_TEST(each_thread_has_its_last_error),
      DEVICE_TEST(a_kernel_can_ask_about_its_device),
      DEVICE_TEST(a_parent_that_polls_sees_its_child),
      DEVICE_TEST(a_grid_waits_for_all_its_threads),
      DEVICE_TEST(a_grid_knows_its_size_and_ranks),
  };
  return RUN_DEVICE_TESTS(tests);
}
