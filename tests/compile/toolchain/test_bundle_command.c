/* rein bundle, and the fatbins of rein compile and rein link. */
#include <sys/stat.h>

#include "compile/apply.h"

#define BUNDLE(...) RUN_REIN("bundle", "--arch", "sm_80", __VA_ARGS__)

static void assert_file_contains(const char *path, const char *words) {
  char *text = test_read_file(path, NULL);
  assert_contains(text, words);
  free(text);
}

static void several_targets_give_a_fatbin(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  SKIP_WITHOUT(RN_TOOL_NVJITLINK);
  test_write_text("a.cu", "__device__ int two(); __global__ void k(int *o) { *o = two(); }");
  test_write_text("b.cu", "__device__ int two() { return 2; }");
  assert_exits(RUN_REIN("link", "a.cu", "b.cu", "--arch=90", "--arch=80", "--arch=86", "--arch=90",
                        "-o", "k"),
               0, "");
  assert_contains(RUN_REIN("inspect", "k")->out,
                  "  sm_80 cubin, compressed\n  sm_86 cubin, compressed\n  sm_90 cubin, "
                  "compressed\n  sm_80 ptx");
  assert_exits(RUN_REIN("compile", "-c", "b.cu", "--arch=80", "-o", "b.fatbin"), 0, "");
  assert_exits(RUN_REIN("link", "a.cu", "b.fatbin", "--arch=80", "-o", "k.fatbin"), 0, "");
  assert_contains(RUN_REIN("inspect", "k.fatbin")->out, "kind: fatbin");
  assert_exits(RUN_REIN("run", "k.fatbin", "--device=cpu", "--kernel=k", "--grid=1", "--block=1",
                        "--arg=out:4:o"),
               0, "");
  assert_file_equal("o", &(int){2}, sizeof(int));
  assert_exits(RUN_REIN("compile", "-c", "b.cu", "--arch=80", "-o", "b.cubin"), 0, "");
  assert_exits(RUN_REIN("link", "a.cu", "b.cubin", "--arch=80", "-o", "k.fatbin"), 0, "has no PTX");
  assert_exits(RUN_REIN("link", "a.cu", "b.cubin", "--arch=80", "--arch=90", "-o", "k"), 1,
               "for sm_90");
  assert_exits(RUN_REIN("compile", "b.cu", "--arch=80", "--arch=90", "-o", "b.ptx"), 2,
               "one --arch");
}

static void the_output_is_the_same_anywhere(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  const char *source = "#include \"a $#.h\"\n__global__ void k(pair p) {}";
  mkdir("sub", 0700);
  test_write_text("it's *.cu", source);
  test_write_text("sub/it's *.cu", source);
  test_write_text("sub/a $#.h", "struct pair { int a, b; };");
  assert_exits(BUNDLE("it's *.cu", "-Isub", "--no-cache", "-o", "2 my-k"), 0, "");
  assert_exits(BUNDLE("sub/it's *.cu", "--no-cache", "-o", "sub/2 my-k.c", "--depfile=rule"), 0,
               "");
  assert_exits(RUN("cmp", "2 my-k.c", "sub/2 my-k.c"), 0, "");
  assert_exits(RUN("cmp", "2 my-k.h", "sub/2 my-k.h"), 0, "");
  assert_file_contains("2 my-k.h", "n2_my_k_pair p);");
  assert_file_contains("rule", "sub/a\\ $$\\#.h:\n");
}

static void what_c_cannot_express_is_refused(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  test_write_text("k.cu",
                  "struct S { void (*f)(); }; struct V { __device__ virtual void f() {} };\n"
                  "__global__ void a(int, S s) {} __global__ void b(V v) {}\n"
                  "__global__ void c(int &r) {} __global__ void d() {}");
  assert_exits(BUNDLE("k.cu", "-o", "k"), 1, "parameter 2, S s, is a struct whose member");
  assert_exits(BUNDLE("k.cu", "-o", "k", "--skip=a"), 1, "virtual");
  assert_exits(BUNDLE("k.cu", "-o", "k", "--skip=a", "--skip=b"), 1, "a reference");
  assert_exits(BUNDLE("k.cu", "-o", "k", "--skip=e"), 1, "no such kernel");
  assert_false(test_file_exists("k.h"));
  assert_exits(BUNDLE("k.cu", "-o", "k", "--skip=a", "--skip=b", "--skip=c"), 0, "");
  assert_file_contains("k.h", "k_d(");
}

static void a_gap_that_no_alignment_explains_is_padded(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  test_write_text("k.cu", "struct S { int : 32; int a; }; __global__ void k(S s) {}");
  assert_exits(BUNDLE("k.cu", "-o", "k"), 0, "");
  assert_file_contains("k.h", "char padding[4];\n  int a;");
  test_write_text("k.cu", "struct S { struct { alignas(16) char a; alignas(8) int b; }; char z; };"
                          "__global__ void k(S s) {}");
  assert_exits(BUNDLE("k.cu", "-o", "k"), 0, "");
  assert_exits(RUN("cc", "-fsyntax-only", ("-I" TEST_SOURCE_DIR "/../include"), "k.c"), 0, "");
}

static void a_users_file_is_kept(void **state) {
  (void)state;
  test_write_text("k.c", "int mine;");
  assert_exits(BUNDLE("k.cu", "-o", "k"), 1, "did not write it");
  assert_file_equal("k.c", "int mine;", 9);
  assert_exits(BUNDLE("k.cu", "-o", "a\"b"), 2, "cannot name");
}

#define BEST(problem, variant) "0\t" problem "\t" variant "\tbest\t0\t0\t0\t0\t0\t\t0\n"

static void the_tuners_choices_are_compiled_in(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  test_write_text(
      "k.cu",
      "__device__ char tile[TILE]; template <class T> __global__ void k(T *x, T v) { *x = v; }");
  assert_exits(RUN_REIN("tune", "k.cu", "--device=cpu", "--kernel=k<T>", "--param=TILE=24",
                        "--param=T=unsigned int", "--grid=1", "--block=1", "--arg=out:4xu32",
                        "--arg=u32:1", "--export=real"),
               0, "");
  assert_exits(BUNDLE("k.cu", "--tuned=real", "--name=k<T>", "-o", "b"), 0, "");
  assert_file_contains("b.h", "#define B_TILE 24\n#define B_T \"unsigned int\"");
  assert_file_contains("b.h", "char tile[24]");
  assert_file_contains("b.h", "unsigned v);");
  test_write_text("two", "rein tuning 1\n" BEST("N=1", "TILE=2") BEST("N=2", "TILE=4")
                             BEST("N=2", "TILE=8"));
  assert_exits(BUNDLE("k.cu", "--tuned=two", "-o", "b"), 1, "--key");
  assert_exits(BUNDLE("k.cu", "--tuned=two", "--key=N=3", "-o", "b"), 1, "no choice");
  assert_exits(BUNDLE("k.cu", "--tuned=k.cu", "-o", "b"), 1, "tuning results");
  assert_exits(BUNDLE("k.cu", "--tuned=two", "--key=N=2", "-o", "b"), 0, "");
  assert_file_contains("b.h", "char tile[8]");
}

int main(void) {
  if (!test_file_exists(TEST_REIN)) return TEST_SKIPPED;
  const struct CMUnitTest tests[] = {SCRATCH_TEST(several_targets_give_a_fatbin),
                                     SCRATCH_TEST(the_output_is_the_same_anywhere),
                                     SCRATCH_TEST(what_c_cannot_express_is_refused),
                                     SCRATCH_TEST(a_gap_that_no_alignment_explains_is_padded),
                                     SCRATCH_TEST(a_users_file_is_kept),
                                     SCRATCH_TEST(the_tuners_choices_are_compiled_in)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
