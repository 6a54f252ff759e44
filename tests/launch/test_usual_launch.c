/* Handles that have been used often take a shorter way to the driver, which must change nothing. */
#include <stdlib.h>

#include "launch/launch.h"
#include "support/suite.h"

enum { WARM_UP = 300, WORDS = 4 };

static int64_t pick(uint64_t *seed, int64_t usual, int64_t limit) {
  const int64_t others[] = {0, -1, 2, limit, limit + 1, (int64_t)1 << 32, ((int64_t)1 << 32) + 1};
  return test_random(seed) % 12 ? usual : others[test_random(seed) % RN_COUNT(others)];
}

static rein_launch_desc draw_shape(uint64_t *seed) {
  rein_launch_desc desc = {.struct_size = sizeof desc};
  rein_dim *dims[] = {&desc.grid, &desc.block};
  for (size_t i = 0; i < RN_COUNT(dims); i++) {
    dims[i]->rank = pick(seed, 1, 3);
    dims[i]->x = pick(seed, 1, i ? 1024 : 3);
    dims[i]->y = pick(seed, 1, i ? 1024 : 3);
    dims[i]->z = pick(seed, 1, i ? 64 : 3);
  }
  desc.shared_bytes = (uint64_t)pick(seed, 0, 49152);
  return desc;
}

static void hot_handles_accept_and_refuse_the_same_launches(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4 * WORDS));
  HOLD(rein_context, other, new_private_context(on->device));
  HOLD(rein_stream, there, new_stream(other));
  HOLD(rein_buffer, foreign, new_zeroed(there, 4));
  for (int i = 0; i < WARM_UP; i++) {
    assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out, 0)));
    assert_ok(rein_buffer_size(foreign, &(size_t){0}));
  }
  const rein_arg places[] = {rein_arg_at(out, 4 * WORDS + 4),
                             rein_arg_buffer(foreign),
                             rein_arg_buffer((rein_buffer){on->stream.id}),
                             rein_arg_f64(1),
                             {0}};
  const rein_arg values[] = {rein_arg_int(INT32_MIN),   rein_arg_int((int64_t)INT32_MIN - 1),
                             rein_arg_uint(UINT32_MAX), rein_arg_uint((uint64_t)-1),
                             rein_arg_f32(1),           rein_arg_buffer(out)};
  uint64_t seed = 1;
  unsigned accepted = 0, trials = 1500;
  for (unsigned trial = 0; trial < trials; trial++) {
    rein_launch_desc desc = draw_shape(&seed);
    size_t word = trial % WORDS, count = (size_t)pick(&seed, 2, 1);
    rein_arg args[] = {rein_arg_at(out, 4 * word), rein_arg_uint(trial)};
    if (test_random(&seed) % 8 == 0) args[0] = places[test_random(&seed) % RN_COUNT(places)];
    if (test_random(&seed) % 8 == 0) args[1] = values[test_random(&seed) % RN_COUNT(values)];
    rein_status status = rein_launch(on->stream, store, &desc, args, count);
    uint32_t stored = read_word(on->stream, out, word);
    assert_int_equal(status, rn_launch_in_full(on->stream, store, &desc, args, count));
    assert_int_equal(stored, read_word(on->stream, out, word));
    accepted += status == REIN_OK;
  }
  assert_in_range(accepted, trials / 4, trials - trials / 4);
}

static void hot_handles_notice_a_release_and_a_capture(void **state) {
  const test_device *on = *state;
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4));
  for (int i = 0; i < WARM_UP; i++)
    assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out, 1)));
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  REIN_SCOPED(rein_buffer, same);
  assert_ok(rein_buffer_clone(out, &same));
  assert_ok(rein_capture_begin(on->stream, &capture));
  assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(out, 2)));
  assert_ok(rein_capture_end(&capture, &graph));
  rein_buffer stale = out;
  assert_ok(rein_buffer_release(&out));
  assert_fails(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(stale, 3)),
               REIN_ERROR_STALE_HANDLE, "argument 1");
  assert_ok(rein_function_release(&store)); /* the graph keeps its module */
  assert_int_equal(read_word(on->stream, same, 0), 1);
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(read_word(on->stream, same, 0), 2);
}

int main(void) {
  setenv("REIN_CPU_THREADS", "1", 1); /* every block stores to one word, which TSan calls a race */
  const struct CMUnitTest tests[] = {DEVICE_TEST(hot_handles_accept_and_refuse_the_same_launches),
                                     DEVICE_TEST(hot_handles_notice_a_release_and_a_capture)};
  return RUN_DEVICE_TESTS(tests);
}
