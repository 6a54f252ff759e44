/* Starting nvcc, and caching what it makes. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "compile/store.h"

#define NO_DEVICE ((rein_context){0})

/* Makes a script the only nvcc. "$real" in it is the real one, and "$here" the test's folder. */
static void put_nvcc(const char *here, const char *commands) {
  static rn_tool real;
  char text[3 * PATH_MAX];
  if (!*real.path) assert_ok(rn_tool_find(RN_TOOL_NVCC, 0, NULL, &real));
  snprintf(text, sizeof text, "#!/bin/sh\nreal='%s' here='%s'\n%s\n", real.path, here, commands);
  put_file("fake/bin/nvcc", text);
  assert_int_equal(chmod("fake/bin/nvcc", 0700), 0);
  snprintf(text, sizeof text, "%s/fake", here);
  setenv("REIN_CUDA_PATH", text, 1);
}

static void a_users_text_stays_text(void **state) {
  char scratch[PATH_MAX];
  const char *odd = "a $(touch ran) `touch ran`, 'b' \"c\" #d";
  RN_AT_EXIT(rn_text_free) rn_text path = {0};
  rn_text_printf(&path, "%s/v.h", odd);
  put_file(path.data, "#define V 1\n");
  snprintf(scratch, sizeof scratch, "%s/%s", (char *)*state, odd);
  setenv("TMPDIR", scratch, 1);
  const rein_source headers[] = {{"given/w.h", "#define W 1\n", 0}, {"../../out.h", "\n", 0}, {0}};
  const char *text = "#define H(name) <name>\n#include H(v.h)\n#include H(given/w.h)\n" STORES(
      "sizeof(TEXT) + F(V, W)");
  const rein_compile_desc *desc =
      REIN_COMPILE(.defines = REIN_STRINGS("TEXT=\"$(touch ran), `x` \\\\ '\"", "F(a,b)=(a + b)"),
                   .include_folders = REIN_STRINGS(odd), .headers = headers,
                   .options = REIN_STRINGS("--use_fast_math", "-default-device", "-std=c++17"),
                   BY_NVCC);
  for (int round = 0; round < 2; round++) {
    assert_int_equal(stored_by_source(path.data, text, desc), sizeof "$(touch ran), `x` \\ '" + 2);
    assert_int_equal(last_was_cached, round);
  }
  assert_string_equal(RUN("ls", "-A", odd)->out, "v.h\n");
  assert_false(test_file_exists("ran"));

  rein_image image;
  assert_fails(try_source("k.cu", text,
                          REIN_COMPILE(.options = REIN_STRINGS("-Xptxas=$(id)"), BY_NVCC), &image),
               REIN_ERROR_INVALID_VALUE, "to a shell");
}

static void the_cache_follows_nvccs_own_list_of_files(void **state) {
  const char *text = "#define H <v.h>\n#include H\n#include <system.h>\n" STORES("V + SYSTEM");
  const rein_compile_desc *desc = REIN_COMPILE(.include_folders = REIN_STRINGS("first", "second"));
  const char *edits[][2] = {{"second/v.h", "#define V 1\n"},
                            {"second/v.h", "#define V 2\n"},
                            {"first/v.h", "#define V 3\n"},
                            {"system/system.h", "#define SYSTEM 1\n"}};
  char system[PATH_MAX];
  snprintf(system, sizeof system, "%s/system", (char *)*state);
  setenv("CPLUS_INCLUDE_PATH", system, 1);
  put_file("system/system.h", "#define SYSTEM 0\n");
  for (size_t i = 0; i < 2 * RN_COUNT(edits); i++) {
    if (i % 2 == 0) put_file(edits[i / 2][0], edits[i / 2][1]);
    assert_int_equal(stored_by_source("k.cu", text, desc), i / 2 + 1);
    assert_int_equal(last_was_cached, i % 2);
  }
  unsetenv("CPLUS_INCLUDE_PATH");
}

static void a_file_that_appears_is_noticed(void **state) {
  const char *text = "#define H \"y/named.h\"\n#include H\n" STORES("V + ASKED + BY_HOST");
  const rein_compile_desc *desc = REIN_COMPILE(.include_folders = REIN_STRINGS("inc"), BY_NVCC);
  const char *edits[][2] = {{"inc/v.h", "#define V 1\n"},
                            {"y/v.h", "#define V 2\n"},
                            {"y/asked.h", ""},
                            {"host", "#!/bin/sh\nexec c++ -DBY_HOST=0+1 \"$@\"\n"}};
  char host[PATH_MAX];
  snprintf(host, sizeof host, "%s/host", (char *)*state);
  setenv("NVCC_CCBIN", host, 1);
  put_file("host", "#!/bin/sh\nexec c++ -DBY_HOST=0 \"$@\"\n");
  put_file("y/named.h", "#include \"v.h\"\n#if __has_include(\"asked.h\")\n#define ASKED 1\n"
                        "#else\n#define ASKED 0\n#endif\n");
  for (size_t i = 0; i < 2 * RN_COUNT(edits); i++) {
    if (i % 2 == 0) put_file(edits[i / 2][0], edits[i / 2][1]);
    assert_int_equal(chmod(host, 0700), 0);
    assert_int_equal(stored_by_source("k.cu", text, desc), i / 2 + 1);
    assert_int_equal(last_was_cached, i % 2);
  }
  unsetenv("NVCC_CCBIN");
}

/* The header has its first contents again by the time that rein looks. */
static void a_header_that_changed_and_changed_back_is_not_trusted(void **state) {
  const char *text = "#define H \"v.h\"\n#include H\n" STORES("V");
  put_file("v.h", "#define V 1\n");
  put_nvcc(*state,
           "[ -e \"$here/once\" ] || echo '#define V 2' >\"$here/v.h\"\n\"$real\" \"$@\"\n"
           "[ -e \"$here/once\" ] || echo '#define V 1' | tee \"$here/v.h\" >\"$here/once\"");
  assert_int_equal(stored_by_source("k.cu", text, NULL), 2);
  assert_int_equal(stored_by_source("k.cu", text, NULL), 1);
  assert_int_equal(stored_by_source("k.cu", text, NULL), 1);
  assert_true(last_was_cached);
  put_nvcc(*state, "exec \"$real\" \"$@\" # another nvcc");
  assert_int_equal(stored_by_source("k.cu", text, NULL), 1);
  assert_false(last_was_cached);
}

static void an_nvcc_that_fails_is_an_error(void **state) {
  rein_image image;
  const char *given = getenv("REIN_COMPILE_WORKER");
  char *helper = strdup(given ? given : "");
  for (int alone = 0; alone < 2; alone++) {
    setenv("REIN_COMPILE_WORKER", alone ? "/absent" : helper, 1);
    put_nvcc(*state, "kill -SEGV $$");
    assert_fails(try_source("k.cu", STORES("1"), NULL, &image), REIN_ERROR_COMPILER_CRASHED,
                 alone ? "nvcc crashed" : "signal 11");
    put_nvcc(*state, "PATH=/absent exec \"$real\" \"$@\"");
    assert_fails(try_source("k.cu", STORES("1"), NULL, &image), REIN_ERROR_NO_COMPILER,
                 "install g++");
    put_nvcc(*state, "exec \"$real\" \"$@\"");
    assert_int_equal(stored_by_source(alone ? "a.cu" : "b.cu", STORES("1"), NULL), 1);
  }
  setenv("REIN_COMPILE_WORKER", helper, 1);
  free(helper);
}

static void targets_and_options_reach_nvcc(void **state) {
  (void)state;
  const rein_source source = {"k.cu",
                              "extern \"C\" __global__ void k(float a, float *x) { *x = a; }", 0};
  const rein_jit_desc *jits[] = {REIN_JIT(.target = 90, .verbose = 1, .debug_info = 1),
                                 REIN_JIT(.target = 990)};
  for (size_t i = 0; i < RN_COUNT(jits); i++) {
    REIN_SCOPED(rein_image, image);
    rein_image_code code;
    rein_param_type type;
    const char *log;
    assert_ok(rein_compile(NO_DEVICE, &source, 1, REIN_COMPILE(BY_NVCC), jits[i], &image));
    assert_ok(rein_image_get_code(image, 0, &code));
    assert_int_equal(code.kind, i ? REIN_IMAGE_PTX : REIN_IMAGE_CUBIN);
    assert_in_range(code.target, 90, i ? 989 : 90);
    assert_ok(rein_image_param(image, 0, 0, NULL, NULL, &type));
    assert_int_equal(type, REIN_PARAM_FLOAT);
    assert_ok(rein_image_info_log(image, &log));
    assert_int_equal(strstr(log, "registers") == NULL, i);
  }
  rein_image image;
  assert_fails(
      rein_compile(NO_DEVICE, &source, 1, REIN_COMPILE(BY_NVCC), REIN_JIT(.target = 20), &image),
      REIN_ERROR_NOT_SUPPORTED, "not for sm_20");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SOURCE_TEST(a_users_text_stays_text),
      SOURCE_TEST(the_cache_follows_nvccs_own_list_of_files),
      SOURCE_TEST(a_file_that_appears_is_noticed),
      SOURCE_TEST(a_header_that_changed_and_changed_back_is_not_trusted),
      SOURCE_TEST(an_nvcc_that_fails_is_an_error),
      SOURCE_TEST(targets_and_options_reach_nvcc)};
  return has_tool(RN_TOOL_NVCC) ? RUN_SOURCE_TESTS(tests) : TEST_SKIPPED;
}
