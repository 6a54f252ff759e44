/* What an observer hears. Each test has one write a line for each event, and compares the lines. */
#include <stdlib.h>
#include <string.h>

#include "cpu/engine.h"
#include "cpu/execute/fault.h"
#include "cpu/execute/observer.h"
#include "cpu/execute/run.h"
#include "support/check.h"

#define BUFFER_BYTES 64

static struct {
  rn_text lines;
  uint64_t buffer;
  rn_cpu_fault fault;
  unsigned attached;
} seen;

static void write_ordering(rn_ordering ordering) {
  static const char *const orders[] = {[RN_ORDER_WEAK] = "weak",
                                       [RN_ORDER_VOLATILE] = "volatile",
                                       [RN_ORDER_RELAXED] = "relaxed",
                                       [RN_ORDER_ACQUIRE] = "acquire",
                                       [RN_ORDER_RELEASE] = "release",
                                       [RN_ORDER_ACQ_REL] = "acq_rel",
                                       [RN_ORDER_SC] = "sc"};
  static const char *const scopes[] = {[RN_SCOPE_NONE] = "",
                                       [RN_SCOPE_CTA] = ".cta",
                                       [RN_SCOPE_CLUSTER] = ".cluster",
                                       [RN_SCOPE_GPU] = ".gpu",
                                       [RN_SCOPE_SYS] = ".sys"};
  rn_text_printf(&seen.lines, " %s%s%s%s", orders[ordering.order], scopes[ordering.scope],
                 ordering.mmio ? " mmio" : "", ordering.uncached ? " uncached" : "");
}

/* The lanes of the first two warps. */
static unsigned long long bits_of(const rn_mask *threads) {
  return (unsigned long long)threads->lanes[1] << RN_LANES | threads->lanes[0];
}

static const char *verb_of(unsigned kind) {
  if (kind & RN_REDUCTION) return "red";
  if (kind & RN_ATOMIC) return kind & RN_WRITES ? "atom" : "failed atom";
  return kind & RN_WRITES ? "write" : "read";
}

static void before_access(void *state, const rn_access_event *event) {
  const rn_block *block = state;
  const char *start = event->space == RN_SPACE_GLOBAL   ? (const char *)seen.buffer
                      : event->space == RN_SPACE_SHARED ? block->shared
                                                        : block->local;
  if (event->access.space == RN_SPACE_PARAM) return;
  rn_text_printf(&seen.lines, "%u: %s %u at %s+%d", event->thread, verb_of(event->access.kind),
                 event->access.size, rn_space_names[event->space], (int)(event->host - start));
  write_ordering(event->ordering);
  rn_text_printf(&seen.lines, "\n");
}

static void after_access(void *state, const rn_access_event *event) {
  (void)state;
  rn_text_printf(&seen.lines, "  %s leaves %u\n", verb_of(event->access.kind),
                 *(const uint32_t *)event->host);
}

static void synchronize(void *state, const rn_sync_event *event) {
  static const char *const kinds[] = {[RN_SYNC_BLOCK_START] = "start",
                                      [RN_SYNC_BLOCK_END] = "end",
                                      [RN_SYNC_BARRIER_ARRIVE] = "arrive",
                                      [RN_SYNC_BARRIER_COMPLETE] = "complete",
                                      [RN_SYNC_WARP] = "warp",
                                      [RN_SYNC_FENCE] = "fence",
                                      [RN_SYNC_PROXY_FENCE] = "proxy fence",
                                      [RN_SYNC_MBARRIER_INIT] = "mbarrier init",
                                      [RN_SYNC_MBARRIER_ARRIVE] = "mbarrier arrive",
                                      [RN_SYNC_MBARRIER_WAIT] = "mbarrier wait"};
  const rn_block *block = state;
  rn_text_printf(&seen.lines, "%s %llx", kinds[event->kind], bits_of(event->threads));
  switch (event->kind) {
  case RN_SYNC_BLOCK_START:
  case RN_SYNC_BLOCK_END: rn_text_printf(&seen.lines, " of block %u", block->id[0]); break;
  case RN_SYNC_BARRIER_ARRIVE:
  case RN_SYNC_BARRIER_COMPLETE: rn_text_printf(&seen.lines, " at %u", event->object); break;
  case RN_SYNC_WARP: break;
  case RN_SYNC_FENCE:
  case RN_SYNC_PROXY_FENCE: write_ordering(event->ordering); break;
  default:
    rn_text_printf(&seen.lines, " at %u in phase %d", event->object - RN_SHARED_START,
                   event->phase);
    write_ordering(event->ordering);
  }
  if (event->released) rn_text_printf(&seen.lines, " releases %llx", bits_of(event->released));
  rn_text_printf(&seen.lines, "\n");
}

static void storage(void *state, const rn_storage_event *event) {
  static const char *const kinds[] = {[RN_STORAGE_ALLOCATED] = "allocated",
                                      [RN_STORAGE_PASSED] = "passed",
                                      [RN_STORAGE_FREED] = "freed"};
  (void)state;
  rn_text_printf(&seen.lines, "%s %u %s\n", kinds[event->kind], (unsigned)event->size,
                 rn_space_names[event->space]);
}

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  seen.attached++;
  return block;
}

static void detach(void *state) {
  (void)state;
  seen.attached--;
}

static const rn_observer recorder = {attach,      detach,  before_access, after_access,
                                     synchronize, storage, NULL};

/* Runs `body` with %mem, a zeroed buffer; s, in shared memory; and %t, the thread's index. */
static rein_status run(const rn_observers *observers, const char *body, uint32_t blocks,
                       uint32_t threads) {
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  rn_text_printf(&text,
                 ".version 8.3\n.target sm_80\n.address_size 64\n"
                 ".extern .func (.param .b64 r) malloc(.param .b64 n);\n"
                 ".extern .func free(.param .b64 p);\n"
                 ".func f(.param .b64 x) { .local .b64 y; ret; }\n"
                 ".entry k(.param .u64 memory) {\n"
                 ".reg .b32 %%r, %%t; .reg .b64 %%d, %%mem; .reg .pred %%p;\n"
                 ".shared .align 8 .b8 s[64]; .local .align 4 .b8 l[8];\n"
                 "ld.param.u64 %%mem, [memory]; mov.u32 %%t, %%tid.x;\n%s\n}\n",
                 body);
  rn_cpu_program *program;
  assert_ok(rn_cpu_program_load(&seen, text.data, text.size, &program));
  memset((void *)seen.buffer, 0, BUFFER_BYTES);
  const rn_cpu_launch launch = {
      rn_cpu_program_kernel(program, "k"), {blocks, 1, 1}, {threads, 1, 1}, .params = &seen.buffer};
  rein_status status = rn_run_grid(&launch, observers, &seen.fault);
  rn_cpu_program_free(program);
  assert_int_equal(seen.attached, 0);
  return status;
}

static const char *record(const char *body, uint32_t blocks, uint32_t threads) {
  assert_int_equal(run(&(rn_observers){{&recorder}, 1}, body, blocks, threads), REIN_OK);
  return rn_text_string(&seen.lines);
}

#define ALONE(lines) "start 1 of block 0\n" lines "end 1 of block 0\n"

static void each_access_has_its_thread_and_its_true_space(void **state) {
  (void)state;
  assert_string_equal(record("mad.wide.u32 %d, %t, 8, %mem; st.global.v2.u32 [%d], {%t, %t};"
                             "cvta.shared.u64 %d, s; st.u8 [%d+3], %t;"
                             "setp.eq.u32 %p, %t, 0; @%p ld.local.u16 %r, [l+2];",
                             1, 2),
                      "start 3 of block 0\n"
                      "0: write 8 at global+0 weak\n"
                      "1: write 8 at global+8 weak\n"
                      "0: write 1 at shared+3 weak\n"
                      "1: write 1 at shared+3 weak\n"
                      "0: read 2 at local+2 weak\n"
                      "end 3 of block 0\n");
}

static void loads_and_stores_have_their_ordering_and_scope(void **state) {
  (void)state;
  assert_string_equal(record("st.volatile.u32 [%mem], 1; st.release.gpu.u32 [%mem], 2;"
                             "st.relaxed.cta.shared.u32 [s], 3; ld.acquire.sys.u32 %r, [%mem];"
                             "ld.mmio.relaxed.sys.u32 %r, [%mem]; ld.global.cg.u32 %r, [%mem];"
                             "ld.global.nc.u32 %r, [%mem]; ld.weak.u32 %r, [%mem];",
                             1, 1),
                      ALONE("0: write 4 at global+0 volatile.sys\n  write leaves 1\n"
                            "0: write 4 at global+0 release.gpu\n  write leaves 2\n"
                            "0: write 4 at shared+0 relaxed.cta\n  write leaves 3\n"
                            "0: read 4 at global+0 acquire.sys\n  read leaves 2\n"
                            "0: read 4 at global+0 relaxed.sys mmio\n  read leaves 2\n"
                            "0: read 4 at global+0 weak uncached\n  read leaves 2\n"
                            "0: read 4 at global+0 weak\n"
                            "0: read 4 at global+0 weak\n"));
}

static void atomics_are_relaxed_on_the_gpu_unless_they_say_otherwise(void **state) {
  (void)state;
  assert_string_equal(record("atom.add.u32 %r, [%mem], 5; red.release.sys.add.u32 [%mem], 1;"
                             "atom.acq_rel.cluster.cas.b32 %r, [%mem], 6, 7;"
                             "atom.acquire.cta.cas.b32 %r, [%mem], 6, 8;",
                             1, 1),
                      ALONE("0: atom 4 at global+0 relaxed.gpu\n  atom leaves 5\n"
                            "0: red 4 at global+0 release.sys\n  red leaves 6\n"
                            "0: atom 4 at global+0 acq_rel.cluster\n  atom leaves 7\n"
                            "0: atom 4 at global+0 acquire.cta\n  failed atom leaves 7\n"));
}

static void fences_have_their_ordering_and_scope(void **state) {
  (void)state;
  assert_string_equal(record("membar.cta; membar.gl; membar.sys; fence.gpu; fence.sc.cta;"
                             "fence.acq_rel.sys; fence.proxy.alias;",
                             1, 1),
                      ALONE("fence 1 sc.cta\n"
                            "fence 1 sc.gpu\n"
                            "fence 1 sc.sys\n"
                            "fence 1 acq_rel.gpu\n"
                            "fence 1 sc.cta\n"
                            "fence 1 acq_rel.sys\n"
                            "proxy fence 1 acq_rel.gpu\n"));
}

static void blocks_start_and_end_around_their_barriers(void **state) {
  (void)state;
  assert_string_equal(
      record("bar.sync 0;", 2, 3),
      "start 7 of block 0\narrive 7 at 0\ncomplete 7 at 0 releases 7\nend 7 of block 0\n"
      "start 7 of block 1\narrive 7 at 0\ncomplete 7 at 0 releases 7\nend 7 of block 1\n");
}

static void a_barrier_releases_only_the_threads_that_wait(void **state) {
  (void)state;
  assert_string_equal(record("setp.lt.u32 %p, %t, 32; @%p bar.arrive 3, 64; @!%p bar.sync 3, 64;"
                             "setp.ge.u32 %p, %t, 62; @%p bar.warp.sync 0xc0000000;",
                             1, 64),
                      "start ffffffffffffffff of block 0\n"
                      "arrive ffffffff at 3\n"
                      "arrive ffffffff00000000 at 3\n"
                      "complete ffffffffffffffff at 3 releases ffffffff00000000\n"
                      "warp c000000000000000 releases c000000000000000\n"
                      "end ffffffffffffffff of block 0\n");
}

static void an_mbarrier_reports_arrivals_and_the_waits_that_succeed(void **state) {
  (void)state;
  assert_string_equal(record("mbarrier.init.shared.b64 [s+8], 1;"
                             "mbarrier.arrive.shared.b64 %d, [s+8];"
                             "mbarrier.test_wait.parity.shared.b64 %p, [s+8], 1;"
                             "mbarrier.test_wait.shared.b64 %p, [s+8], %d;"
                             "mbarrier.arrive.relaxed.cta.shared.b64 %d, [s+8];",
                             1, 1),
                      ALONE("0: write 8 at shared+8 weak\n"
                            "mbarrier init 1 at 8 in phase 0 weak\n"
                            "0: read 8 at shared+8 release.cta\n"
                            "mbarrier arrive 1 at 8 in phase 0 release.cta\n"
                            "0: read 8 at shared+8 acquire.cta\n"
                            "0: read 8 at shared+8 acquire.cta\n"
                            "mbarrier wait 1 at 8 in phase 0 acquire.cta\n"
                            "0: read 8 at shared+8 relaxed.cta\n"
                            "mbarrier arrive 1 at 8 in phase 1 relaxed.cta\n"));
}

static void frames_and_the_heap_report_their_storage(void **state) {
  (void)state;
  assert_string_equal(record("call (%d), malloc, (24); call f, (%d); call free, (%d);", 1, 1),
                      ALONE("allocated 24 global\n"
                            "allocated 16 local\n"
                            "passed 8 local\n"
                            "freed 24 global\n"));
}

static void forbid(void *state, const rn_access_event *event) {
  rn_fault(
      state,
      (rn_fault_info){.status = REIN_ERROR_LAUNCH_FAILED, .op = event->op, .thread = event->thread},
      "forbidden");
}

static void a_fault_prevents_the_access_and_later_observers_hear_no_more(void **state) {
  (void)state;
  const rn_observer forbidder = {attach, detach, .before_access = forbid};
  assert_int_equal(run(&(rn_observers){{&forbidder, &recorder}, 2}, "st.u32 [%mem], 1;", 1, 1),
                   REIN_ERROR_LAUNCH_FAILED);
  assert_contains(seen.fault.text, "forbidden");
  assert_int_equal(*(const uint32_t *)seen.buffer, 0);
  assert_string_equal(rn_text_string(&seen.lines), "start 1 of block 0\n");
}

static void *fail_to_attach(const rn_observer *self, rn_block *block) {
  (void)self, (void)block;
  return NULL;
}

static void an_observer_without_memory_fails_the_launch(void **state) {
  (void)state;
  const rn_observer failing = {fail_to_attach, .detach = detach};
  assert_int_equal(run(&(rn_observers){{&recorder, &failing}, 2}, "", 1, 1),
                   REIN_ERROR_OUT_OF_MEMORY);
}

/* One host thread runs the blocks, so that their lines do not mix. */
static int set_up(void **state) {
  (void)state;
  seen.buffer = rn_cpu_memory_allocate(&seen, RN_CPU_MEMORY_DEVICE, BUFFER_BYTES, 16);
  return !seen.buffer || setenv("REIN_CPU_THREADS", "1", 1);
}

static int tear_down(void **state) {
  (void)state;
  rn_text_free(&seen.lines);
  return !rn_cpu_memory_free(seen.buffer);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(each_access_has_its_thread_and_its_true_space),
      TEST(loads_and_stores_have_their_ordering_and_scope),
      TEST(atomics_are_relaxed_on_the_gpu_unless_they_say_otherwise),
      TEST(fences_have_their_ordering_and_scope),
      TEST(blocks_start_and_end_around_their_barriers),
      TEST(a_barrier_releases_only_the_threads_that_wait),
      TEST(an_mbarrier_reports_arrivals_and_the_waits_that_succeed),
      TEST(frames_and_the_heap_report_their_storage),
      TEST(a_fault_prevents_the_access_and_later_observers_hear_no_more),
      TEST(an_observer_without_memory_fails_the_launch),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
