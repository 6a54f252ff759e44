/* A stream's attributes, and its waits for memory and for events of its context. */
#include "cpu/driver/raw.h"

static void attributes_are_kept_and_copied(void **state) {
  (void)state;
  rn_cu_stream other = new_stream(0);
  rn_cu_address word = new_words(1);
  rn_cu_attribute_value window = {.window = {(void *)word, 4, 1, RN_CU_ACCESS_PROPERTY_PERSISTING,
                                             RN_CU_ACCESS_PROPERTY_STREAMING}},
                        read = {0};
  int priority = 0;
  succeeds(cuStreamGetAttribute(stream, RN_CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, &read));
  expect_equal(read.number, -1);
  succeeds(cuStreamSetAttribute(stream, RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &window));
  succeeds(
      cuStreamSetAttribute(stream, RN_CU_LAUNCH_ATTRIBUTE_PRIORITY, &(rn_cu_attribute_value){-1}));
  succeeds(cuStreamGetPriority(stream, &priority));
  expect_equal(priority, -1);
  window.window.hit_ratio = 2;
  answers(cuStreamSetAttribute(stream, RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &window),
          INVALID_VALUE);
  answers(cuStreamGetAttribute(stream, RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &read), INVALID_VALUE);
  succeeds(cuStreamCopyAttributes(other, stream));
  succeeds(cuStreamGetAttribute(other, RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &read));
  expect_equal(read.window.base, word);
  expect_equal(read.window.hit_ratio, 1);
  succeeds(cuStreamGetPriority(other, &priority));
  expect_equal(priority, -1);
  succeeds(cuStreamDestroy(other));
}

static void a_launch_takes_an_access_window(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_attribute_value window = {
      .window = {(void *)word, 4, 1, RN_CU_ACCESS_PROPERTY_STREAMING, 0}};
  rn_cu_launch_attribute attribute = {.id = RN_CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
  memcpy(attribute.value, &window, sizeof window.window);
  rn_cu_launch_config config = {{1, 1, 1}, {1, 1, 1}, 0, stream, &attribute, 1};
  succeeds(cuLaunchKernelEx(&config, add, (void *[]){&word, &(unsigned){3}}, NULL));
  expect_equal(read_word(word), 3);
  succeeds(cuModuleUnload(module));
}

static void expect_held_up(rn_cu_stream held) {
  usleep(5000);
  answers(cuStreamQuery(held), NOT_READY);
}

static void a_stream_waits_for_a_word(void **state) {
  (void)state;
  static const struct {
    unsigned flags;
    uint32_t value, holds, releases;
  } waits[] = {{RN_CU_STREAM_WAIT_VALUE_GEQ, 5, 4, 6},
               {RN_CU_STREAM_WAIT_VALUE_GEQ, 1, UINT32_MAX, 1},
               {RN_CU_STREAM_WAIT_VALUE_EQ, 5, 6, 5},
               {RN_CU_STREAM_WAIT_VALUE_AND, 6, 9, 2},
               {RN_CU_STREAM_WAIT_VALUE_NOR, ~4U, 4, 3}};
  _Atomic uint32_t *word;
  succeeds(cuMemAllocHost((void **)&word, 8));
  for (size_t i = 0; i < sizeof waits / sizeof *waits; i++) {
    *word = waits[i].holds;
    succeeds(cuStreamWaitValue32(stream, (uintptr_t)word, waits[i].value, waits[i].flags));
    expect_held_up(stream);
    *word = waits[i].releases;
    succeeds(cuStreamSynchronize(stream));
  }
  answers(cuStreamWaitValue32(stream, (uintptr_t)word + 1, 0, 0), INVALID_VALUE);
  succeeds(cuMemFreeHost((void *)word));
}

static void one_stream_writes_what_another_waits_for(void **state) {
  (void)state;
  rn_cu_stream other = new_stream(RN_CU_STREAM_NON_BLOCKING);
  rn_cu_address words = new_words(4);
  const uint64_t large = (uint64_t)1 << 40;
  rn_cu_memory_operation batch[] = {
      {.type = RN_CU_STREAM_MEM_OP_WAIT_VALUE_64, .address = words, .value = large},
      {.type = RN_CU_STREAM_MEM_OP_WRITE_VALUE_32, .address = words + 8, .value32 = 8}};
  succeeds(cuStreamBatchMemOp(stream, 2, batch, 0));
  succeeds(cuStreamWriteValue32(other, words, UINT32_MAX, 0));
  expect_held_up(stream);
  succeeds(cuStreamWriteValue64(other, words, large, 0));
  succeeds(cuStreamWaitValue64(stream, words, large, RN_CU_STREAM_WAIT_VALUE_EQ));
  expect_equal(read_word(words + 8), 8);
  succeeds(cuStreamDestroy(other));
}

static void a_whole_context_waits_for_an_event(void **state) {
  (void)state;
  SKIP_WITHOUT(cuCtxWaitEvent);
  static atomic_int calls;
  rn_cu_stream held = new_stream(RN_CU_STREAM_NON_BLOCKING),
               old = new_stream(RN_CU_STREAM_NON_BLOCKING);
  rn_cu_event event = new_event(0);
  shut_gate(held);
  succeeds(cuEventRecord(event, held));
  succeeds(cuCtxWaitEvent(primary, event));
  rn_cu_stream late = new_stream(RN_CU_STREAM_NON_BLOCKING);
  succeeds(cuLaunchHostFunc(old, count_call, &calls));
  succeeds(cuLaunchHostFunc(late, count_call, &calls));
  succeeds(cuLaunchHostFunc(NULL, count_call, &calls));
  expect_held_up(old);
  expect_equal(calls, 0);
  open_gate();
  succeeds(cuCtxSynchronize());
  expect_equal(calls, 3);
  succeeds(cuStreamDestroy(held));
  succeeds(cuStreamDestroy(old));
  succeeds(cuStreamDestroy(late));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(attributes_are_kept_and_copied),
      RAW_TEST(a_launch_takes_an_access_window),
      RAW_TEST(a_stream_waits_for_a_word),
      RAW_TEST(one_stream_writes_what_another_waits_for),
      RAW_TEST(a_whole_context_waits_for_an_event),
  };
  return RUN_RAW_TESTS(tests);
}
