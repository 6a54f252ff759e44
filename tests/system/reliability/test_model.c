/* $REIN_TEST_OPERATIONS and $REIN_TEST_SEED make longer and other runs. */
#include <malloc.h>
#include <stdlib.h>

#include "support/suite.h"
#include "system/reliability/model.h"

static model_plan plan_for(const test_device *on) {
  return (model_plan){.device = on->device,
                      .seed = model_setting("REIN_TEST_SEED", 1),
                      .operations = model_setting("REIN_TEST_OPERATIONS", 16000)};
}

static void random_work_from_eight_threads_matches_the_model(void **state) {
  const test_device *on = *state;
  model_plan plan = plan_for(on);
  plan.resets = on->device.kind == REIN_CPU ? plan.operations / 400 : 2; /* a GPU's take a second */
  model_run(plan);
  assert_int_equal(test_live_handles(), 0);
}

typedef struct footprint {
  size_t host, device;
} footprint;

static footprint footprint_at_rest(rein_device device, rein_context context) {
  assert_ok(rein_pool_trim(context));
  if (device.kind == REIN_CPU) {
    assert_ok(rein_context_push(context));
    test_flush_freed_regions(test_driver(device));
    assert_ok(rein_context_pop());
  }
  for (rein_memory_kind kind = 0; kind <= REIN_MEMORY_MANAGED; kind++) {
    rein_pool_stats stats = REIN_POOL_STATS_INIT;
    assert_ok(rein_pool_get_stats(context, kind, &stats));
    assert_int_equal(stats.live_buffers, 0);
    assert_int_equal(stats.held_bytes, 0);
  }
  size_t free_bytes, total_bytes;
  assert_ok(rein_device_memory(device, &free_bytes, &total_bytes));
  struct mallinfo2 heap = mallinfo2(); /* zero under a sanitizer, which looks for leaks itself */
  return (footprint){heap.uordblks + heap.hblkhd, total_bytes - free_bytes};
}

/* Tables and the driver's caches grow to a size and stay there, while a leak adds to every round.
 */
static void memory_stays_flat(void **state) {
  enum { ROUNDS = 10 };
  const test_device *on = *state;
  const bool is_gpu = on->device.kind == REIN_GPU;
  REIN_SCOPED(rein_context, context);
  assert_ok(rein_primary_retain(on->device, &context));
  model_plan plan = plan_for(on);
  plan.operations /= ROUNDS;
  footprint early = {0}, now = {0};
  for (unsigned round = 0; round < ROUNDS; round++) {
    plan.seed++;
    model_run(plan);
    now = footprint_at_rest(on->device, context);
    print_message("round %u: host %zu KiB, device %zu KiB\n", round, now.host / RN_KIB,
                  now.device / RN_KIB);
    if (round < ROUNDS / 2) early = (footprint){RN_MAX(early.host, now.host), now.device};
  }
  assert_int_not_equal(model_replayed, 0);
  assert_in_range(now.host, 0, early.host + (is_gpu ? 16 * RN_MIB : 512 * RN_KIB));
  /* A GPU's figure includes other processes. */
  if (!is_gpu) assert_int_equal(now.device, early.device);
}

static void come_and_go(void *user, unsigned index) {
  const test_device *on = user;
  for (unsigned turn = index; turn < index + 200; turn++) {
    REIN_SCOPED(rein_context, context);
    REIN_SCOPED(rein_buffer, buffer);
    REIN_SCOPED(rein_stream, stream);
    if (turn % 16 == 0) assert_ok(rein_primary_reset(on->device));
    assert_ok(turn % 4 == 1 ? rein_context_create(on->device, 0, &context)
                            : rein_primary_retain(on->device, &context));
    rein_status status = rein_pool_set_caching(context, turn % 2);
    if (status == REIN_OK) status = rein_stream_create(context, NULL, &stream);
    assert_ok(rein_context_release(&context));
    if (status == REIN_OK) status = rein_buffer_create(stream, 256, NULL, &buffer);
    if (status == REIN_OK) status = rein_fill(stream, buffer, 0, "x", 1, 256);
    if (status != REIN_OK) assert_fails(status, REIN_ERROR_CONTEXT_IS_DESTROYED, "reset");
  }
}

static void contexts_may_begin_and_end_while_others_use_them(void **state) {
  const test_device *on = *state;
  if (on->device.kind == REIN_GPU) skip(); /* hundreds of contexts would take minutes */
  run_threads(8, come_and_go, *state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IDLE_TEST(random_work_from_eight_threads_matches_the_model),
      IDLE_TEST(memory_stays_flat),
      IDLE_TEST(contexts_may_begin_and_end_while_others_use_them),
  };
  return RUN_IDLE_TESTS(tests);
}
