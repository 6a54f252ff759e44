/* rein tune and rein profile. */
#include <stdlib.h>

#include "support/command.h"
#include "support/suite.h"
#include "toolkit/toolkit.h"

/* The hang ends by itself after a while, in case nothing kills it. */
static const char code[] = "typedef float real;\n"
                           "__constant__ float gain;\n"
                           "extern \"C\" __global__ void k(real *out, int *scratch, int n) {\n"
                           "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                           "  if (MODE == 1) out[(size_t)n << 32] = 1;\n"
                           "  unsigned long long start, now;\n"
                           "  asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(start));\n"
                           "  do asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(now));\n"
                           "  while (MODE == 2 && now - start < 20000000000);\n"
                           "  out[i] = (i + gain) * (MODE == 3 ? 1.000001f : 1);\n"
                           "  if (i == 0) *scratch = MODE == 4;\n"
                           "}\n";

#define KERNEL                                                                                     \
  "k.cu", "--kernel", "k", "--grid", "64/BLOCK", "--block", "BLOCK", "--arg", "out:256:out.bin",   \
      "--arg", "out:1xi32", "--arg", "i32:64"
#define TUNE(...) RUN_REIN("tune", KERNEL, __VA_ARGS__)

static int setup(void **state) {
  test_scratch_enter(state);
  setenv("REIN_CACHE_DIR", "cache", 1);
  setenv("REIN_CACHE", "on", 1);
  test_write_text("k.cu", code);
  return 0;
}
#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, test_scratch_leave)

static const char *output_of(const test_result *result) {
  assert_exits(result, 0, "");
  return result->out;
}

static void a_second_run_times_nothing(void **state) {
  (void)state;
  const char *out = output_of(TUNE("--param=MODE=0", "--param=BLOCK=32,64,48"));
  assert_contains(out, "rank  MODE  BLOCK      median  vs best\n   1     0");
  assert_contains(out, "   -     0     48  wrong: argument 1 differs from MODE=0 BLOCK=32");
  assert_contains(out, "2 of these 3 were timed in this run");
  out = output_of(TUNE("--param=MODE=0", "--param=BLOCK=64,48", "--json"));
  assert_contains(out, "{\"best\": {\"MODE\": 0, \"BLOCK\": 64}, \"timed\": 0, \"complete\": true");
  assert_contains(out, "{\"params\": {\"MODE\": 0, \"BLOCK\": 48}, \"outcome\": \"wrong\"");
  assert_contains(output_of(TUNE("--param=MODE=0", "--param=BLOCK=64,16", "--json")),
                  "\"timed\": 1,");
  assert_contains(
      output_of(TUNE("--param=MODE=0", "--param=BLOCK=64", "--json", "--set=gain=f32:2")),
      "\"timed\": 1,");
  assert_false(test_file_exists("out.bin"));
}

static void a_fault_or_a_hang_does_not_end_the_search(void **state) {
  (void)state;
  setenv("REIN_CACHE", "off", 1);
  const char *out =
      output_of(TUNE("--param=MODE=1,0,2", "--param=BLOCK=64,32",
                     "--constraint=MODE != 2 || BLOCK == 64", "--timeout=2", "--retune", "--json"));
  assert_contains(out, "{\"best\": {\"MODE\": 0, ");
  assert_contains(out, "\"timed\": 2,");
  assert_contains(out, "{\"MODE\": 1, \"BLOCK\": 32}, \"outcome\": \"faulted\"");
  assert_contains(out, "{\"MODE\": 2, \"BLOCK\": 64}, \"outcome\": \"hung\"");
}

static void with_no_winner_it_fails_and_lists_why(void **state) {
  (void)state;
  const test_result *result = TUNE("--param=MODE=1", "--param=BLOCK=64,2048", "--json");
  assert_exits(result, 1, "none of the 2 variants is right");
  assert_contains(result->out, "{\"best\": null");
  assert_contains(result->out, "\"outcome\": \"not_launched\"");
}

static void options_say_how_to_compare(void **state) {
  (void)state;
  float expected[64];
  for (int i = 0; i < 64; i++)
    expected[i] = (float)i + 2;
  test_write_file("expected.bin", expected, sizeof expected);
#define MODES "--param=MODE=0,3,4", "--param=BLOCK=64", "--set=gain=f32:2"
  const char *out = output_of(TUNE(MODES));
  assert_contains(out, "give its type");
  assert_contains(out, "wrong: argument 2");
  assert_null(strstr(output_of(TUNE(MODES, "--type=1=f32", "--ignore=2")), "wrong"));
  assert_contains(output_of(TUNE(MODES, "--type=1=f32", "--rtol=0", "--reference=1=expected.bin")),
                  "the reference: element 0 is 2.0000019");
  assert_exits(TUNE(MODES, "--reference=2=expected.bin"), 1,
               "has 256 bytes, but the argument has 4");
  assert_exits(TUNE(MODES, "--ignore=3"), 2, "a buffer among the arguments");
  assert_exits(TUNE(MODES, "--budget=soon"), 2, "--budget soon");
  assert_exits(TUNE(MODES, "--set=missing=f32:1"), 1, "missing");
  assert_exits(TUNE("--param=MODE=0", "--param=BLOKC=64"), 1, "BLOCK is not a parameter");
}

static void results_are_exported_and_imported(void **state) {
  (void)state;
#define PLAIN "--param=MODE=0", "--param=BLOCK=32,64", "--key=a \"key\"", "--json"
  assert_contains(output_of(TUNE(PLAIN, "--store=store", "--export=shipped")), "\"timed\": 2,");
  assert_contains(output_of(TUNE(PLAIN, "--import=shipped")),
                  "\"timed\": 0, \"complete\": true, \"key\": \"a \\\"key\\\"\"");
  assert_exits(TUNE(PLAIN, "--store=k.cu"), 1, "does not hold tuning results");
  assert_file_equal("k.cu", code, strlen(code));
}

static const char twice[] =
    "for i in 1 2; do \"$0\" run k.cu -DMODE=0 --kernel k --grid 1 --block 64 --arg out:64xf32 "
    "--arg out:1xi32 --arg i32:64 --print 2; done; exit 3";
#define RUN_TWICE "sh", "-c", twice, TEST_REIN

static void a_profile_covers_every_process(void **state) {
  (void)state;
  const test_result *result = RUN_REIN("profile", "-o", "trace.json", "--", RUN_TWICE);
  assert_exits(result, 3, "");
  assert_contains(result->out, "0\n0\n    calls       total      median   share  kernel\n");
  assert_contains(result->out, "%  k\n");
  assert_contains(result->out, ":0 sat idle for ");
  char *trace = test_read_file("trace.json", NULL);
  assert_contains(trace, "\"name\":\"cache hit\"");
  assert_contains(trace, "}\n]}\n");
  free(trace);
  result = RUN_REIN("profile", "--json", RUN_TWICE);
  assert_exits(result, 3, "0\n0\n");
  assert_contains(result->out, "{\"kernels\": [{\"name\": \"k\", \"calls\": 2, ");
}

/* Two kernels overlap from 10 to 40, and the device is idle from then until 90. */
static void a_profile_adds_up(void **state) {
  (void)state;
#define SPAN(name, ts, dur)                                                                        \
  "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"" name "\",\"ts\":" #ts ",\"dur\":" #dur            \
  ",\"args\":{\"device\":\"gpu:0\"}},\n"
  test_write_text(
      "given",
      "{\"traceEvents\":[\n" SPAN("a", 90, 5) SPAN("b", 20, 20) SPAN("a", 10, 15)
          SPAN("a", 95,
               10) "{\"ph\":\"i\",\"cat\":\"note\",\"name\":\"mind this\"},\n{\"ph\":\"X\",\"ca");
  const test_result *result = RUN_REIN("profile", "sh", "-c", "cp given \"$REIN_TRACE\"");
  assert_exits(result, 0, "rein: mind this");
  assert_contains(result->out, "        3    30.00 us    10.00 us   60.0%  a\n"
                               "        1    20.00 us    20.00 us   40.0%  b\n");
  assert_contains(result->out, "gpu:0 sat idle for 50.00 us, 52.6% of the 95.00 us");
}

static void a_profile_of_nothing_says_why(void **state) {
  (void)state;
  test_write_text("trace.json", "kept");
  assert_exits(RUN_REIN("profile", "-o", "trace.json", "true"), 1, "must use rein");
  assert_file_equal("trace.json", "kept", 4);
  assert_exits(RUN_REIN("profile", "./missing"), 127, "cannot run");
}

static void a_repeat_reports_rates(void **state) {
  (void)state;
#define RUN_K                                                                                      \
  "run", "k.cu", "-DMODE=0", "--kernel=k", "--grid=1", "--block=64", "--arg=out:64xf32",           \
      "--arg=out:1xi32", "--arg=i32:64"
  const char *out = output_of(RUN_REIN(RUN_K, "--repeat=7", "--bytes=256", "--cold-l2", "--json"));
  assert_contains(out, "\"launches\": 7,");
  assert_contains(out, "\"bytes_per_second\": ");
  assert_contains(output_of(RUN_REIN(RUN_K, "--repeat=7", "--operations=64")), " G operations/s");
  assert_exits(RUN_REIN(RUN_K, "--bytes=256"), 2, "add --repeat");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_second_run_times_nothing),
      TEST(a_fault_or_a_hang_does_not_end_the_search),
      TEST(with_no_winner_it_fails_and_lists_why),
      TEST(options_say_how_to_compare),
      TEST(results_are_exported_and_imported),
      TEST(a_profile_covers_every_process),
      TEST(a_profile_adds_up),
      TEST(a_profile_of_nothing_says_why),
      TEST(a_repeat_reports_rates),
  };
  test_find_device();
  if (rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &(rn_tool){0}) != REIN_OK) return TEST_SKIPPED;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
