#include "cpu/driver/raw.h"

static void start_afresh(void) {
  succeeds(cuDevicePrimaryCtxReset(0));
  succeeds(cuDevicePrimaryCtxRetain(&primary, 0));
  succeeds(cuDevicePrimaryCtxRelease(0));
  stream = new_stream(0);
}

static void a_fault_sticks_until_a_reset(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1), other;
  atomic_int calls = 0;
  rn_cu_detail detail;
  shut_gate(stream);
  expect_equal(launch_add(add, stream, word + 64, 1), REIN_OK);
  succeeds(cuLaunchHostFunc(stream, count_call, &calls));
  open_gate();
  answers(cuStreamSynchronize(stream), ILLEGAL_ADDRESS);
  expect_equal(calls, 0);
  answers(cuMemAlloc(&other, 4), ILLEGAL_ADDRESS);
  answers(cuMemFree(word), ILLEGAL_ADDRESS);
  assert_true(cu->detail(primary, REIN_ERROR_ILLEGAL_ADDRESS, &detail));
  assert_contains(detail.text, "add");
  expect_equal(detail.address, word + 64);
  expect_equal(detail.region, word);

  start_afresh();
  answers(cuModuleUnload(module), INVALID_HANDLE);
  word = new_words(1);
  expect_equal(launch_add(load_kernel("add", &module), stream, word, 3), REIN_OK);
  expect_equal(read_word(word), 3);
}

static void a_reset_stops_a_kernel_that_never_ends(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function spin = load_kernel("spin", &module);
  rn_cu_address word = new_words(1);
  succeeds(cuLaunchKernelEx(CONFIG(4, 1, 1, 32, 1, 1, 0, stream), spin, (void *[]){&word}, NULL));
  usleep(10000);
  answers(cuStreamQuery(stream), NOT_READY);
  start_afresh();
}

static void a_graph_that_outlives_its_memory_or_module_is_caught(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_executable launches, fills;
  for (int i = 0; i < 2; i++) {
    rn_cu_graph graph;
    succeeds(cuStreamBeginCapture(stream, RN_CU_STREAM_CAPTURE_MODE_GLOBAL));
    expect_equal(i ? cu->cuMemsetD32Async(word, 1, 1, stream) : launch_add(add, stream, word, 1),
                 0);
    succeeds(cuStreamEndCapture(stream, &graph));
    succeeds(cuGraphInstantiateWithFlags(i ? &fills : &launches, graph, 0));
    succeeds(cuGraphDestroy(graph));
  }
  succeeds(cuModuleUnload(module));
  answers(cuGraphLaunch(launches, stream), INVALID_HANDLE);
  succeeds(cuMemFree(word));
  succeeds(cuGraphLaunch(fills, stream));
  answers(cuStreamSynchronize(stream), ILLEGAL_ADDRESS);
  start_afresh();
}

static void an_unsupported_kernel_spares_its_module(void **state) {
  (void)state;
  static const char ptx[] = ".version 8.0\n.target sm_80\n.address_size 64\n"
                            ".visible .entry plain() { ret; }\n"
                            ".visible .entry hopper() { wgmma.fence.sync.aligned; ret; }\n";
  rn_cu_module module;
  rn_cu_function function;
  rn_cu_detail detail;
  succeeds(cuModuleLoadDataEx(&module, ptx, 0, NULL, NULL));
  succeeds(cuModuleGetFunction(&function, module, "plain"));
  answers(cuModuleGetFunction(&function, module, "hopper"), NOT_SUPPORTED);
  assert_true(cu->detail(primary, REIN_ERROR_NOT_SUPPORTED, &detail));
  assert_contains(detail.text, "wgmma");
}

static void note_status(rn_cu_stream on, rein_status status, void *noted) {
  (void)on;
  *(atomic_int *)noted = status;
}

static void a_callback_is_told_of_a_fault(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  atomic_int noted = REIN_OK;
  shut_gate(stream);
  expect_equal(launch_add(add, stream, 0, 1), REIN_OK);
  succeeds(cuStreamAddCallback(stream, note_status, &noted, 0));
  open_gate();
  answers(cuStreamSynchronize(stream), ILLEGAL_ADDRESS);
  expect_equal(noted, REIN_ERROR_ILLEGAL_ADDRESS);
  start_afresh();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_fault_sticks_until_a_reset),
      RAW_TEST(a_reset_stops_a_kernel_that_never_ends),
      RAW_TEST(a_graph_that_outlives_its_memory_or_module_is_caught),
      RAW_TEST(an_unsupported_kernel_spares_its_module),
      RAW_TEST(a_callback_is_told_of_a_fault),
  };
  return RUN_TESTS_WITHOUT_CONTEXT(tests);
}
