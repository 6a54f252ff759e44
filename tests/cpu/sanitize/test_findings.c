/* How findings are worded, counted and suppressed. tests/cpu/pairs has what each check finds. */
#include <stdlib.h>

#include "cpu/sanitize/suppressions.h"
#include "private.h"

static const rn_account race = {
    .check = "races",
    .witnesses = {{"read", .kernel = "lib::blur<float, 3>",
                   .lines = {{"/home/me/src/blur.cu", "", 41}}, .line_count = 1},
                  {"write", .kernel = "fill"},
                  {"allocation", .lines = {{"main.cu", "main", 7}}, .line_count = 1}},
    .place.name = "tile"};
static char problem[200];

static bool parses(const char *text, size_t size, bool *matches) {
  RN_AT_EXIT(rn_strings_free) rn_strings rules = {0};
  bool parsed = rn_suppressions_parse(text, size, &rules, problem, sizeof problem);
  *matches = parsed && rn_suppressions_match(&rules, &race);
  return parsed;
}

static bool suppresses(const char *text) {
  bool matches;
  assert_true(parses(text, strlen(text), &matches));
  return matches;
}

static void a_rule_names_a_kernel_a_line_or_a_variable(void **state) {
  (void)state;
  static const char *const matching[] = {
      "races:lib::blur",   "races:lib::blur<float, 3>", "all:fill",   "races:*blur*", "races:*",
      "races:src/blur.cu", "races:blur.cu:41",          "races:tile", "races:*.cu:4*"};
  static const char *const others[] = {
      "bounds:fill",  "races:blu", "races:blur.cu:4", "races:lur.cu", "races:main.cu",
      "# races:fill", ""};
  for (size_t i = 0; i < RN_COUNT(matching); i++)
    assert_true(suppresses(matching[i]));
  for (size_t i = 0; i < RN_COUNT(others); i++)
    assert_false(suppresses(others[i]));
}

static void a_file_is_read_as_editors_save_it(void **state) {
  (void)state;
  bool matches;
  assert_true(suppresses("\xef\xbb\xbfraces:fill\r\n"));
  assert_true(suppresses("leaks:x\r\r \traces : fill\t# ours"));
  assert_false(parses("\xff\xfer\0a\0", 6, &matches));
  assert_contains(problem, "UTF-8");
  assert_false(parses("\r\n\r\nrace:k", 10, &matches));
  assert_contains(problem, "line 3 does not start with");
  assert_false(parses("races: ", 7, &matches));
  assert_contains(problem, "line 1 is not CHECK:PATTERN");
}

#define TWO_ARRAYS ".shared .align 4 .b8 first[16]; .shared .align 4 .b8 second[16];"
#define OVERRUN TWO_ARRAYS "st.shared.u32 [second], 1; st.shared.u32 [first + 16], 2;"

static void a_finding_names_the_array_and_a_remedy(void **state) {
  (void)state;
  assert_runs(OVERRUN);
  setenv("REIN_CPU_CHECK", "bounds", 1);
  assert_stops(ILLEGAL_ADDRESS, "write of 4 bytes at offset 16 of the 16-byte shared array `first`",
               OVERRUN);
  assert_says("Keep the index within");
  /* A repeat stops the kernel too. */
  assert_stops(ILLEGAL_ADDRESS, "out-of-bounds", OVERRUN);
  setenv("REIN_CPU_KEEP_GOING", "1", 1);
  assert_runs(OVERRUN);
  unsetenv("REIN_CPU_KEEP_GOING");
}

static void a_missing_file_of_suppressions_fails_the_launch(void **state) {
  (void)state;
  setenv("REIN_CPU_CHECK", "all", 1);
  setenv("REIN_CPU_SUPPRESSIONS", TEST_BUILD_DIR "/no such file", 1);
  assert_stops(INVALID_VALUE, "no such file", "");
  unsetenv("REIN_CPU_SUPPRESSIONS");
  assert_runs("");
}

/* The kernel is given two neighbouring views, and writes at an offset from the first. */
static rein_status write_from_view(size_t offset) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, whole);
  REIN_SCOPED(rein_buffer, first);
  REIN_SCOPED(rein_buffer, second);
  REIN_SCOPED(rein_function, write);
  assert_ok(rein_context_create((rein_device){REIN_CPU, 0}, 0, &context));
  assert_ok(rein_stream_create(context, NULL, &stream));
  assert_ok(rein_buffer_create(stream, 512, NULL, &whole));
  assert_ok(rein_buffer_view(whole, 0, 256, &first));
  assert_ok(rein_buffer_view(whole, 256, 256, &second));
  write = test_load_kernel(
      context,
      TEST_PTX_HEADER ".entry k(.param .u64 p, .param .u64 q, .param .u64 n) { .reg .b64 a, b, c;"
                      "ld.param.u64 a, [p]; ld.param.u64 b, [q]; ld.param.u64 c, [n];"
                      "add.u64 a, a, c; st.global.u32 [b], 1; st.global.u32 [a], 1; }",
      "k");
  assert_ok(rein_launch(stream, write, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)),
                        REIN_ARGS(first, second, offset)));
  return rein_stream_synchronize(stream);
}

static void a_kernel_must_stay_in_each_view(void **state) {
  (void)state;
  assert_ok(write_from_view(256));
  setenv("REIN_CPU_CHECK", "bounds", 1);
  assert_ok(write_from_view(252));
  assert_fails(write_from_view(256), REIN_ERROR_ILLEGAL_ADDRESS,
               "offset 256 of the 256-byte view in argument 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_rule_names_a_kernel_a_line_or_a_variable),
      cmocka_unit_test(a_file_is_read_as_editors_save_it),
      SWITCH_TEST(a_finding_names_the_array_and_a_remedy),
      SWITCH_TEST(a_missing_file_of_suppressions_fails_the_launch),
      SWITCH_TEST(a_kernel_must_stay_in_each_view),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
