/* Snippets on the CPU device, each in a context of its own, which a fault may end. */
#ifndef TEST_SANITIZE_PRIVATE_H
#define TEST_SANITIZE_PRIVATE_H

#include "cpu/execute/snippet.h"

rein_status run_privately(snippet code);

#define assert_runs(...) assert_ok(run_privately((snippet){.body = __VA_ARGS__}))
#define assert_stops(status, words, ...)                                                           \
  assert_fails(run_privately((snippet){.body = __VA_ARGS__}), REIN_ERROR_##status, words)
#define assert_says(words) assert_contains(rein_last_error()->message, words)

/* A test that may set the engine's environment variables. */
#define SWITCH_TEST(test) cmocka_unit_test_setup(test, clear_switches)
int clear_switches(void **state);

#endif
