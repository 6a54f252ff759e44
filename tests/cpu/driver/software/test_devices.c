/* Several CPU devices, through the public API. */
#include <stdlib.h>

#include "cpu/driver/raw.h"
#include "support/device.h"

enum { DEVICES = 3 };

/* This runs first: a good setting is read only once. */
static void a_bad_count_is_refused_with_its_remedy(void **state) {
  (void)state;
  static const char *const settings[] = {"0", "17", "-1", "two", "2x", " ", "4294967298"};
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
    rein_device device;
    setenv("REIN_CPU_DEVICES", settings[i], 1);
    assert_int_equal(rein_device_find("cpu", &device), REIN_ERROR_INVALID_VALUE);
    assert_contains(rein_last_error()->message, "REIN_CPU_DEVICES");
    assert_contains(rein_last_error()->message, "from 1 to 16");
  }
}

typedef struct rank {
  rein_context context;
  rein_stream stream;
  rein_function add;
  rein_buffer word;
} rank;

static rank open_rank(int index) {
  rank it;
  unsigned zero = 0;
  assert_ok(rein_primary_retain((rein_device){REIN_CPU, index}, &it.context));
  assert_ok(rein_stream_create(it.context, NULL, &it.stream));
  assert_ok(rein_buffer_create(it.stream, sizeof zero, NULL, &it.word));
  assert_ok(rein_upload(it.stream, it.word, 0, &zero, sizeof zero));
  it.add = test_load_kernel(it.context, kernels_ptx, "add");
  return it;
}

static void close_rank(rank *it) {
  rein_function_release(&it->add);
  rein_buffer_release(&it->word);
  rein_stream_release(&it->stream);
  rein_context_release(&it->context);
}

#define ADD(it, to, amount)                                                                        \
  rein_launch((it).stream, (it).add, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)),       \
              REIN_ARGS(to, amount))

static void each_device_has_its_own_context_and_faults(void **state) {
  (void)state;
  setenv("REIN_CPU_DEVICES", "3\r", 1);
  int32_t count;
  rein_device device;
  assert_ok(rein_device_count(REIN_CPU, &count));
  assert_int_equal(count, DEVICES);
  assert_ok(rein_device_find("cpu:2", &device));
  assert_int_not_equal(rein_device_find("cpu:3", &device), REIN_OK);

  rank ranks[DEVICES];
  for (int i = 0; i < DEVICES; i++) {
    ranks[i] = open_rank(i);
    assert_ok(ADD(ranks[i], ranks[i].word, 10 + i));
  }
  assert_int_not_equal(ADD(ranks[1], ranks[2].word, 1), REIN_OK);
  assert_ok(ADD(ranks[0], rein_arg_address(0), 1));
  assert_int_equal(rein_stream_synchronize(ranks[0].stream), REIN_ERROR_ILLEGAL_ADDRESS);
  close_rank(&ranks[0]);
  for (int i = 1; i < DEVICES; i++) {
    unsigned word;
    assert_ok(rein_download(ranks[i].stream, &word, ranks[i].word, 0, sizeof word));
    assert_int_equal(word, 10 + i);
    close_rank(&ranks[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_bad_count_is_refused_with_its_remedy),
      cmocka_unit_test(each_device_has_its_own_context_and_faults),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
