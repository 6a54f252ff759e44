/* A released buffer's memory is never handed out where queued work could still see the change. */
#include <string.h>

#include "base/workers.h"
#include "memory/pooled.h"

#define SIZE (2 * RN_MIB) /* a whole chunk, so that the pool has nothing else to give */
#define WORDS 256

/* Waits for 100 ms, then copies one word for each thread. */
static const char slow_copy_ptx[] = TEST_PTX_HEADER
    ".visible .entry slow_copy(.param .u64 to, .param .u64 from) {\n"
    "  .reg .u64 %end, %now, %to, %from, %at;\n  .reg .u32 %word;\n  .reg .pred %early;\n"
    "  mov.u64 %end, %globaltimer;\n  add.u64 %end, %end, 100000000;\n"
    "wait:\n  mov.u64 %now, %globaltimer;\n  setp.lt.u64 %early, %now, %end;\n  @%early bra wait;\n"
    "  mov.u32 %word, %tid.x;\n  mul.wide.u32 %at, %word, 4;\n"
    "  ld.param.u64 %to, [to];\n  ld.param.u64 %from, [from];\n"
    "  add.u64 %to, %to, %at;\n  add.u64 %from, %from, %at;\n"
    "  ld.volatile.global.u32 %word, [%from];\n  st.global.u32 [%to], %word;\n  ret;\n}\n";

typedef struct race {
  rein_function kernel;
  rein_buffer result, victim;
  uint64_t address;
} race;

static race race_begin(const pooled *on) {
  race self = {test_load_kernel(on->context, slow_copy_ptx, "slow_copy"),
               new_pinned(on->stream, WORDS * 4), new_pooled(on->stream, SIZE), 0};
  self.address = peek_address(self.victim);
  fill_with(on->stream, self.victim, 1);
  assert_ok(rein_stream_synchronize(on->stream));
  return self;
}

static void race_launch(const race *self, rein_stream stream, rein_arg victim) {
  assert_ok(rein_launch(stream, self->kernel,
                        REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(WORDS)),
                        REIN_ARGS(self->result, victim)));
}

/* Releases the victim, allocates on one stream and overwrites on another, then checks the kernel's
 * result. Returns whether the new buffer had the victim's memory. */
static bool race_end(const pooled *on, race *self, rein_stream allocating, rein_stream writing) {
  assert_ok(rein_buffer_release(&self->victim));
  rein_buffer next = new_pooled(allocating, SIZE);
  bool reused = peek_address(next) == self->address;
  fill_with(writing, next, 2);
  assert_ok(rein_context_synchronize(on->context));
  assert_filled_with(on->stream, self->result, 1);
  assert_ok(rein_buffer_release(&next));

  /* Now nothing is running, so both blocks are there to be had. */
  rein_buffer both = new_pooled(on->stream, reused ? SIZE : 2 * SIZE);
  assert_int_equal(peek_address(both), self->address);
  assert_ok(rein_buffer_release(&both));
  assert_ok(rein_buffer_release(&self->result));
  assert_ok(rein_function_release(&self->kernel));
  return reused;
}

static void another_streams_kernel_keeps_its_buffer(void **state) {
  const pooled *on = *state;
  race self = race_begin(on);
  race_launch(&self, on->other, REIN_ARG(self.victim));
  race_end(on, &self, on->stream, on->stream);
}

static void the_same_stream_reuses_at_once(void **state) {
  const pooled *on = *state;
  race self = race_begin(on);
  race_launch(&self, on->stream, REIN_ARG(self.victim));
  assert_true(race_end(on, &self, on->stream, on->stream));
}

static void reused_memory_is_safe_on_another_stream_too(void **state) {
  const pooled *on = *state;
  race self = race_begin(on);
  race_launch(&self, on->stream, REIN_ARG(self.victim));
  assert_true(race_end(on, &self, on->stream, on->other));
}

static void a_view_stands_for_its_parent(void **state) {
  const pooled *on = *state;
  race self = race_begin(on);
  rein_buffer view;
  assert_ok(rein_buffer_view(self.victim, 4096, 4096, &view));
  race_launch(&self, on->other, REIN_ARG(view));
  assert_ok(rein_buffer_release(&view));
  race_end(on, &self, on->stream, on->stream);
}

static void a_taken_address_waits_for_the_whole_context(void **state) {
  const pooled *on = *state;
  race self = race_begin(on);
  uint64_t address;
  assert_ok(rein_buffer_raw(self.victim, &address));
  race_launch(&self, on->other, rein_arg_address(address));
  race_end(on, &self, on->stream, on->stream);
}

static void a_taken_address_is_safe_without_context_wide_events(void **state) {
  const pooled *on = *state;
  on->driver->cuCtxRecordEvent = NULL;
  a_taken_address_waits_for_the_whole_context(state);
}

static void a_declared_use_covers_work_queued_after_a_wait(void **state) {
  const pooled *on = *state;
  race self = race_begin(on);
  assert_ok(rein_buffer_use(self.victim, on->other));
  assert_ok(rein_stream_synchronize(on->other));
  race_launch(&self, on->other, rein_arg_address(self.address));
  race_end(on, &self, on->stream, on->stream);
}

static void work_outlives_its_stream(void **state) {
  pooled *on = *state;
  race self = race_begin(on);
  race_launch(&self, on->other, REIN_ARG(self.victim));
  assert_ok(rein_stream_release(&on->other));
  assert_ok(
      rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &on->other));
  race_end(on, &self, on->other, on->other);
}

static void the_per_thread_stream_is_tracked(void **state) {
  const pooled *on = *state;
  REIN_SCOPED(rein_stream, per_thread);
  assert_ok(rein_stream_wrap(on->context, REIN_RAW_STREAM_PER_THREAD, &per_thread));
  race self = race_begin(on);
  race_launch(&self, per_thread, REIN_ARG(self.victim));
  race_end(on, &self, on->stream, on->stream);
}

static void more_streams_than_timelines_are_tracked(void **state) {
  const pooled *on = *state;
  rein_stream streams[80];
  for (size_t i = 0; i < RN_COUNT(streams); i++)
    assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING),
                                 &streams[i]));
  race self = race_begin(on);
  race_launch(&self, streams[78], REIN_ARG(self.victim));
  assert_ok(rein_stream_synchronize(streams[79]));
  race_end(on, &self, streams[79], streams[79]);
  for (size_t i = 0; i < RN_COUNT(streams); i++)
    assert_ok(rein_stream_release(&streams[i]));
}

static void pinned_memory_waits_even_on_its_own_stream(void **state) {
  const pooled *on = *state;
  rein_buffer device = new_pooled(on->stream, SIZE), pinned = new_pinned(on->stream, SIZE);
  rein_buffer spare = new_pinned(on->stream, SIZE);
  void *host;
  assert_ok(rein_buffer_release(&spare)); /* pinning more might wait for the gate */
  assert_ok(rein_buffer_host(pinned, &host));
  memset(host, 1, SIZE);
  test_gate *gate = test_gate_shut(on->stream);
  assert_ok(rein_upload_async(on->stream, device, 0, pinned, 0, SIZE));
  assert_ok(rein_buffer_release(&pinned));

  pinned = new_pinned(on->stream, SIZE);
  assert_ok(rein_buffer_host(pinned, &host));
  memset(host, 2, SIZE);
  test_gate_open(gate);
  assert_filled_with(on->stream, device, 1);
  assert_ok(rein_buffer_release(&pinned));
  assert_ok(rein_buffer_release(&device));
}

static void finished_work_is_noticed_without_a_wait(void **state) {
  const pooled *on = *state;
  REIN_SCOPED(rein_event, event);
  assert_ok(rein_event_create(on->context, REIN_EVENT_DEFAULT, &event));
  rein_buffer buffer = new_pooled(on->other, SIZE);
  fill_with(on->other, buffer, 1);
  assert_ok(rein_event_record(event, on->other));
  assert_ok(rein_event_synchronize(event));
  assert_ok(rein_buffer_release(&buffer));
  buffer = new_pooled(on->stream, SIZE);
  assert_int_equal(stats_of(on, REIN_MEMORY_DEVICE).held_bytes, SIZE);
  assert_ok(rein_buffer_release(&buffer));
}

#define THREADS 4
#define CHURN_STEPS 300

typedef struct churn {
  const pooled *on;
  rein_status statuses[THREADS];
  unsigned wrong[THREADS];
} churn;

/* Each step leaves a copy queued from a buffer that it releases, for any thread to reuse. */
static rein_status churn_step(rein_stream stream, rein_buffer results, unsigned step,
                              uint64_t *seed) {
  REIN_SCOPED(rein_buffer, buffer);
  size_t words = 1 + test_random(seed) % 20000;
  uint64_t address;
  REIN_TRY(rein_buffer_create(stream, 4 * words, NULL, &buffer));
  if (test_random(seed) % 8 == 0) REIN_TRY(rein_buffer_raw(buffer, &address));
  uint32_t mark = (uint32_t)(results.id + step);
  REIN_TRY(rein_fill(stream, buffer, 0, &mark, 4, 4 * words));
  return rein_copy(stream, results, 4 * step, buffer, 4 * (test_random(seed) % words), 4);
}

static rein_status churn_on_a_stream(rein_context context, uint64_t seed, unsigned *wrong) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_buffer, results);
  uint32_t marks[CHURN_STEPS];
  REIN_TRY(rein_stream_create(context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING), &stream));
  REIN_TRY(rein_buffer_create(stream, sizeof marks, NULL, &results));
  for (unsigned step = 0; step < CHURN_STEPS; step++) {
    REIN_TRY(churn_step(stream, results, step, &seed));
    if (step % 100 == 99) REIN_TRY(rein_pool_trim(context));
  }
  REIN_TRY(rein_download(stream, marks, results, 0, sizeof marks));
  for (unsigned step = 0; step < CHURN_STEPS; step++)
    *wrong += marks[step] != (uint32_t)(results.id + step);
  return REIN_OK;
}

static void churn_thread(void *argument, unsigned index) {
  churn *shared = argument;
  shared->statuses[index] =
      churn_on_a_stream(shared->on->context, index + 1, &shared->wrong[index]);
}

static void threads_never_get_each_others_memory(void **state) {
  churn shared = {.on = *state};
  rn_parallel(THREADS, churn_thread, &shared);
  for (unsigned i = 0; i < THREADS; i++) {
    assert_int_equal(shared.statuses[i], REIN_OK);
    assert_int_equal(shared.wrong[i], 0);
  }
  assert_ok(rein_pool_trim(shared.on->context));
  assert_int_equal(stats_of(shared.on, REIN_MEMORY_DEVICE).held_bytes, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      POOLED_TEST(another_streams_kernel_keeps_its_buffer),
      POOLED_TEST(the_same_stream_reuses_at_once),
      POOLED_TEST(reused_memory_is_safe_on_another_stream_too),
      POOLED_TEST(a_view_stands_for_its_parent),
      POOLED_TEST(a_taken_address_waits_for_the_whole_context),
      POOLED_TEST(a_taken_address_is_safe_without_context_wide_events),
      POOLED_TEST(a_declared_use_covers_work_queued_after_a_wait),
      POOLED_TEST(work_outlives_its_stream),
      POOLED_TEST(the_per_thread_stream_is_tracked),
      POOLED_TEST(more_streams_than_timelines_are_tracked),
      POOLED_TEST(pinned_memory_waits_even_on_its_own_stream),
      POOLED_TEST(finished_work_is_noticed_without_a_wait),
      POOLED_TEST(threads_never_get_each_others_memory),
  };
  return RUN_DEVICE_TESTS(tests);
}
