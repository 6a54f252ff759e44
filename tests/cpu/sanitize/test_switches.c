/* The checks and limits that environment variables turn on. */
#include <stdlib.h>

#include "private.h"

#define OWN_AND_OTHER(flip)                                                                        \
  "mad.lo.u32 %r1, %t, 4, %s; xor.b32 %r2, %t, " flip "; mad.lo.u32 %r2, %r2, 4, %s;"
#define WRITE "st.shared.u32 [%r1], %t;"
#define READ "ld.shared.u32 %r0, [%r2];"

static void races_in_shared_memory_are_found(void **state) {
  (void)state;
  assert_runs(OWN_AND_OTHER("1") WRITE READ, .threads = 64);
  setenv("REIN_CPU_CHECK", "races", 1);
  assert_stops(LAUNCH_FAILED, "race with the write by thread (1,0,0)",
               OWN_AND_OTHER("1") WRITE READ, .threads = 64);
  assert_stops(LAUNCH_FAILED, "race with the read",
               OWN_AND_OTHER("32") WRITE "bar.sync 0;" READ WRITE, .threads = 64);
  assert_stops(LAUNCH_FAILED, "race", "st.shared.u32 [s], %t;", .threads = 2);
  assert_stops(LAUNCH_FAILED, "race", OWN_AND_OTHER("32") WRITE "bar.warp.sync -1;" READ,
               .threads = 64);
  assert_stops(LAUNCH_FAILED, "race",
               OWN_AND_OTHER("64") WRITE "shr.u32 %r3, %t, 6; bar.sync %r3, 64;" READ,
               .threads = 128);
  assert_stops(LAUNCH_FAILED, "race", OWN_AND_OTHER("1") WRITE "red.shared.add.u32 [%r2], 1;",
               .threads = 32);
}

static void ordered_accesses_are_no_race(void **state) {
  (void)state;
  setenv("REIN_CPU_CHECK", "races", 1);
  assert_runs(OWN_AND_OTHER("32") WRITE "bar.sync 0;" READ, .threads = 64, .blocks = 50);
  assert_runs(OWN_AND_OTHER("1") WRITE "bar.warp.sync -1;" READ, .threads = 64);
  assert_runs(OWN_AND_OTHER("32") WRITE "shr.u32 %r3, %t, 6; bar.sync %r3, 64;" READ,
              .threads = 128);
  assert_runs("st.shared.u32 [s], 0; bar.sync 0; red.shared.add.u32 [s], 1;", .threads = 64);
  assert_runs("st.shared.u64 [s], 0; bar.sync 0; L: atom.shared.cas.b32 %r1, [s], 0, 1; "
              "setp.ne.u32 %p0, %r1, 0; @%p0 bra L;"
              "ld.shared.u32 %r0, [s+4]; add.u32 %r0, %r0, 1; st.shared.u32 [s+4], %r0; "
              "atom.shared.exch.b32 %r1, [s], 0;",
              .threads = 64);
  assert_runs(
      OWN_AND_OTHER("32") "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [s+512], 64; "
                          "bar.sync 0;" WRITE "mbarrier.arrive.shared.b64 %d0, [s+512]; L: "
                          "mbarrier.test_wait.shared.b64 %p0, [s+512], %d0; @!%p0 bra L;" READ,
      .threads = 64);
  assert_results(64, g ^ 32);
}

static void reads_of_uninitialised_memory_are_found(void **state) {
  (void)state;
  setenv("REIN_CPU_CHECK", "uninitialized, races", 1);
  setenv("REIN_CPU_THREADS", "1", 1);
  assert_stops(LAUNCH_FAILED,
               "uninitialized memory: read of 4 bytes at offset 128 of the 4096 bytes of shared",
               OWN_AND_OTHER("32") WRITE "bar.sync 0;" READ, .threads = 32);
  assert_stops(LAUNCH_FAILED, "block (1,0,0)",
               "setp.eq.u32 %p0, %b, 0; @%p0 st.shared.u32 [s], 1; ld.shared.u32 %r0, [s];",
               .blocks = 2);
  assert_stops(LAUNCH_FAILED, "of local memory", "call f, (1); call f, (0);",
               ".func f(.reg .b32 n) { .local .b32 x; .reg .pred p; setp.ne.u32 p, n, 0; @p "
               "st.local.u32 [x], n; ld.local.u32 n, [x]; ret; }");
  assert_stops(LAUNCH_FAILED, "offset 4 of a 8-byte block from malloc",
               "call (%d0), malloc, (8); st.u32 [%d0], 1; ld.u32 %r0, [%d0]; ld.u32 %r0, [%d0+4];",
               ".extern .func (.param .b64 r) malloc(.param .b64 n);");
  assert_runs("st.shared.u8 [s], 1; ld.shared.u32 %r0, [s]; ld.global.u32 %r1, [%mem]; "
              "ld.global.u32 %r1, [x];",
              ".global .u32 x;");
}

static void a_buffer_is_uninitialised_until_something_writes_it(void **state) {
  (void)state;
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_function, read);
  const rein_launch_desc *alone = REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1));
  setenv("REIN_CPU_CHECK", "uninitialized", 1);
  assert_ok(rein_context_create((rein_device){REIN_CPU, 0}, 0, &context));
  assert_ok(rein_stream_create(context, NULL, &stream));
  read = test_load_kernel(context,
                          TEST_PTX_HEADER ".entry k(.param .u64 p) { .reg .b64 a; .reg .b32 r;"
                                          "ld.param.u64 a, [p]; ld.global.u32 r, [a+4]; }",
                          "k");
  for (size_t written = 8; written; written -= 4) {
    assert_ok(rein_buffer_release(&buffer));
    assert_ok(rein_buffer_create(stream, 64, NULL, &buffer));
    assert_ok(rein_upload(stream, buffer, 0, "12345678", written));
    assert_ok(rein_launch(stream, read, alone, REIN_ARGS(buffer)));
    if (written == 8) assert_ok(rein_stream_synchronize(stream));
  }
  assert_fails(rein_stream_synchronize(stream), REIN_ERROR_LAUNCH_FAILED, "uninitialized");
}

static void a_time_limit_ends_a_kernel_that_never_would(void **state) {
  (void)state;
  setenv("REIN_CPU_TIME_LIMIT", "0.02", 1);
  assert_stops(LAUNCH_TIMEOUT, "time limit of 0.02 s", "L: bra L;", .threads = 64, .blocks = 4);
  assert_stops(LAUNCH_TIMEOUT, "PTX line", "L: ld.volatile.u32 %r0, [%mem]; bra L;",
               .blocks = 5000);
  assert_stops(LAUNCH_TIMEOUT, "kernel `k`", "exit;", .blocks = INT32_MAX);
  assert_stops(LAUNCH_TIMEOUT, "kernel `k`", "call f, (60);",
               ".func f(.reg .b32 n) { .reg .pred p; setp.eq.u32 p, n, 0; @p ret; sub.u32 n, n, 1; "
               "call f, (n); call f, (n); ret; }");
}

static void blocks_wait_for_one_another_on_any_number_of_threads(void **state) {
  (void)state;
  static const char *const counts[] = {"1", "3", "16"};
  for (size_t i = 0; i < RN_COUNT(counts); i++) {
    setenv("REIN_CPU_THREADS", counts[i], 1);
    assert_runs("red.add.u32 [%mem], 1; L: ld.relaxed.gpu.u32 %r0, [%mem]; setp.lt.u32 %p0, %r0, "
                "300; @%p0 bra L;",
                .blocks = 300);
    assert_results(300, 300);
  }
}

static void a_bad_value_is_refused_with_the_good_ones(void **state) {
  setenv("REIN_CPU_CHECK", "race", 1);
  assert_stops(INVALID_VALUE, "REIN_CPU_CHECK is \"race\"; set it to races", "");
  clear_switches(state);
  setenv("REIN_CPU_TIME_LIMIT", "2s", 1);
  assert_stops(INVALID_VALUE, "a number of seconds", "");
  clear_switches(state);
  setenv("REIN_CPU_THREADS", "-1", 1);
  assert_stops(INVALID_VALUE, "a whole number", "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SWITCH_TEST(races_in_shared_memory_are_found),
      SWITCH_TEST(ordered_accesses_are_no_race),
      SWITCH_TEST(reads_of_uninitialised_memory_are_found),
      SWITCH_TEST(a_buffer_is_uninitialised_until_something_writes_it),
      SWITCH_TEST(a_time_limit_ends_a_kernel_that_never_would),
      SWITCH_TEST(blocks_wait_for_one_another_on_any_number_of_threads),
      SWITCH_TEST(a_bad_value_is_refused_with_the_good_ones),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
