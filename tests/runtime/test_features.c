#include "support/device.h"

static void the_query_foretells_the_refusal(void **state) {
  const test_device *on = *state;
#define ROW(name, number, words, ...) {number, words},
  const struct {
    rein_feature feature;
    const char *words;
  } rows[] = {REIN_FEATURES(ROW)};
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
    bool supported;
    assert_ok(rein_device_supports(on->device, rows[i].feature, &supported));
    print_message("%s: %s\n", rows[i].words, supported ? "yes" : "no");
    rein_status status = rein_device_require(on->device, rows[i].feature);
    if (supported)
      assert_ok(status);
    else
      assert_fails(status, REIN_ERROR_NOT_SUPPORTED, rows[i].words);
  }
}

static void other_numbers_are_not_features(void **state) {
  const test_device *on = *state;
  const rein_feature others[] = {0, -1, 63, 64, INT32_MAX};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
    bool supported = true;
    assert_fails(rein_device_supports(on->device, others[i], &supported), REIN_ERROR_INVALID_VALUE,
                 "REIN_FEATURE_");
    assert_false(supported);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(the_query_foretells_the_refusal),
                                     DEVICE_TEST(other_numbers_are_not_features)};
  return RUN_DEVICE_TESTS(tests);
}
