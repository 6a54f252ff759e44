#include "cpu/driver/raw.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/thread.h"
#include "cpu/driver.h"

enum { PATIENCE_MS = 10000 };

const rn_driver *cu;
rn_cu_context primary;
rn_cu_stream stream;

static atomic_int differences, gate_is_open;

void raw_expect(long long got, long long want, const char *what, int line) {
  if (got == want) return;
  fprintf(stderr, "line %d: %s gave %lld, not %lld\n", line, what, got, want);
  differences++;
}

int raw_verdict(void **state) {
  (void)state;
  return atomic_exchange(&differences, 0);
}

int raw_setup(void **state) {
  (void)state;
  succeeds(cuDevicePrimaryCtxRetain(&primary, 0));
  succeeds(cuCtxSetCurrent(primary));
  stream = new_stream(0);
  return 0;
}

int raw_teardown(void **state) {
  open_gate();
  succeeds(cuCtxSynchronize());
  succeeds(cuStreamDestroy(stream));
  succeeds(cuDevicePrimaryCtxRelease(0));
  return raw_verdict(state);
}

int raw_run(const struct CMUnitTest *tests, size_t count, bool hold_context) {
  const char *device = getenv("REIN_DEVICE"), *required = getenv("REIN_REQUIRE_GPU");
  static rn_driver nvidia;
  bool on_gpu = device && strcmp(device, "gpu") == 0;
  cu = on_gpu ? &nvidia : rn_cpu_driver();
  if (on_gpu && rn_driver_load_whole(&nvidia) != REIN_OK) {
    fprintf(stderr, "%s\n", rein_last_error()->message);
    return required && strcmp(required, "1") == 0 ? EXIT_FAILURE : TEST_SKIPPED;
  }
  if (hold_context) succeeds(cuDevicePrimaryCtxRetain(&primary, 0));
  cmocka_set_test_filter(getenv("TEST_FILTER"));
  int failures = _cmocka_run_group_tests("driver", tests, count, NULL, NULL);
  if (hold_context) succeeds(cuDevicePrimaryCtxRelease(0));
  return failures;
}

bool becomes(const atomic_int *value, int want) {
  for (int waited = 0; *value != want && waited < PATIENCE_MS; waited++)
    usleep(1000);
  return *value == want;
}

static void wait_at_gate(void *unused) {
  (void)unused;
  expect_equal(becomes(&gate_is_open, 1), true);
}

void shut_gate(rn_cu_stream held) {
  gate_is_open = 0;
  succeeds(cuLaunchHostFunc(held, wait_at_gate, NULL));
}

void open_gate(void) {
  gate_is_open = 1;
}

void count_call(void *counter) {
  ++*(atomic_int *)counter;
}

void run_on_another_thread(void (*run)(void *), void *argument) {
  rn_thread thread;
  assert_true(rn_thread_start(&thread, run, argument));
  rn_thread_join(thread);
}

int device_attribute(int attribute) {
  int value = -1;
  succeeds(cuDeviceGetAttribute(&value, attribute, 0));
  return value;
}

int function_attribute(rn_cu_function function, int attribute) {
  int value = -1;
  succeeds(cuFuncGetAttribute(&value, attribute, function));
  return value;
}

rn_cu_stream new_stream(unsigned flags) {
  rn_cu_stream made = NULL;
  succeeds(cuStreamCreateWithPriority(&made, flags, 0));
  return made;
}

rn_cu_event new_event(unsigned flags) {
  rn_cu_event made = NULL;
  succeeds(cuEventCreate(&made, flags));
  return made;
}

rn_cu_address new_words(size_t count) {
  rn_cu_address address = 0;
  succeeds(cuMemAlloc(&address, count * 4));
  succeeds(cuMemsetD32Async(address, 0, count, stream));
  succeeds(cuStreamSynchronize(stream));
  return address;
}

unsigned read_word(rn_cu_address address) {
  unsigned word = 0;
  succeeds(cuMemcpyDtoHAsync(&word, address, sizeof word, stream));
  return word;
}

const char kernels_ptx[] =
    PTX_HEADER ".visible .global .align 4 .u32 table[3] = {5, 6, 7};\n"
               ".visible .entry add(.param .u64 word, .param .u32 amount) {\n"
               "  .reg .b64 %p; .reg .b32 %a;\n"
               "  ld.param.u64 %p, [word]; ld.param.u32 %a, [amount];\n"
               "  red.global.add.u32 [%p], %a;\n"
               "  ret;\n"
               "}\n"
               ".visible .entry spin(.param .u64 word) {\n"
               "  .reg .b64 %p; .reg .b32 %v; .reg .pred %zero;\n"
               "  ld.param.u64 %p, [word];\n"
               "again:\n"
               "  ld.volatile.global.u32 %v, [%p]; setp.eq.u32 %zero, %v, 0; @%zero bra again;\n"
               "  ret;\n"
               "}\n";

rn_cu_function load_kernel(const char *name, rn_cu_module *module) {
  rn_cu_function function = NULL;
  assert_int_equal(cu->cuModuleLoadDataEx(module, kernels_ptx, 0, NULL, NULL), REIN_OK);
  assert_int_equal(cu->cuModuleGetFunction(&function, *module, name), REIN_OK);
  return function;
}

rein_status launch_add(rn_cu_function add, rn_cu_stream on, rn_cu_address word, unsigned amount) {
  return cu->cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 0, on), add, (void *[]){&word, &amount},
                              NULL);
}
