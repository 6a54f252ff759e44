#include <rein/device.h>

#include "cpu/driver/raw.h"

static void expect_state(unsigned want_flags, int want_active) {
  unsigned flags = 99;
  int active = 99;
  succeeds(cuDevicePrimaryCtxGetState(0, &flags, &active));
  expect_equal(flags, want_flags);
  expect_equal(active, want_active);
}

static rn_cu_context current(void) {
  rn_cu_context context = NULL;
  succeeds(cuCtxGetCurrent(&context));
  return context;
}

static void devices_check_their_arguments(void **state) {
  (void)state;
  int count = 0, value = 0;
  succeeds(cuDeviceGetCount(&count));
  answers(cuDeviceGet(&value, count), INVALID_DEVICE);
  answers(cuDeviceGetAttribute(&value, 9999, 0), INVALID_VALUE);
  answers(cuDeviceGetAttribute(NULL, REIN_DEVICE_WARP_SIZE, 0), INVALID_VALUE);
  succeeds(cuDeviceGetAttribute(&value, REIN_DEVICE_WARP_SIZE, 0));
  expect_equal(value, 32);
  answers(cuInit(1), INVALID_VALUE);
}

static void the_primary_context_is_counted(void **state) {
  (void)state;
  rn_cu_context first, second;
  rn_cu_address address;
  expect_state(0, 0);
  succeeds(cuDevicePrimaryCtxRetain(&first, 0));
  succeeds(cuDevicePrimaryCtxRetain(&second, 0));
  expect_equal(first, second);
  expect_equal(current(), NULL);
  answers(cuMemAlloc(&address, 4), INVALID_CONTEXT);

  answers(cuDevicePrimaryCtxSetFlags(0, RN_CU_CTX_MAP_HOST), INVALID_VALUE);
  answers(cuDevicePrimaryCtxSetFlags(0, RN_CU_CTX_SCHED_SPIN | RN_CU_CTX_SCHED_YIELD),
          INVALID_VALUE);
  succeeds(cuDevicePrimaryCtxSetFlags(0, RN_CU_CTX_SCHED_YIELD));
  succeeds(cuDevicePrimaryCtxRelease(0));
  expect_state(RN_CU_CTX_SCHED_YIELD, 1);
  succeeds(cuDevicePrimaryCtxRelease(0));
  expect_state(0, 0);
  answers(cuDevicePrimaryCtxRelease(0), INVALID_CONTEXT);
}

static void a_reset_keeps_the_handle_the_count_and_pool_memory(void **state) {
  (void)state;
  rn_cu_context before, after;
  rn_cu_address plain, pooled;
  unsigned long long old_id, new_id;
  unsigned version;
  succeeds(cuDevicePrimaryCtxSetFlags(0, RN_CU_CTX_SCHED_BLOCKING_SYNC));
  succeeds(cuDevicePrimaryCtxRetain(&before, 0));
  expect_state(RN_CU_CTX_SCHED_BLOCKING_SYNC, 1);
  succeeds(cuCtxSetCurrent(before));
  succeeds(cuCtxGetId(before, &old_id));
  succeeds(cuCtxGetApiVersion(before, &version));
  expect_equal(version, 3020);
  succeeds(cuMemAlloc(&plain, 4));
  succeeds(cuMemAllocAsync(&pooled, 4, NULL));

  succeeds(cuDevicePrimaryCtxReset(0));
  expect_state(0, 0);
  answers(cuCtxSynchronize(), CONTEXT_IS_DESTROYED);
  answers(cuCtxGetId(before, &new_id), CONTEXT_IS_DESTROYED);
  succeeds(cuCtxPushCurrent(before));
  succeeds(cuCtxPopCurrent(NULL));

  succeeds(cuDevicePrimaryCtxRetain(&after, 0));
  expect_equal(after, before);
  succeeds(cuCtxGetId(NULL, &new_id));
  expect_equal(new_id != old_id, true);
  answers(cuMemFree(plain), INVALID_VALUE);
  succeeds(cuMemFree(pooled));
  succeeds(cuDevicePrimaryCtxRelease(0));
  expect_state(0, 1);
  succeeds(cuDevicePrimaryCtxRelease(0));
  succeeds(cuCtxSetCurrent(NULL));
}

static void expect_no_context(void *unused) {
  (void)unused;
  expect_equal(current(), NULL);
  answers(cuCtxSynchronize(), INVALID_CONTEXT);
  answers(cuCtxPopCurrent(NULL), INVALID_CONTEXT);
  succeeds(cuStreamSynchronize(stream));
}

static void each_thread_has_a_stack(void **state) {
  (void)state;
  rn_cu_context own, popped;
  unsigned flags;
  run_on_another_thread(expect_no_context, NULL);
  succeeds(cuCtxCreate(&own, RN_CU_CTX_SCHED_SPIN, 0));
  expect_equal(current(), own);
  succeeds(cuCtxGetFlags(&flags));
  expect_equal(flags & RN_CU_CTX_SCHED_MASK, RN_CU_CTX_SCHED_SPIN);
  succeeds(cuCtxPushCurrent(primary));
  succeeds(cuCtxPopCurrent(&popped));
  expect_equal(popped, primary);

  rn_cu_event foreign = new_event(0);
  answers(cuEventRecord(foreign, stream), INVALID_HANDLE);
  succeeds(cuEventRecord(foreign, NULL));
  succeeds(cuStreamWaitEvent(stream, foreign, 0));
  succeeds(cuStreamGetCtx(stream, &popped));
  expect_equal(popped, primary);
  succeeds(cuStreamSynchronize(stream));

  succeeds(cuCtxDestroy(own));
  expect_equal(current(), primary);
  answers(cuCtxDestroy(primary), INVALID_CONTEXT);
}

static unsigned scheduler(void) {
  unsigned flags = 0;
  succeeds(cuCtxGetFlags(&flags));
  return flags & RN_CU_CTX_SCHED_MASK;
}

static void later_signatures_create_a_context_too(void **state) {
  (void)state;
  rn_cu_context made = NULL;
  succeeds(cuCtxCreate_v3(&made, NULL, 0, RN_CU_CTX_SCHED_YIELD, 0));
  expect_equal(current(), made);
  expect_equal(scheduler(), RN_CU_CTX_SCHED_YIELD);
  succeeds(cuCtxDestroy(made));
  SKIP_WITHOUT(cuCtxCreate_v4);
  succeeds(cuCtxCreate_v4(&made, NULL, RN_CU_CTX_SCHED_SPIN, 0));
  expect_equal(current(), made);
  expect_equal(scheduler(), RN_CU_CTX_SCHED_SPIN);
  succeeds(cuCtxSetFlags(RN_CU_CTX_SCHED_BLOCKING_SYNC));
  expect_equal(scheduler(), RN_CU_CTX_SCHED_BLOCKING_SYNC);
  succeeds(cuCtxDestroy(made));
}

static void limits_and_the_cache_preference_are_kept(void **state) {
  (void)state;
  static const size_t wanted[] = {[RN_CU_LIMIT_STACK_SIZE] = 4096,
                                  [RN_CU_LIMIT_PRINTF_FIFO_SIZE] = 16 << 20,
                                  [RN_CU_LIMIT_MALLOC_HEAP_SIZE] = 32 << 20};
  rn_cu_context own;
  int preference = -1;
  succeeds(cuCtxCreate(&own, 0, 0));
  for (int limit = 0; limit < 3; limit++) {
    size_t value = 0;
    succeeds(cuCtxSetLimit(limit, wanted[limit]));
    succeeds(cuCtxGetLimit(&value, limit));
    /* A driver may round a limit up. */
    expect_equal(value >= wanted[limit] && value < 2 * wanted[limit], true);
  }
  succeeds(cuCtxSetCacheConfig(RN_CU_FUNC_CACHE_PREFER_EQUAL));
  succeeds(cuCtxGetCacheConfig(&preference));
  expect_equal(preference, RN_CU_FUNC_CACHE_PREFER_EQUAL);
  succeeds(cuCtxDestroy(own));
}

static void count_call_slowly(void *calls) {
  usleep(20000);
  count_call(calls);
}

static void a_context_is_waited_for_without_being_current(void **state) {
  (void)state;
  atomic_int calls = 0;
  SKIP_WITHOUT(cuCtxSynchronize_v2);
  succeeds(cuLaunchHostFunc(stream, count_call_slowly, &calls));
  succeeds(cuCtxSetCurrent(NULL));
  succeeds(cuCtxSynchronize_v2(primary));
  expect_equal(calls, 1);
  expect_equal(current(), NULL);
  succeeds(cuCtxSetCurrent(primary));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST_WITHOUT_CONTEXT(devices_check_their_arguments),
      TEST_WITHOUT_CONTEXT(the_primary_context_is_counted),
      TEST_WITHOUT_CONTEXT(a_reset_keeps_the_handle_the_count_and_pool_memory),
      RAW_TEST(each_thread_has_a_stack),
      RAW_TEST(later_signatures_create_a_context_too),
      RAW_TEST(limits_and_the_cache_preference_are_kept),
      RAW_TEST(a_context_is_waited_for_without_being_current),
  };
  return RUN_TESTS_WITHOUT_CONTEXT(tests);
}
