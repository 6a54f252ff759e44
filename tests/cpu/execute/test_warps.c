/* Barriers, and exchanges within a warp. */
#include "base/text.h"
#include "snippet.h"

#define ODD_LANES_GO(label) "and.b32 %r9, %t, 1; setp.ne.u32 %p7, %r9, 0; @%p7 bra " label ";"

static uint32_t shuffled(const char *mode, uint32_t g, uint32_t by, uint32_t width) {
  uint32_t lane = g % width, start = g - lane;
  if (*mode == 'u') return lane >= by ? g - by + 1000 : g;
  if (*mode == 'd') return lane + by < width ? g + by + 1000 : g;
  if (*mode == 'b') return (g ^ by) < start + width ? (g ^ by) + 1000 : g;
  return start + by % width + 1000;
}

static void shuffles_keep_to_their_segments(void **state) {
  static const char *const modes[] = {"up", "down", "bfly", "idx"};
  for (size_t i = 0; i < RN_COUNT(modes); i++) {
    for (uint32_t width = 2; width <= 32; width *= 4) {
      char body[256];
      rn_format(body, sizeof body,
                "mul.lo.u32 %%r1, %%t, 7; and.b32 %%r1, %%r1, 15;"
                "shfl.sync.%s.b32 %%r0|%%p0, %%t, %%r1, %u, -1; @%%p0 add.u32 %%r0, %%r0, 1000;",
                modes[i], (32 - width) << 8 | (i ? 31 : 0));
      RUN(body, .threads = 96);
      assert_results(96, shuffled(modes[i], g, g * 7 % 16, width));
    }
  }
}

static void lanes_meet_at_different_shuffles(void **state) {
  RUN(ODD_LANES_GO("ODD") "add.u32 %r1, %t, 100; shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1; bra DONE;"
                          "ODD: mul.lo.u32 %r2, %t, 3; shfl.sync.bfly.b32 %r3, %r2, 1, 31, -1; "
                          "sub.u32 %r0, 0, %r3;",
      .threads = 64);
  assert_results(64, g % 2 ? -(g - 1 + 100) : 3 * (g + 1));
}

static void lanes_meet_in_different_calls(void **state) {
  RUN(ODD_LANES_GO("ODD") "call (%r0), total, (%t); bra DONE; ODD: call (%r0), total, (1); add.u32 "
                          "%r0, %r0, 1;",
      ".func (.reg .b32 r) total(.reg .b32 x) { redux.sync.add.u32 r, x, -1; ret; }",
      .threads = 32);
  assert_results(32, 240 + 16 + g % 2);
}

static void each_half_of_a_warp_has_its_own_vote(void **state) {
  RUN("setp.lt.u32 %p0, %lane, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p0; setp.lt.u32 %p1, %lane, "
      "20;"
      "vote.sync.ballot.b32 %r0, %p1, %r1; vote.sync.all.pred %p2, %p1, %r1; @%p2 add.u32 %r0, "
      "%r0, 1;"
      "vote.sync.uni.pred %p2, !%p1, %r1; @%p2 add.u32 %r0, %r0, 2;"
      "vote.sync.any.pred %p2, !%p1, %r1; @%p2 add.u32 %r0, %r0, 4;",
      .threads = 64);
  assert_results(64, g % 32 < 16 ? 0xffff + 3 : 0xf0000 + 4);
}

static void lanes_that_have_exited_are_not_waited_for(void **state) {
  RUN(ODD_LANES_GO("DONE") "bar.warp.sync -1; vote.sync.ballot.b32 %r0, 1, -1;", .threads = 48);
  assert_results(48, g % 2 ? 0 : g < 32 ? 0x55555555 : 0x5555);
}

static void matches_and_reductions(void **state) {
  RUN("and.b32 %r1, %t, 3; mov.b64 %d0, {%r0, %r1}; match.any.sync.b64 %r2, %d0, -1;"
      "match.all.sync.b32 %r3|%p0, %r1, %r2; match.all.sync.b32 %r4|%p1, %r1, -1; xor.b32 %r0, "
      "%r3, %r4;"
      "@%p0 add.u32 %r0, %r0, 1; @%p1 add.u32 %r0, %r0, 2;",
      .threads = 32);
  assert_results(32, (0x11111111U << g % 4) + 1);
  RUN("sub.u32 %r1, %t, 5; redux.sync.min.s32 %r2, %r1, -1; redux.sync.min.u32 %r3, %r1, -1;"
      "redux.sync.max.s32 %r4, %r1, -1; redux.sync.or.b32 %r5, %t, -1;"
      "mad.lo.u32 %r0, %r2, 1000, %r3; mad.lo.u32 %r0, %r4, 100000, %r0; add.u32 %r0, %r0, %r5;",
      .threads = 32);
  assert_results(32, -5000 + 0 + 2600000 + 31);
}

static void a_barrier_counts_votes(void **state) {
  RUN("setp.lt.u32 %p0, %t, 37; bar.red.popc.u32 %r0, 0, !%p0; bar.red.and.pred %p1, 1, %p0;"
      "barrier.red.or.pred %p2, 2, 96, %p0; @%p1 add.u32 %r0, %r0, 100; @%p2 add.u32 %r0, %r0, "
      "1000;",
      .threads = 96, .blocks = 2);
  assert_results(192, 1059);
}

static void a_producer_and_a_consumer_use_named_barriers(void **state) {
  RUN("mad.lo.u32 %r2, %lane, 4, %s; mov.u32 %r1, 0; setp.ge.u32 %p0, %t, 64; @%p0 bra DONE;"
      "setp.lt.u32 %p0, %t, 32; @%p0 bra TAKE;"
      "GIVE: add.u32 %r1, %r1, 1; mul.lo.u32 %r3, %r1, %t; st.shared.u32 [%r2], %r3; bar.arrive 1, "
      "64;"
      "bar.sync 2, 64; setp.lt.u32 %p1, %r1, 10; @%p1 bra GIVE; bra DONE;"
      "TAKE: bar.sync 1, 64; ld.shared.u32 %r3, [%r2]; add.u32 %r0, %r0, %r3; bar.arrive 2, 64;"
      "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 10; @%p1 bra TAKE;",
      .threads = 128);
  assert_results(128, g < 32 ? 55 * (g + 32) : 0);
}

static void pairs_of_warps_choose_their_barriers_at_run_time(void **state) {
  RUN("mad.lo.u32 %r2, %t, 4, %s; st.shared.u32 [%r2], %g; shr.u32 %r1, %t, 6; bar.sync %r1, 64;"
      "xor.b32 %r2, %t, 32; mad.lo.u32 %r2, %r2, 4, %s; ld.shared.u32 %r0, [%r2];",
      .threads = 256, .blocks = 2);
  assert_results(512, g ^ 32);
}

static void a_warp_may_reach_one_barrier_at_two_places(void **state) {
  RUN("mad.lo.u32 %r2, %t, 4, %s; xor.b32 %r3, %t, 33; mad.lo.u32 %r3, %r3, 4, %s;" ODD_LANES_GO(
          "ODD") "st.shared.u32 [%r2], 2; barrier.sync 0; ld.shared.u32 %r0, [%r3]; bra DONE;"
                 "ODD: st.shared.u32 [%r2], %t; barrier.sync 0; ld.shared.u32 %r0, [%r3]; add.u32 "
                 "%r0, %r0, 50;",
      .threads = 64);
  assert_results(64, g % 2 ? 52 : g ^ 33);
}

static void an_mbarrier_goes_through_its_phases(void **state) {
  RUN("setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [s+2048], 64; bar.sync 0;"
      "mad.lo.u32 %r2, %t, 4, %s; xor.b32 %r3, %t, 63; mad.lo.u32 %r3, %r3, 4, %s; mov.u32 %r1, 0;"
      "ROUND: add.u32 %r4, %r1, %t; st.shared.u32 [%r2], %r4; mbarrier.arrive.shared.b64 %d0, "
      "[s+2048];"
      "A: mbarrier.test_wait.shared.b64 %p1, [s+2048], %d0; @!%p1 bra A;"
      "ld.shared.u32 %r4, [%r3]; add.u32 %r0, %r0, %r4; mbarrier.arrive.shared.b64 _, [s+2048];"
      "B: mbarrier.test_wait.parity.shared.b64 %p1, [s+2048], 1; @!%p1 bra B;"
      "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 4; @%p1 bra ROUND;",
      .threads = 64, .blocks = 2);
  assert_results(128, 4 * (g % 64 ^ 63) + 6);
}

static void an_mbarrier_counts_and_drops_arrivals(void **state) {
  RUN("cvta.shared.u64 %d1, s; mbarrier.init.b64 [%d1], 9; mbarrier.arrive.noComplete.b64 %d0, "
      "[%d1], 3;"
      "mbarrier.arrive_drop.noComplete.b64 %d0, [%d1], 5; mbarrier.pending_count.b64 %r0, %d0;"
      "cp.async.mbarrier.arrive.noinc.b64 [%d1]; L: mbarrier.test_wait.b64 %p0, [%d1], %d0; @!%p0 "
      "bra L;"
      "mbarrier.arrive.noComplete.b64 %d0, [%d1], 1; mbarrier.pending_count.b64 %r1, %d0;"
      "mad.lo.u32 %r0, %r0, 10, %r1; mbarrier.inval.b64 [%d1];");
  assert_results(1, 64);
}

/* A is all ones, C is 2^15, and B's rows are -2^15, 0, 2^-14 and 0. The small term is lost unless
 * the first two products are added to C before it. */
static void half_precision_quads_add_in_the_gpus_order(void **state) {
  static const char by_column[] = "mov.b32 %r2, 0xf800; mov.b32 %r3, 0x400;";
  static const char by_row[] =
      "and.b32 %r9, %t, 3; setp.eq.u32 %p0, %r9, 0; setp.eq.u32 %p1, %r9, 2;"
      "selp.b32 %r2, 0xf800f800, 0, %p0; @%p1 mov.b32 %r2, 0x04000400; mov.b32 %r3, %r2;";
  for (unsigned layouts = 0; layouts < 4; layouts++) {
    char body[512];
    rn_format(body, sizeof body,
              "%s mov.b32 %%r1, 0x3c003c00; mov.b32 %%r4, 0x78007800;"
              "mma.sync.aligned.m8n8k4.%s.%s.f16.f16.f16.f16 {%%r0, %%r5, %%r6, %%r7},"
              "{%%r1, %%r1}, {%%r2, %%r3}, {%%r4, %%r4, %%r4, %%r4};",
              layouts & 1 ? by_row : by_column, layouts & 2 ? "row" : "col",
              layouts & 1 ? "row" : "col");
    RUN(body, .threads = 32);
    assert_results(32, 0x04000400);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(shuffles_keep_to_their_segments),
      DEVICE_TEST(lanes_meet_at_different_shuffles),
      DEVICE_TEST(lanes_meet_in_different_calls),
      DEVICE_TEST(each_half_of_a_warp_has_its_own_vote),
      DEVICE_TEST(lanes_that_have_exited_are_not_waited_for),
      DEVICE_TEST(matches_and_reductions),
      DEVICE_TEST(half_precision_quads_add_in_the_gpus_order),
      DEVICE_TEST(a_barrier_counts_votes),
      DEVICE_TEST(a_producer_and_a_consumer_use_named_barriers),
      DEVICE_TEST(pairs_of_warps_choose_their_barriers_at_run_time),
      DEVICE_TEST(a_warp_may_reach_one_barrier_at_two_places),
      DEVICE_TEST(an_mbarrier_goes_through_its_phases),
      DEVICE_TEST(an_mbarrier_counts_and_drops_arrivals),
  };
  return RUN_DEVICE_TESTS(tests);
}
