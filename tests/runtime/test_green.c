#include "launch/probe.h"

static void sizes_are_checked_on_every_device(void **state) {
  const test_device *on = *state;
  rein_green_context greens[2];
  assert_fails(rein_green_context_create(on->context,
                                         (int32_t[]){REIN_REMAINING_MULTIPROCESSORS, 8}, 2, greens),
               REIN_ERROR_INVALID_VALUE, "multiprocessors[0]");
  bool supported = test_supports(on, REIN_FEATURE_GREEN_CONTEXTS);
  assert_fails(rein_green_context_create(on->context, (int32_t[]){8, 100000}, 2, greens),
               supported ? REIN_ERROR_INVALID_VALUE : REIN_ERROR_NOT_SUPPORTED,
               supported ? "ask for fewer" : "green contexts");
  assert_int_equal(greens[0].id, 0);
}

/* Gives up `green` first, since the stream must keep it alive. */
static void find_places(const test_device *on, rein_green_context *green, uint32_t *places) {
  REIN_SCOPED(rein_function, place);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_event, done);
  place = probe_kernel(on->context, "place");
  assert_fails(rein_stream_create(on->context, REIN_STREAM(.green = *green), &stream),
               REIN_ERROR_INVALID_VALUE, "NON_BLOCKING");
  assert_ok(rein_stream_create(
      on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING, .green = *green), &stream));
  assert_ok(rein_green_context_release(green));
  assert_ok(probe_run(stream, place, REIN_LAUNCH(.grid = REIN_DIM(2048), .block = REIN_DIM(1024)),
                      places));
  assert_ok(rein_event_create(on->context, REIN_EVENT_DEFAULT, &done));
  assert_ok(rein_event_record(done, stream));
  assert_ok(rein_event_synchronize(done));
}

static void two_shares_run_on_different_multiprocessors(void **state) {
  const test_device *on = *state;
  if (!test_supports(on, REIN_FEATURE_GREEN_CONTEXTS)) skip();
  rein_green_context greens[2];
  assert_ok(rein_green_context_create(on->context, (int32_t[]){10, REIN_REMAINING_MULTIPROCESSORS},
                                      2, greens));
  uint32_t places[2][PROBE_WORDS];
  for (int i = 0; i < 2; i++) {
    int32_t given, used = 0;
    assert_ok(rein_green_context_multiprocessors(greens[i], &given));
    find_places(on, &greens[i], places[i]);
    for (int at = 0; at < PROBE_WORDS; at++)
      used += (int32_t)places[i][at];
    assert_true(given >= 10);
    assert_int_equal(used, given);
  }
  for (int at = 0; at < PROBE_WORDS; at++)
    assert_false(places[0][at] && places[1][at]);
  assert_ok(rein_context_synchronize(on->context));
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(sizes_are_checked_on_every_device),
                                     DEVICE_TEST(two_shares_run_on_different_multiprocessors)};
  return RUN_DEVICE_TESTS(tests);
}
