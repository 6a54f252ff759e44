/* What the CPU device reports with no switch set. */
#include <stdlib.h>

#include "base/text.h"
#include "private.h"

#define HEAP                                                                                       \
  ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);"

static void a_fault_names_everything_needed_to_find_it(void **state) {
  (void)state;
  assert_stops(ILLEGAL_ADDRESS, "kernel `k`, block (3,0,0), thread (8,0,0)",
               "mad.wide.u32 %d0, %g, 4, %mem;\n.loc 3 41 7\nst.global.u32 [%d0+64736], 1;",
               ".file 3 \"src/blur.cu\"", .threads = 64, .blocks = 9);
  char line[64];
  rn_format(line, sizeof line, "PTX line %u (src/blur.cu:41)", snippet_line("64736"));
  assert_says(line);
  assert_says("out-of-bounds write of 4 bytes at offset 65536 of a 65536-byte buffer");
  assert_says("\"memory\"");
}

static void every_space_has_bounds(void **state) {
  (void)state;
  assert_stops(ILLEGAL_ADDRESS, "offset -4 of a 65536-byte", "ld.global.u32 %r0, [%mem+-4];");
  assert_stops(ILLEGAL_ADDRESS, "a null pointer", "mov.u64 %d0, 0; ld.u32 %r0, [%d0+8];");
  assert_stops(ILLEGAL_ADDRESS, "offset 4096 of the 4096 bytes of shared",
               "mad.lo.u32 %r1, %t, 8, %s; st.shared.u32 [%r1], 1;", .threads = 513);
  assert_stops(ILLEGAL_ADDRESS, "offset 4112 of the 4112 bytes of shared",
               "st.shared.u8 [rest+16], 1;", ".extern .shared .b8 rest[];", .shared_bytes = 16);
  assert_stops(ILLEGAL_ADDRESS, "offset 16 of the 16 bytes of local",
               ".local .b32 a[4]; ld.local.u32 %r0, [a+16];");
  assert_stops(ILLEGAL_ADDRESS, "offset 8 of the 8-byte variable `c`", "ld.const.u32 %r0, [c+8];",
               ".const .b32 c[2];");
  assert_stops(ILLEGAL_ADDRESS, "bytes of parameter memory", "ld.param.u32 %r0, [memory+8];");
  assert_stops(ILLEGAL_ADDRESS, "read-only", "cvta.param.u64 %d0, memory; st.u32 [%d0], 1;");
  assert_stops(ILLEGAL_ADDRESS, "not in global memory",
               "cvta.shared.u64 %d0, s; ld.global.u32 %r0, [%d0];");
  assert_stops(ILLEGAL_ADDRESS, "atomic update", "red.global.add.u32 [%mem+65536], 1;",
               .threads = 32);
}

static void a_replayed_block_is_checked_like_any_other(void **state) {
  (void)state;
  assert_int_equal(setenv("REIN_CPU_THREADS", "1", 1), 0);
  assert_stops(ILLEGAL_ADDRESS, "block (29,0,0), thread (0,0,0)",
               "mov.u32 %r1, 0; L: add.u32 %r2, %r1, %b; mad.wide.u32 %d0, %r2, 2048, %mem;"
               "st.global.u32 [%d0], 1; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 4; @%p0 bra L;",
               .threads = 32, .blocks = 40);
}

static void only_active_threads_addresses_count(void **state) {
  (void)state;
  assert_runs(
      "mad.wide.u32 %d0, %t, 4096, %mem; setp.lt.u32 %p0, %t, 16; @%p0 st.global.u32 [%d0], 1;",
      .threads = 64);
  assert_int_equal(ran.memory[15 * 1024], 1);
}

#define REST ".extern .shared .align 16 .b8 rest[];"
#define LOAD_FOUR "ld.shared.v4.u32 {%r1, %r2, %r3, %r4}, [rest];"

static void a_widened_load_may_end_past_its_array(void **state) {
  (void)state;
  assert_runs("st.shared.u32 [rest+8], 7;" LOAD_FOUR "mov.u32 %r0, %r3;", REST, .shared_bytes = 12);
  assert_int_equal(ran.results[0], 7);
  assert_runs("st.shared.u8 [rest+12], 7;" LOAD_FOUR "and.b32 %r0, %r4, 255;", REST,
              .shared_bytes = 13);
  assert_int_equal(ran.results[0], 7);
  assert_runs("ld.global.v4.u32 {%r1, %r2, %r0, _}, [g];",
              ".global .align 16 .b32 g[3] = {1,2,7};");
  assert_int_equal(ran.results[0], 7);
  assert_stops(ILLEGAL_ADDRESS, "read of 16 bytes", LOAD_FOUR "mov.u32 %r0, %r4;", REST,
               .shared_bytes = 12);
  assert_stops(MISALIGNED_ADDRESS, "thread (1,0,0)",
               "mad.lo.u32 %r1, %t, 4, %s; ld.shared.v2.u32 {%r0, %r2}, [%r1];", .threads = 32);
}

static void alignment_is_that_of_the_whole_access(void **state) {
  (void)state;
  assert_stops(MISALIGNED_ADDRESS, "misaligned read of 16 bytes at offset 8",
               "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%mem+8];", .threads = 32);
  assert_stops(MISALIGNED_ADDRESS, "thread (1,0,0)",
               "mad.lo.u32 %r1, %t, 6, %s; st.shared.u32 [%r1], 1;", .threads = 32);
}

/* clang 14 passes a packed structure like this, and a GPU silently delivers other bytes. */
static void a_misaligned_member_of_an_argument_is_a_fault(void **state) {
  (void)state;
  assert_stops(MISALIGNED_ADDRESS, "misaligned write of 8 bytes",
               "{ .param .align 4 .b8 packed[11]; st.param.b64 [packed+1], %mem; }");
  assert_runs("{ .param .b8 a[1]; .param .align 1 .b8 b[12]; st.param.b32 [b+4], 7;"
              "call (%r0), second, (a, b); }",
              ".func (.reg .b32 r) second(.param .b8 a[1], .param .align 1 .b8 b[12])"
              "{ ld.param.b32 r, [b+4]; ret; }");
  assert_int_equal(ran.results[0], 7);
}

static void a_returned_frame_and_a_freed_block_are_gone(void **state) {
  (void)state;
  assert_stops(ILLEGAL_ADDRESS, "local memory", "call (%d0), leak; ld.u32 %r0, [%d0];",
               ".func (.reg .b64 p) leak() { .local .b32 x; cvta.local.u64 p, x; ret; }");
  assert_stops(ILLEGAL_ADDRESS, "use after release",
               "call (%d0), malloc, (8); st.u32 [%d0], 1; call free, (%d0); st.u32 [%d0], 1;",
               HEAP);
  assert_stops(ILLEGAL_ADDRESS, "freed already",
               "call (%d0), malloc, (8); call free, (%d0); call free, (%d0);", HEAP);
  assert_stops(ILLEGAL_ADDRESS, "not a live block", "call free, (%mem);", HEAP);
}

static void a_barrier_that_can_never_complete_is_reported(void **state) {
  (void)state;
  assert_stops(LAUNCH_FAILED,
               "never complete: barrier 1 has 32 of its 64 threads, while thread (32,0,0)",
               "setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 1; @!%p0 bar.sync 2;", .threads = 64);
  assert_stops(LAUNCH_FAILED, "barrier 3 has 32 of its 96 threads", "bar.sync 3, 96;",
               .threads = 32);
  assert_stops(LAUNCH_FAILED,
               "`shfl.sync` waits for lanes 0xffffffff of the warp, and only 0x000000ff came",
               "setp.lt.u32 %p0, %t, 8; @%p0 shfl.sync.idx.b32 %r0, %t, 0, 31, -1; bar.sync 0;",
               .threads = 32);
  assert_stops(LAUNCH_FAILED, "an mbarrier lacks 1 of its 2 arrivals",
               "mbarrier.init.shared.b64 [s], 2; mbarrier.arrive.shared.b64 %d0, [s];"
               "L: mbarrier.test_wait.shared.b64 %p0, [s], %d0; nanosleep.u32 64; @!%p0 bra L;");
  assert_runs("setp.ge.u32 %p0, %t, 32; @%p0 exit; bar.sync 1, 64;", .threads = 64);
  assert_stops(ILLEGAL_INSTRUCTION, "no barrier 16", "add.u32 %r1, %t, 16; bar.sync %r1;");
}

static void the_stack_overflows_by_depth_or_by_size(void **state) {
  (void)state;
  assert_stops(HARDWARE_STACK_ERROR, "stack overflow: calling `f`", "call f;",
               ".func f() { call f; ret; }", .threads = 32);
  assert_stops(HARDWARE_STACK_ERROR, "stack overflow", "call f;",
               ".func f() { .local .b8 a[9000]; call f; ret; }", .threads = 2);
  assert_stops(HARDWARE_STACK_ERROR, "stack overflow", "alloca.u64 %d0, -1;");
}

static void a_kernel_can_stop_itself(void **state) {
  (void)state;
  assert_stops(LAUNCH_FAILED, "thread (5,0,0)", "setp.eq.u32 %p0, %t, 5; @%p0 trap;",
               .threads = 32);
  assert_stops(ASSERT, "assertion `x` failed at x:12",
               "cvta.global.u64 %d0, x; call __assertfail, (%d0, %d0, 12, %d0, 1);",
               ".global .b8 x[2] = {120}; .extern .func __assertfail(.param .b64 a, .param .b64 b,"
               ".param .b32 c, .param .b64 d, .param .b64 e);");
  assert_stops(INVALID_PC, "not a function", "p: .callprototype _ (); call %mem, p;");
  assert_stops(INVALID_PC, "past the end", "l: .branchtargets DONE; brx.idx %t, l;", .threads = 2);
}

static void what_is_lacking_stops_only_the_kernels_that_reach_it(void **state) {
  (void)state;
  const char *others =
      ".func deep() { wgmma.fence.sync.aligned; ret; } .func middle() { call deep; ret; }"
      ".entry other() { call middle; }";
  assert_runs("mov.u32 %r0, 3;", others);
  assert_results(1, 3);
  assert_stops(NOT_SUPPORTED, "`wgmma.fence.sync.aligned` on line 4", "call middle;", others);
  assert_says("unsupported on this device");
  assert_stops(NOT_SUPPORTED, "%clusterid.x", "mov.u32 %r0, %clusterid.x;");
  assert_stops(NOT_SUPPORTED, "tex.2dms",
               "tex.2dms.v4.u32.s32 {%r0, %r1, %r2, %r3}, [%mem, {%t, %t, %t, %t}];");
}

static void wrong_operands_fail_the_load(void **state) {
  (void)state;
  assert_stops(INVALID_PTX, "needs a .u32 here, and this register is a .b64",
               "add.u32 %r0, %d0, 1;");
  assert_stops(INVALID_PTX, "needs more than 2 operands", "add.u32 %r0, 1;");
  assert_stops(INVALID_PTX, "takes only 2 operands", "mov.u32 %r0, 1, 2;");
  assert_stops(INVALID_PTX, "is not in the .global space", "ld.global.u32 %r0, [s];");
  assert_stops(INVALID_PTX, "takes 0 arguments", "call f, (%r0);", ".func f() { ret; }");
  assert_stops(UNDEFINED_SYMBOL, "absent", "call absent;", ".extern .func absent();");
  assert_stops(INVALID_PTX, "bytes of local memory", ".local .b8 a[600000];");
  assert_stops(INVALID_PTX, "bytes of shared memory", ".shared .b8 a[49152]; st.shared.u8 [a], 0;");
}

#define DEVICE_RUNTIME                                                                             \
  ".extern .func (.param .b32 r) cudaLaunchDevice(.param .b64 f, .param .b64 p,"                   \
  ".param .b8 g[12], .param .b8 b[12], .param .b32 n, .param .b64 s);"                             \
  ".extern .func (.param .b32 r) cudaDeviceSynchronize();"                                         \
  ".extern .func (.param .b32 r) cudaCGSynchronize(.param .b64 h, .param .b32 f);"                 \
  ".extern .func (.param .b32 r) cudaGraphLaunch(.param .b64 g, .param .b64 s);"                   \
  ".extern .func (.param .b32 r) __cudaCDP2MemsetAsync_ptsz(.param .b64 p, .param .b32 v,"         \
  ".param .b64 n, .param .b64 s); .global .u32 word;"
#define LAUNCH_CHILD                                                                               \
  "{ .param .align 4 .b8 one[12]; st.param.u32 [one], 1; st.param.u32 [one+4], 1;"                 \
  "st.param.u32 [one+8], 1; mov.u64 %d0, child;"                                                   \
  "call (%r1), cudaLaunchDevice, (%d0, 0, one, one, 0, 0); }"

static void queued_work_fails_the_launch_that_it_descends_from(void **state) {
  (void)state;
  assert_stops(LAUNCH_FAILED, "kernel `child`", LAUNCH_CHILD,
               DEVICE_RUNTIME ".entry child() { trap; }");
  assert_stops(LAUNCH_FAILED, "kernel `child`", LAUNCH_CHILD "call (%r1), cudaDeviceSynchronize;",
               DEVICE_RUNTIME ".entry child() { trap; }");
  assert_stops(ILLEGAL_ADDRESS, "queued a fill whose destination",
               "call (%r1), __cudaCDP2MemsetAsync_ptsz, (%mem, 0, 65537, 0);", DEVICE_RUNTIME);
  assert_stops(LAUNCH_FAILED, "needs a cooperative launch",
               "call (%r1), cudaCGSynchronize, (0, 0);", DEVICE_RUNTIME);
  assert_stops(NOT_SUPPORTED, "`cudaGraphLaunch`", "call (%r1), cudaGraphLaunch, (0, 0);",
               DEVICE_RUNTIME);
}

static void the_first_device_runtime_can_wait_for_children(void **state) {
  (void)state;
  assert_runs(LAUNCH_CHILD "call (%r1), cudaDeviceSynchronize; ld.global.u32 %r0, [word];",
              DEVICE_RUNTIME ".entry child() { red.global.add.u32 [word], 1; }", .threads = 40);
  assert_results(40, 40);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SWITCH_TEST(a_fault_names_everything_needed_to_find_it),
      SWITCH_TEST(every_space_has_bounds),
      SWITCH_TEST(a_replayed_block_is_checked_like_any_other),
      SWITCH_TEST(only_active_threads_addresses_count),
      SWITCH_TEST(a_widened_load_may_end_past_its_array),
      SWITCH_TEST(alignment_is_that_of_the_whole_access),
      DEVICE_TEST(a_misaligned_member_of_an_argument_is_a_fault),
      SWITCH_TEST(a_returned_frame_and_a_freed_block_are_gone),
      SWITCH_TEST(a_barrier_that_can_never_complete_is_reported),
      SWITCH_TEST(the_stack_overflows_by_depth_or_by_size),
      SWITCH_TEST(a_kernel_can_stop_itself),
      SWITCH_TEST(what_is_lacking_stops_only_the_kernels_that_reach_it),
      SWITCH_TEST(wrong_operands_fail_the_load),
      SWITCH_TEST(queued_work_fails_the_launch_that_it_descends_from),
      SWITCH_TEST(the_first_device_runtime_can_wait_for_children),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
