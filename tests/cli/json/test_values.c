/* Values that JSON cannot hold as they are. */
#include <math.h>

#include "json.h"
#include "support/check.h"

#define REPLACED "\xef\xbf\xbd"

static void assert_text(const char *given, const char *expected) {
  json_auto_t *value = cli_json_text(given);
  assert_true(json_is_string(value));
  assert_string_equal(json_string_value(value), expected);
}

static void each_byte_that_is_not_utf8_is_replaced(void **state) {
  (void)state;
  assert_text("", "");
  assert_text("\"\\\t\x01\xc3\xa9", "\"\\\t\x01\xc3\xa9");
  assert_text("\xff\xf0\x9f\x98\x80\"", REPLACED "\xf0\x9f\x98\x80\"");
  assert_text("\xe2\x82", REPLACED REPLACED);                   /* cut short */
  assert_text("\xc0\xaf", REPLACED REPLACED);                   /* overlong */
  assert_text("\xed\xa0\x80x", REPLACED REPLACED REPLACED "x"); /* a surrogate */
  assert_true(json_is_null(cli_json_text(NULL)));
}

static void numbers_keep_their_value_or_become_null(void **state) {
  (void)state;
  json_auto_t *all = json_pack("[oooo]", cli_json_figure(0.123456, 3), cli_json_figure(8, 3),
                               cli_json_count(INT64_MAX), cli_json_count(UINT64_MAX));
  assert_true(json_real_value(json_array_get(all, 0)) == 0.123);
  assert_int_equal(json_integer_value(json_array_get(all, 1)), 8);
  assert_int_equal(json_integer_value(json_array_get(all, 2)), INT64_MAX);
  assert_true(json_real_value(json_array_get(all, 3)) == 0x1p64);
  assert_true(json_is_null(cli_json_figure(NAN, 3)));
  assert_true(json_is_null(cli_json_figure(-INFINITY, 3)));
}

static void a_missing_value_fails_the_whole_document(void **state) {
  (void)state;
  json_t *list = json_array(), *object = json_object();
  cli_json_append(&list, NULL);
  cli_json_append(&list, json_integer(1));
  cli_json_set(&object, "list", list);
  cli_json_set(&object, "more", json_integer(2));
  assert_false(cli_json_print(object, "\n"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_byte_that_is_not_utf8_is_replaced),
      cmocka_unit_test(numbers_keep_their_value_or_become_null),
      cmocka_unit_test(a_missing_value_fails_the_whole_document),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
