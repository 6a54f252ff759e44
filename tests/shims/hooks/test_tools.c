/* Real compilers and programs under `rein exec`, and the settings that `rein env` prints. */
#include <stdlib.h>
#include <string.h>

#include "support/command.h"

#define EXEC(...) RUN_REIN("exec", "--", __VA_ARGS__)

/* In the script, $0 is rein. */
static const test_result *shell(const char *script) {
  return RUN("sh", "-ec", script, TEST_REIN);
}

static void require_nvcc(void) {
  if (shell("nvcc --list-gpu-code | grep -qx sm_90")->status != 0) skip();
}

static const test_result *run_kernel_of(const char *file) {
  return RUN_REIN("run", file, "--device", "cpu", "--kernel", "k", "--grid", "1", "--block", "1",
                  "--arg", "out:4:result");
}

static void expect_stores(const char *file, int value) {
  assert_exits(run_kernel_of(file), 0, "");
  assert_file_equal("result", &value, sizeof value);
}

static void cubins_keep_their_ptx(void **state) {
  (void)state;
  require_nvcc();
  test_write_text("k.cu", "extern \"C\" __global__ void k(int *p) { *p = __CUDA_ARCH__; }");
  assert_exits(EXEC("nvcc", "-cubin", "-arch=sm_90", "k.cu"), 0, "");
  expect_stores("k.cubin", 800);
  assert_exits(RUN("nvcc", "-ptx", "-arch=sm_90", "k.cu"), 0, "");
  assert_exits(RUN("ptxas", "-arch=sm_90", "k.ptx", "-o", "bare.cubin"), 0, "");
  assert_exits(run_kernel_of("bare.cubin"), 1, "build it again under `rein exec`");
  assert_exits(EXEC("ptxas", "-arch=sm_90", "k.ptx", "-o", "kept.cubin"), 0, "");
  expect_stores("kept.cubin", 900);
}

static void reins_own_compiling_keeps_its_target(void **state) {
  (void)state;
  require_nvcc();
  test_write_text("k.cu", "extern \"C\" __global__ void k(int *p) { *p = __CUDA_ARCH__; }");
  assert_exits(EXEC("env", "REIN_CACHE=off", TEST_REIN, "compile", "k.cu", "--compiler", "nvcc",
                    "--arch", "sm_90", "-o", "k.ptx"),
               0, "");
  expect_stores("k.ptx", 900);
}

static void a_source_that_needs_its_architecture_gets_it(void **state) {
  (void)state;
  require_nvcc();
  test_write_text("k.cu", "static_assert(__CUDA_ARCH__ == 900, \"needs Hopper\");\n"
                          "extern \"C\" __global__ void k(int *p) { *p = 9; }");
  const test_result *result = EXEC("env", "NVCC_APPEND_FLAGS=-arch=sm_90", "nvcc", "-ptx", "k.cu");
  assert_exits(result, 0, "");
  assert_string_equal(result->err, "");
  expect_stores("k.ptx", 9);
  result = EXEC("nvcc", "-ptx", "-arch=sm_86", "k.cu");
  assert_int_not_equal(result->status, 0);
  assert_contains(result->err, "needs Hopper");
}

static void nvidias_own_runtime_is_explained_once(void **state) {
  (void)state;
  require_nvcc();
  test_write_text("main.c",
                  "int cudaFree(void *); int main() { cudaFree(0); return !cudaFree(0); }");
  assert_exits(RUN("nvcc", "main.c", "-o", "prebuilt"), 0, "");
  const test_result *result = EXEC("./prebuilt");
  assert_exits(result, 0, "prebuilt has NVIDIA's CUDA runtime linked into it");
  assert_string_equal(strchr(result->err, '\n'), "\n");
}

/* The stand-in for NVRTC gives the number of its options. */
static void a_compiler_is_found_however_it_is_loaded(void **state) {
  (void)state;
  test_write_text("compiler.c", "int nvrtcCompileProgram(void *p, int n, char **o) { return n; }");
  test_write_text("user.c", "int nvrtcCompileProgram(void *, int, char **);\n"
                            "char *options[] = {\"-arch=sm_90\", \"-G\"};\n"
                            "int linked(int n) { return nvrtcCompileProgram(0, n, options); }");
  test_write_text(
      "main.c", "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n"
                "int main(void) {\n"
                "  int absent = !dlsym(RTLD_DEFAULT, \"nvrtcCompileProgram\");\n"
                "  void *user = dlopen(\"./user.so\", RTLD_NOW);\n"
                "  int (*linked)(int) = dlsym(user, \"linked\");\n"
                "  int (*opened)(void *, int, char **) = dlsym(user, \"nvrtcCompileProgram\");\n"
                "  char **options = dlsym(user, \"options\");\n"
                "  printf(\"%d %d %d %d\", absent, linked(1), linked(2), opened(0, 1, options));\n"
                "  return dlsym(RTLD_NEXT, \"dlsym\") != dlsym(RTLD_DEFAULT, \"dlsym\");\n"
                "}");
  assert_exits(shell("cc -shared -fPIC compiler.c -o compiler.so; cc main.c -ldl; "
                     "cc -shared -fPIC user.c ./compiler.so -o user.so"),
               0, "");
  assert_string_equal(RUN("./a.out")->out, "1 1 2 1");
  const test_result *result = EXEC("./a.out");
  assert_string_equal(result->out, "1 2 2 2");
  assert_exits(result, 0, ""); /* RTLD_NEXT starts after the caller, not after the hook */
}

static void a_program_with_a_sanitizer_still_starts(void **state) {
  (void)state;
  test_write_text("main.c", "int main(void) { return 0; }");
  if (shell("cc -fsanitize=address main.c; setarch -R ./a.out")->status != 0) skip();
  assert_exits(EXEC("setarch", "-R", "./a.out"), 0, "");
}

static void env_prints_what_exec_sets(void **state) {
  (void)state;
  assert_exits(shell("export LD_LIBRARY_PATH=\"/it's \\$(a) b\"; "
                     "ours() { grep -E '^(LD_LIBRARY_PATH|LD_PRELOAD|REIN_LOG)=' | sort; }; "
                     "\"$0\" exec env | ours >applied; grep -qF \":$LD_LIBRARY_PATH\" applied; "
                     "\"$0\" env --plain | sort | cmp - applied; "
                     "eval \"$(\"$0\" env)\"; env | ours | cmp - applied; "
                     "\"$0\" exec env | ours | cmp - applied"),
               0, "");
  assert_exits(RUN("env", "LD_LIBRARY_PATH=a\nB=c", TEST_REIN, "env", "--plain"), 1, "line break");
}

static void rein_may_live_in_a_folder_with_a_space(void **state) {
  (void)state;
  const test_result *result = shell("mkdir 'a b'; cp -R \"$0\" \"${0%/*}/drop-in\" 'a b'; "
                                    "'a b/rein' exec cat /proc/self/maps");
  assert_contains(result->out, "a b/drop-in/librein-hooks.so");
  assert_string_equal(result->err, "");
}

int main(void) {
  unsetenv("REIN_LOG");
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(cubins_keep_their_ptx),
      SCRATCH_TEST(reins_own_compiling_keeps_its_target),
      SCRATCH_TEST(a_source_that_needs_its_architecture_gets_it),
      SCRATCH_TEST(nvidias_own_runtime_is_explained_once),
      SCRATCH_TEST(a_compiler_is_found_however_it_is_loaded),
      SCRATCH_TEST(a_program_with_a_sanitizer_still_starts),
      SCRATCH_TEST(env_prints_what_exec_sets),
      SCRATCH_TEST(rein_may_live_in_a_folder_with_a_space),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
