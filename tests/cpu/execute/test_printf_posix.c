/* A kernel's printf. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "snippet.h"

static void declare_string(rn_text *text, const char *name, const char *value) {
  rn_text_printf(text, ".global .b8 %s[] = {", name);
  for (; *value; value++)
    rn_text_printf(text, "%d, ", *value);
  rn_text_printf(text, "0};\n");
}

/* `stores` fills the local array `a` with the arguments; %d5 is the address of "word". */
static void check_output(void **state, const char *format, const char *stores,
                         const char *expected) {
  RN_AT_EXIT(rn_text_free) rn_text declarations = {0};
  rn_text_printf(&declarations,
                 ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);\n");
  declare_string(&declarations, "format", format);
  declare_string(&declarations, "word", "word");
  char body[1024], output[512] = "";
  rn_format(body, sizeof body,
            ".local .align 8 .b8 a[64]; cvta.global.u64 %%d5, word; %s cvta.local.u64 %%d1, a;"
            "cvta.global.u64 %%d0, format; call (%%r0), vprintf, (%%d0, %%d1);",
            stores);
  FILE *capture = tmpfile();
  int saved = dup(STDOUT_FILENO);
  assert_true(capture && fflush(stdout) == 0 && dup2(fileno(capture), STDOUT_FILENO) >= 0);
  rein_context context = ((const test_device *)*state)->context;
  rein_status status = try_snippet(context, (snippet){body, declarations.data, .threads = 1});
  if (status == REIN_OK) status = rein_context_synchronize(context);
  assert_true(fflush(stdout) == 0 && dup2(saved, STDOUT_FILENO) >= 0);
  assert_true(pread(fileno(capture), output, sizeof output - 1, 0) >= 0);
  close(saved);
  fclose(capture);
  assert_ok(status);
  assert_string_equal(output, expected);
}

static void arguments_are_aligned_to_their_sizes(void **state) {
  check_output(state, "%d %lld %c %5.2f %#x %s 100%%\n",
               "st.local.u32 [a], -7; st.local.u64 [a+8], -5000000000; st.local.u32 [a+16], 65;"
               "st.local.f64 [a+24], 2.5; st.local.u32 [a+32], 255; st.local.u64 [a+40], %d5;",
               "-7 -5000000000 A  2.50 0xff word 100%\n");
  assert_results(1, 6);
}

static void widths_and_precisions_apply(void **state) {
  check_output(
      state, "[%-6s|%.2s|%+05d|%hd|%e|%p]\n",
      "st.local.u64 [a], %d5; st.local.u64 [a+8], %d5; st.local.u32 [a+16], 42;"
      "st.local.u32 [a+20], 65535; st.local.f64 [a+24], 1500.0; st.local.u64 [a+32], 0xabc;",
      "[word  |wo|+0042|-1|1.500000e+03|0xabc]\n");
}

static void a_format_cannot_write_to_the_host(void **state) {
  if (ON_GPU) skip();
  check_output(state, "%n %1$s %", "", "%n %1$s %");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(arguments_are_aligned_to_their_sizes),
      DEVICE_TEST(widths_and_precisions_apply),
      DEVICE_TEST(a_format_cannot_write_to_the_host),
  };
  return RUN_DEVICE_TESTS(tests);
}
