/* The driver tells the engine's check of uninitialised reads what it allocates and writes. */
#include <stdlib.h>

#include "cpu/driver/raw.h"

static void only_copied_and_filled_bytes_count_as_written(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_address words;
  rn_cu_detail detail;
  unsigned zero = 0;
  succeeds(cuDevicePrimaryCtxRetain(&primary, 0));
  succeeds(cuCtxSetCurrent(primary));
  rn_cu_function add = load_kernel("add", &module);
  succeeds(cuMemAlloc(&words, 12));
  succeeds(cuMemsetD32Async(words, 0, 1, NULL));
  succeeds(cuMemcpyHtoDAsync(words + 4, &zero, 4, NULL));
  expect_equal(launch_add(add, NULL, words, 1), REIN_OK);
  expect_equal(launch_add(add, NULL, words + 4, 1), REIN_OK);
  succeeds(cuCtxSynchronize());
  expect_equal(launch_add(add, NULL, words + 8, 1), REIN_OK);
  answers(cuCtxSynchronize(), LAUNCH_FAILED);
  assert_true(cu->detail(primary, REIN_ERROR_LAUNCH_FAILED, &detail));
  expect_equal(detail.address, words + 8);
  succeeds(cuDevicePrimaryCtxRelease(0));
}

int main(void) {
  setenv("REIN_CPU_CHECK", "uninitialized", 1);
  const struct CMUnitTest tests[] = {
      TEST_WITHOUT_CONTEXT(only_copied_and_filled_bytes_count_as_written),
  };
  return RUN_TESTS_WITHOUT_CONTEXT(tests);
}
