/* What becomes of the options of nvcc and of a linker. */
#include <stdlib.h>
#include <string.h>

#include "shims/hooks/linker.h"
#include "shims/hooks/nvcc.h"
#include "support/command.h"

static void expect_text(char *got, const char *want) {
  assert_string_equal(got ? got : "", want);
  free(got);
}

static void expect_nvcc(const char *given, const char *left, const char *first,
                        const char *second) {
  rn_words words = {0};
  rn_nvcc_request request = {0};
  rn_words_split(given, &words);
  rn_nvcc_strip(&words, &request);
  if (left) expect_text(rn_words_join(&words), left);
  expect_text(rn_nvcc_target(&request, false), first);
  expect_text(rn_nvcc_target(&request, true), second);
  rn_words_free(&words);
}

#define BOTH(virtual, real)                                                                        \
  "-gencode=arch=compute_" virtual ",code=[sm_" real ",compute_" virtual "]"

static void nvcc_gets_one_architecture_that_the_device_runs(void **state) {
  (void)state;
  expect_nvcc("-c a.cu", "-c a.cu", "", "");
  expect_nvcc("-arch native a.cu", "a.cu", BOTH("80", "80"), "");
  expect_nvcc("--gpu-architecture=all-major", "", BOTH("80", "80"), "");
  expect_nvcc("-arch=sm_90a", "", BOTH("80", "90"), BOTH("90a", "90a"));
  expect_nvcc("-arch compute_120 -O3 -code sm_120,sm_86", "-O3", BOTH("80", "86"),
              BOTH("86", "86"));
  expect_nvcc(
      "-gencode arch=compute_90,code=sm_90 --generate-code=arch=compute_60,code=[sm_60,sm_75]", "",
      BOTH("75", "75"), BOTH("80", "80"));
  expect_nvcc("-dlto -gencode arch=compute_80,code=lto_80", "", BOTH("80", "80"), "");
  expect_nvcc("-ptx -arch=sm_89", "-ptx", "-arch=compute_80", "-arch=compute_89");
  expect_nvcc("--cubin -arch sm_80", "--cubin", "-gencode=arch=compute_80,code=sm_80", "");
  expect_nvcc("-x cu - -arch=sm_90", "-x cu -", BOTH("80", "90"), "");
}

static void what_is_not_an_architecture_of_nvccs_stays(void **state) {
  (void)state;
  const char *given = "-Xptxas -arch=sm_90 -arch=banana -DA=\"sm_90 x\" -optf absent -arch";
  expect_nvcc(given, given, "", "");
}

static void files_of_options_are_copied_and_changed(void **state) {
  (void)state;
  test_write_text("outer", "-I\"a b\"\n--options-file inner -w");
  test_write_text("inner", "-arch=sm_86 -DX=\\\"y\\\"");
  test_write_text("plain", "-O2");
  test_write_text("endless", "-optf endless");
  rn_words words = {0}, outer = {0}, inner = {0};
  rn_nvcc_request request = {0};
  rn_words_split("-optf=plain,outer", &words);
  rn_nvcc_strip(&words, &request);
  assert_int_equal(request.architecture, 86);
  assert_contains(words.at[0].text, "-optf=plain,/");
  assert_true(rn_words_read(strchr(words.at[0].text, ',') + 1, &outer));
  assert_string_equal(outer.at[0].spelling, "-I\"a b\"");
  assert_true(rn_words_read(outer.at[2].text, &inner));
  expect_text(rn_words_join(&inner), "-DX=\\\"y\\\"");
  rn_words_free(&words);
  rn_words_free(&outer);
  rn_words_free(&inner);
  expect_nvcc("-optf endless", "-optf endless", "", "");
}

static void expect_linker(const char *given, const char *want) {
  rn_words words = {0};
  rn_words_split(given, &words);
  rn_linker_redirect(&words, "/r n");
  expect_text(rn_words_join(&words), want);
  rn_words_free(&words);
}

#define OURS "/r\\ n/libcudart13_static.a"

static void a_linker_gets_reins_runtime(void **state) {
  (void)state;
  expect_linker("a.o -lcudadevrt -lcudart_static -lrt", "a.o -lcudadevrt " OURS " -lrt");
  expect_linker("-l cudart_static /usr/lib/libcudart_static.a", OURS " " OURS);
  expect_linker("-o libcudart_static.a mylibcudart_static.a",
                "-o libcudart_static.a mylibcudart_static.a");
  expect_linker("-lcudart", "-lcudart --enable-new-dtags");
  expect_linker("/a/libcudart.so.12", "/a/libcudart.so.12 --enable-new-dtags");
  expect_linker("-lcuda", "-lcuda -L /r\\ n");

  assert_exits(RUN("sh", "-c", "mkdir 12; touch 12/libcudart_static.a 12/libcudart.so.12"), 0, "");
  expect_linker("-lcudart_static -L. -L 12", "/r\\ n/libcudart12_static.a -L. -L 12");
  expect_linker("12/libcudart_static.a", "/r\\ n/libcudart12_static.a");

  rn_words words = {0}, inner = {0};
  test_write_text("inputs", "'a b.o' -l:libcudart_static.a");
  rn_words_split("@inputs", &words);
  rn_linker_redirect(&words, "/r n");
  assert_true(rn_words_read(words.at[0].text + 1, &inner));
  expect_text(rn_words_join(&inner), "'a b.o' " OURS);
  rn_words_free(&words);
  rn_words_free(&inner);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(nvcc_gets_one_architecture_that_the_device_runs),
      SCRATCH_TEST(what_is_not_an_architecture_of_nvccs_stays),
      SCRATCH_TEST(files_of_options_are_copied_and_changed),
      SCRATCH_TEST(a_linker_gets_reins_runtime),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
