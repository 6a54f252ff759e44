#include <stdlib.h>
#include <sys/wait.h>

#include "base/workers.h"
#include "cpu/driver/raw.h"

static void stale_and_forged_handles_are_errors(void **state) {
  rn_cu_stream gone = new_stream(0);
  rn_cu_event event = new_event(0);
  succeeds(cuStreamDestroy(gone));
  answers(cuStreamDestroy(gone), INVALID_HANDLE);
  answers(cuStreamDestroy(NULL), INVALID_HANDLE);
  answers(cuEventRecord(event, gone), INVALID_HANDLE);
  answers(cuStreamQuery((rn_cu_stream)event), INVALID_HANDLE);
  answers(cuModuleUnload((rn_cu_module)state), INVALID_HANDLE);
  answers(cuCtxSetCurrent((rn_cu_context)state), INVALID_CONTEXT);
  answers(cuGraphDestroy((rn_cu_graph)stream), INVALID_VALUE);
  answers(cuLinkDestroy(NULL), INVALID_HANDLE);
  expect_equal(launch_add(NULL, stream, 0, 0), REIN_ERROR_INVALID_HANDLE);
}

static void freed_memory_is_not_taken_for_pageable(void **state) {
  (void)state;
  rn_cu_address gone = new_words(1), word = new_words(1);
  rn_cu_detail detail;
  succeeds(cuMemFree(gone));
  answers(cuMemcpyAsync(word, gone, 4, stream), INVALID_VALUE);
  assert_true(cu->detail(primary, REIN_ERROR_INVALID_VALUE, &detail));
  assert_contains(detail.text, "freed");
}

static void a_free_takes_effect_behind_queued_work(void **state) {
  (void)state;
  rn_cu_address word = new_words(1);
  shut_gate(stream);
  succeeds(cuMemsetD32Async(word, 1, 1, stream));
  succeeds(cuMemFree(word));
  answers(cuMemFree(word), INVALID_VALUE);
  open_gate();
  succeeds(cuCtxSynchronize());
  answers(cuMemsetD32Async(word, 1, 1, stream), INVALID_VALUE);
}

static void events_on_idle_streams_complete_at_once(void **state) {
  (void)state;
  rn_cu_event event = new_event(0);
  succeeds(cuEventRecord(event, stream));
  succeeds(cuEventQuery(event));
  succeeds(cuCtxRecordEvent(primary, event));
  succeeds(cuEventQuery(event));
}

enum { MANY_STREAMS = 40 };

static void wait_for_the_others(void *arrived) {
  count_call(arrived);
  expect_equal(becomes(arrived, MANY_STREAMS), true);
}

static void every_busy_stream_gets_a_thread(void **state) {
  (void)state;
  atomic_int arrived = 0;
  for (int i = 0; i < MANY_STREAMS; i++)
    succeeds(cuLaunchHostFunc(new_stream(0), wait_for_the_others, &arrived));
  succeeds(cuCtxSynchronize());
}

static void work_at_random(void *unused, unsigned index) {
  (void)unused;
  uint64_t seed = index;
  rn_cu_address word;
  succeeds(cuCtxSetCurrent(primary));
  rn_cu_stream streams[] = {NULL, RN_CU_STREAM_PER_THREAD, stream, new_stream(1)}, last = NULL;
  rn_cu_event event = new_event(0);
  succeeds(cuMemAlloc(&word, 8));
  for (unsigned i = 0; i < 300; i++) {
    rn_cu_stream next = streams[test_random(&seed) % 4];
    unsigned got = 0;
    succeeds(cuEventRecord(event, last));
    succeeds(cuStreamWaitEvent(next, event, 0));
    succeeds(cuMemcpyAsync(word + 4, word, 4, next));
    succeeds(cuMemcpyHtoDAsync(word, &i, 4, next));
    last = next;
    if (!i || test_random(&seed) % 8) continue;
    succeeds(cuMemcpyDtoHAsync(&got, word + 4, 4, next));
    expect_equal(got, i - 1);
  }
}

static void threads_keep_their_order_across_streams(void **state) {
  (void)state;
  rn_parallel(4, work_at_random, NULL);
}

static void a_forked_child_is_refused(void **state) {
  (void)state;
  int result;
  pid_t child = fork();
  if (!child)
    _exit(cu->cuInit(0) != REIN_ERROR_NOT_INITIALIZED ||
          cu->cuCtxSynchronize() != REIN_ERROR_NOT_INITIALIZED);
  assert_int_equal(waitpid(child, &result, 0), child);
  assert_int_equal(result, 0);
}

static void a_setting_lowers_the_memory(void **state) {
  (void)state;
  rn_cu_address first, second;
  rn_cu_detail detail;
  size_t free_bytes, total;
  setenv("REIN_CPU_MEMORY", "1 MB", 1);
  answers(cuDevicePrimaryCtxRetain(&primary, 0), INVALID_VALUE);
  assert_true(cu->detail(NULL, REIN_ERROR_INVALID_VALUE, &detail));
  assert_contains(detail.text, "REIN_CPU_MEMORY");

  setenv("REIN_CPU_MEMORY", "1M", 1);
  succeeds(cuDevicePrimaryCtxRetain(&primary, 0));
  unsetenv("REIN_CPU_MEMORY");
  succeeds(cuCtxSetCurrent(primary));
  succeeds(cuMemAlloc(&first, 3 << 18));
  succeeds(cuMemGetInfo(&free_bytes, &total));
  expect_equal(total, 1 << 20);
  expect_equal(free_bytes, 1 << 18);
  answers(cuMemAlloc(&second, 3 << 18), OUT_OF_MEMORY);
  succeeds(cuMemsetD8Async(first, 0, 3 << 18, NULL));
  succeeds(cuMemFree(first));
  succeeds(cuMemAlloc(&second, 3 << 18));
  for (int round = 0; round < 50; round++) {
    succeeds(cuMemsetD8Async(second, 0, 3 << 18, NULL));
    succeeds(cuMemFreeAsync(second, NULL));
    succeeds(cuMemAllocAsync(&second, 3 << 18, NULL));
  }
  succeeds(cuMemFree(second));
  succeeds(cuDevicePrimaryCtxRelease(0));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(stale_and_forged_handles_are_errors),
      RAW_TEST(freed_memory_is_not_taken_for_pageable),
      RAW_TEST(a_free_takes_effect_behind_queued_work),
      RAW_TEST(events_on_idle_streams_complete_at_once),
      RAW_TEST(every_busy_stream_gets_a_thread),
      RAW_TEST(threads_keep_their_order_across_streams),
      RAW_TEST(a_forked_child_is_refused),
      TEST_WITHOUT_CONTEXT(a_setting_lowers_the_memory),
  };
  return RUN_TESTS_WITHOUT_CONTEXT(tests);
}
