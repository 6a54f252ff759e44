/* Branches, calls, the stack, and the progress of threads that wait for one another. */
#include <stdlib.h>

#include "snippet.h"

static void an_indexed_branch_takes_each_thread_its_own_way(void **state) {
  RUN("rem.u32 %r1, %t, 5; ways: .branchtargets A, B, C, B, DONE; brx.idx %r1, ways;"
      "A: add.u32 %r0, %r0, 100; B: add.u32 %r0, %r0, 10; bra DONE; C: mov.u32 %r0, 7;",
      .threads = 70);
  assert_results(70, ((const int[]){110, 10, 7, 10, 0})[g % 5]);
}

static void inner_scopes_hide_registers_and_labels(void **state) {
  RUN("mov.u32 %r1, 1; bra L; mov.u32 %r0, 900;"
      "L: { .reg .b32 %r<2>; mov.u32 %r1, 20; bra L; mov.u32 %r1, 800; L: mov.u32 %r2, %r1; }"
      "{ .reg .b32 %r1; mov.u32 %r1, 300; add.u32 %r2, %r2, %r1; } add.u32 %r0, %r1, %r2;");
  assert_results(1, 321);
}

static void constant_expressions_follow_c(void **state) {
  RUN("mov.u32 %r0, (1 + 2 * 3 << 4) - (-8 / 2) + (5 > 3 ? 0x100 : 0) + 010 + 0b11 + WARP_SZ;");
  assert_results(1, 112 + 4 + 256 + 8 + 3 + 32);
}

static uint32_t fibonacci(uint32_t n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void recursion_diverges_with_arguments_in_registers(void **state) {
  RUN("rem.u32 %r1, %t, 9; call (%r0), fib, (%r1);",
      ".func (.reg .b32 r) fib(.reg .b32 n) { .reg .b32 a, b; .reg .pred p;"
      "mov.u32 r, n; setp.lt.u32 p, n, 2; @p ret;"
      "sub.u32 a, n, 1; call (a), fib, (a); sub.u32 b, n, 2; call (b), fib, (b); add.u32 r, a, b; "
      "ret; }",
      .threads = 100);
  assert_results(100, fibonacci(g % 9));
}

#define TIMES(name, factor)                                                                        \
  ".func (.param .b32 r) " name "(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x];"              \
  "mul.lo.u32 v, v, " factor "; st.param.b32 [r], v; ret; }"

static void threads_call_different_functions_through_a_table(void **state) {
  RUN("rem.u32 %r1, %t, 3; mov.u64 %d0, table; mad.wide.u32 %d0, %r1, 8, %d0; ld.global.u64 %d1, "
      "[%d0];"
      "{ .param .b32 x; .param .b32 r; st.param.b32 [x], %t;"
      "shape: .callprototype (.param .b32 _) _ (.param .b32 _); call (r), %d1, (x), shape;"
      "ld.param.b32 %r0, [r]; }",
      TIMES("twice", "2")
          TIMES("thrice", "3") ".func (.param .b32 r) same(.param .b32 x);"
                               ".alias same, twice; .global .u64 table[] = {twice, thrice, same};",
      .threads = 64);
  assert_results(64, g * (g % 3 == 1 ? 3 : 2));
}

static void a_thread_may_exit_inside_a_call(void **state) {
  RUN("call leave, (%t); bar.red.popc.u32 %r0, 0, 1;",
      ".func leave(.reg .b32 t) { .reg .pred p; setp.ge.u32 p, t, 40; @p exit; ret; }",
      .threads = 128);
  assert_results(128, g < 40 ? 40 : 0);
}

static void the_stack_grows_and_is_given_back(void **state) {
  /* ptxas 13.0 drops the store and the load around the call. */
  if (((const test_device *)*state)->device.kind == REIN_GPU) skip();
  RUN("mov.u32 %r1, 0; and.b32 %r2, %t, 7; mad.wide.u32 %d2, %r2, 16, 16;"
      "L: stacksave.u64 %d0; alloca.u64 %d1, %d2, 16; add.u64 %d3, %d1, %d2; st.local.u32 "
      "[%d3+-4], %t;"
      "call clobber; ld.local.u32 %r3, [%d3+-4]; add.u32 %r0, %r0, %r3; stackrestore.u64 %d0;"
      "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 50000; @%p0 bra L;",
      ".func clobber() { .local .b32 x[2]; st.local.u32 [x], 99; ret; }", .threads = 8);
  assert_results(8, 50000 * g);
}

static void a_lock_passes_through_every_thread_of_every_block(void **state) {
  RUN("L: atom.acquire.gpu.global.cas.b32 %r1, [%mem], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra L;"
      "ld.global.u32 %r2, [%mem+4]; add.u32 %r2, %r2, %g; st.global.u32 [%mem+4], %r2;"
      "st.release.gpu.global.u32 [%mem], 0;",
      .threads = 96, .blocks = 6);
  assert_int_equal(ran.memory[1], 576 * 575 / 2);
}

static void lanes_take_turns_from_last_to_first(void **state) {
  RUN("st.shared.u32 [s], 63; bar.sync 0;"
      "L: ld.volatile.shared.u32 %r1, [s]; setp.ne.u32 %p0, %r1, %t; @%p0 bra L;"
      "atom.global.add.u32 %r0, [%mem], 1; membar.gl; sub.u32 %r1, %t, 1; st.volatile.shared.u32 "
      "[s], %r1;",
      .threads = 64);
  assert_results(64, 63 - g);
}

static void two_spinning_groups_do_not_starve_a_third(void **state) {
  RUN("setp.eq.u32 %p0, %t, 31; @%p0 bra SET; and.b32 %r2, %t, 1; setp.eq.u32 %p1, %r2, 0;"
      "L: ld.volatile.global.u32 %r0, [%mem]; setp.ne.u32 %p0, %r0, 0; @%p0 bra DONE; @%p1 bra L;"
      "nanosleep.u32 20; bra L; SET: mov.u32 %r0, 5; st.volatile.global.u32 [%mem], 5;",
      .threads = 32);
  assert_results(32, 5);
}

static void early_blocks_may_wait_for_later_ones(void **state) {
  RUN("sub.u32 %r2, 39, %b; L: ld.acquire.gpu.u32 %r0, [%mem]; setp.ne.u32 %p0, %r0, %r2; @%p0 bra "
      "L;"
      "red.release.gpu.add.u32 [%mem], 1;",
      .blocks = 40);
  assert_results(40, 39 - g);
}

/* This is the barrier that cooperative groups build on the driver's workspace. */
static void a_cooperative_grid_meets_at_its_workspace(void **state) {
  RUN("mad.wide.u32 %d1, %g, 4, %mem; st.global.u32 [%d1], %g; bar.sync 0; setp.ne.u32 %p0, %t, 0; "
      "@%p0 bra MET;"
      "mov.u32 %r1, %envreg1; mov.u32 %r2, %envreg2; mov.b64 %d0, {%r2, %r1};"
      "setp.eq.u32 %p1, %b, 0; selp.u32 %r3, 0x80000000 - 11, 1, %p1; atom.add.release.gpu.u32 "
      "%r4, [%d0+4], %r3;"
      "L: ld.acquire.gpu.u32 %r5, [%d0+4]; xor.b32 %r5, %r5, %r4; setp.ge.s32 %p1, %r5, 0; @%p1 "
      "bra L;"
      "MET: bar.sync 0; sub.u32 %r1, 767, %g; mad.wide.u32 %d1, %r1, 4, %mem; ld.global.u32 %r0, "
      "[%d1];",
      .threads = 64, .blocks = 12, .cooperative = true);
  assert_results(768, 767 - g);
}

static void threads_meet_again_after_code_that_lies_out_of_order(void **state) {
  RUN("and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra COLD;"
      "JOIN: activemask.b32 %r0; bra DONE;"
      "COLD: atom.global.add.u32 %r2, [%mem], %t; st.global.u32 [%mem+4], %r2; bra JOIN;",
      .threads = 32);
  assert_results(32, UINT32_MAX);
}

static void special_registers_describe_the_thread(void **state) {
  RUN("mov.u32 %r1, %lanemask_lt; mov.u32 %r2, %lanemask_ge; xor.b32 %r0, %r1, %r2;"
      "mov.u32 %r1, %lanemask_le; mov.u32 %r2, %lanemask_gt; sub.u32 %r1, %r1, %r2; add.u32 %r0, "
      "%r0, %r1;"
      "mov.u32 %r1, %lanemask_eq; add.u32 %r0, %r0, %r1; mov.u32 %r1, %dynamic_smem_size; add.u32 "
      "%r0, %r0, %r1;"
      "mov.u32 %r1, %nctaid.x; add.u32 %r0, %r0, %r1; mov.u32 %r1, %ntid.z; add.u32 %r0, %r0, %r1;"
      "mov.u64 %d0, %clock64; L: mov.u64 %d1, %clock64; setp.le.u64 %p0, %d1, %d0; @%p0 bra L;",
      .threads = 64, .blocks = 3, .shared_bytes = 512);
  assert_results(192,
                 -1U + ((2U << g % 32) - 1) - ~((2U << g % 32) - 1) + (1U << g % 32) + 512 + 3 + 1);
}

/* Threads past the input's end add nothing, so the last blocks leave the others' path. */
static void every_block_of_a_tree_reduction_has_its_own_sum(void **state) {
  enum { THREADS = 128, BLOCKS = 60, COUNT = 7346 };
  assert_int_equal(setenv("REIN_CPU_THREADS", "1", 1), 0);
  RUN("mad.lo.u32 %r1, %t, 4, %s; mov.u32 %r2, 0; setp.ge.u32 %p0, %g, 7346; @%p0 bra FILL;"
      "mul.lo.u32 %r2, %g, %g; FILL: st.shared.u32 [%r1], %r2; mov.u32 %r3, 64;"
      "HALVE: bar.sync 0; setp.ge.u32 %p1, %t, %r3; @%p1 bra NEXT; mad.lo.u32 %r4, %r3, 4, %r1;"
      "ld.shared.u32 %r5, [%r4]; add.u32 %r2, %r2, %r5; st.shared.u32 [%r1], %r2;"
      "NEXT: shr.u32 %r3, %r3, 1; setp.ne.u32 %p2, %r3, 0; @%p2 bra HALVE;"
      "bar.sync 0; ld.shared.u32 %r0, [s];",
      .threads = THREADS, .blocks = BLOCKS);
  assert_int_equal(unsetenv("REIN_CPU_THREADS"), 0);
  uint32_t sums[BLOCKS] = {0};
  for (uint32_t i = 0; i < COUNT; i++)
    sums[i / THREADS] += i * i;
  assert_results(BLOCKS * THREADS, sums[g / THREADS]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(an_indexed_branch_takes_each_thread_its_own_way),
      DEVICE_TEST(inner_scopes_hide_registers_and_labels),
      DEVICE_TEST(constant_expressions_follow_c),
      DEVICE_TEST(recursion_diverges_with_arguments_in_registers),
      DEVICE_TEST(threads_call_different_functions_through_a_table),
      DEVICE_TEST(a_thread_may_exit_inside_a_call),
      DEVICE_TEST(the_stack_grows_and_is_given_back),
      DEVICE_TEST(a_lock_passes_through_every_thread_of_every_block),
      DEVICE_TEST(lanes_take_turns_from_last_to_first),
      DEVICE_TEST(two_spinning_groups_do_not_starve_a_third),
      DEVICE_TEST(early_blocks_may_wait_for_later_ones),
      DEVICE_TEST(a_cooperative_grid_meets_at_its_workspace),
      DEVICE_TEST(threads_meet_again_after_code_that_lies_out_of_order),
      DEVICE_TEST(every_block_of_a_tree_reduction_has_its_own_sum),
      DEVICE_TEST(special_registers_describe_the_thread),
  };
  return RUN_DEVICE_TESTS(tests);
}
