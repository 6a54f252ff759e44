/* rein link, compile, inspect and cache. */
#include "compile/apply.h"

static const char *output_of(const test_result *result) {
  assert_exits(result, 0, "");
  return result->out;
}

static void inspect_lists_everything(void **state) {
  (void)state;
  assert_string_equal(output_of(RUN_REIN("inspect", FIXTURE("caller.o"))),
                      "kind: object\ntargets:\n  sm_80 ptx 9.0, compressed\n"
                      "  sm_80 cubin, compressed\n  sm_90 cubin, compressed\n"
                      "kernels:\n  apply(f32, i64, i32)\nfunctions: none\nglobals: none\n"
                      "undefined:\n  scale(float)\n    _Z5scalef\n  table\n");
  const char *json = output_of(RUN_REIN("inspect", "--json", FIXTURE("whole.sm_90.cubin")));
  assert_contains(json, "{\"kind\": \"cubin\", \"targets\": [{\"target\": \"sm_90\", "
                        "\"kind\": \"cubin\", \"ptx_version\": null, \"compressed\": false}],");
  assert_contains(json, "{\"offset\": 1, \"size\": 5000, \"type\": \"untyped\"}");
  assert_contains(json, "{\"name\": \"weights\", \"size\": 24}");
  assert_contains(json, "\"undefined\": []}\n");
  assert_exits(RUN_REIN("inspect", "absent"), 1, "absent");
  assert_exits(RUN_REIN("inspect"), 2, "");
}

static void link_on_the_cpu_writes_ptx(void **state) {
  (void)state;
  test_write_text("a.ptx", caller_ptx);
  test_write_text("b.ptx", scale_ptx);
  assert_exits(RUN_REIN("link", "a.ptx", "b.ptx", "--device", "cpu", "-o", "out"), 0, "");
  const char *listing = output_of(RUN_REIN("inspect", "out"));
  assert_contains(listing, "kind: ptx");
  assert_contains(listing, "undefined: none");
}

static void a_failure_leaves_the_output_alone(void **state) {
  (void)state;
  test_write_text("a.ptx", caller_ptx);
  test_write_text("out", "precious");
  assert_exits(RUN_REIN("link", "a.ptx", "--device", "cpu", "-o", "out"), 1, "_Z5scalef");
  assert_exits(RUN_REIN("link", "a.ptx", "--arch", "hopper", "-o", "out"), 2, "such as sm_80");
  assert_exits(RUN_REIN("link", "a.ptx", "-O", "5", "-o", "out"), 2, "");
  assert_exits(RUN_REIN("compile", "a.ptx", "a.ptx", "--ptx", "-o", "out"), 2, "one FILE");
  assert_exits(RUN_REIN("compile", "a.ptx", "--arch", "sm_80", "-o", "out"), 1, "not CUDA C");
  assert_file_equal("out", "precious", 8);
}

static void source_works_wherever_a_file_is_taken(void **state) {
  (void)state;
  if (!has_tool(RN_TOOL_NVRTC) || !has_tool(RN_TOOL_NVJITLINK)) skip();
  test_write_text("t.cu", "template <class T> __global__ void fill(T *x) { *x = VALUE; }");
  assert_string_equal(output_of(RUN_REIN("compile", "t.cu", "-DVALUE=2", "--name", "fill<int>",
                                         "--arch", "sm_90", "-o", "t.ptx")),
                      "fill<int>\t_Z4fillIiEvPT_\n");
  assert_contains(output_of(RUN_REIN("inspect", "t.ptx")), "sm_90 ptx");
  assert_contains(output_of(RUN_REIN("inspect", FIXTURE("caller.cu"))), "apply(f32, i64, i32)");

  assert_exits(RUN_REIN("compile", "-c", FIXTURE("caller.cu"), "--arch", "sm_90", "-o", "c"), 0,
               "");
  assert_exits(RUN_REIN("link", "c", FIXTURE("scale.cu"), "--arch", "sm_90", "-v", "-o", "all"), 0,
               "registers");
  assert_contains(output_of(RUN_REIN("inspect", "all")), "sm_90 cubin\nkernels:\n  apply(");
}

static void ptx_never_goes_into_a_cubin_in_silence(void **state) {
  (void)state;
  test_write_text("b.ptx", scale_ptx);
  assert_exits(RUN_REIN("link", "b.ptx", "--device", "cpu", "-o", "b.cubin"), 0, "will hold PTX");
  if (!has_tool(RN_TOOL_NVRTC)) skip();
  assert_exits(RUN_REIN("compile", FIXTURE("whole.cu"), "--arch", "sm_990", "-o", "k.CUBIN"), 0,
               "will hold PTX");
}

static void a_terminal_shows_progress(void **state) {
  (void)state;
  if (RUN("sh", "-c", "command -v script")->status != 0) skip();
  test_write_text("a.ptx", caller_ptx);
  test_write_text("b.ptx", scale_ptx);
  setenv("TERM", "xterm", 1);
  setenv("REIN", TEST_REIN, 1);
  const char *command = "\"$REIN\" link a.ptx b.ptx --device cpu -o out";
  assert_contains(output_of(RUN("script", "-qec", command, "/dev/null")), "compiled 2 of 2");
  assert_string_equal(RUN("sh", "-c", command)->err, "");
}

static void cache_shows_and_clears(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  setenv("REIN_CACHE_DIR", "a \"cache\"", 1);
  for (int round = 0; round < 2; round++)
    assert_exits(RUN_REIN("compile", FIXTURE("scale.cu"), "--arch", "sm_80", "-o", "out"), 0, "");
  const char *json = output_of(RUN_REIN("cache", "--json"));
  assert_contains(json, "{\"folder\": \"a \\\"cache\\\"\", \"enabled\": true, \"entries\": 1,");
  assert_contains(json, "\"hits\": 1, \"misses\": 1}");
  assert_exits(RUN_REIN("cache", "purge"), 2, "rein cache clear");
  assert_contains(output_of(RUN_REIN("cache", "clear")), "entries  0\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(inspect_lists_everything),
                                     SCRATCH_TEST(link_on_the_cpu_writes_ptx),
                                     SCRATCH_TEST(a_failure_leaves_the_output_alone),
                                     SCRATCH_TEST(source_works_wherever_a_file_is_taken),
                                     SCRATCH_TEST(ptx_never_goes_into_a_cubin_in_silence),
                                     SCRATCH_TEST(a_terminal_shows_progress),
                                     SCRATCH_TEST(cache_shows_and_clears)};
  use_empty_cache();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
