/* The calls that older programs make, and the small ones that the CUDA runtime is built on. */
#include <rein/device.h>

#include "raw.h"

static void a_function_holds_its_shape_and_arguments(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  succeeds(cuFuncSetBlockShape(add, 4, 2, 1));
  succeeds(cuFuncSetSharedSize(add, 64));
  succeeds(cuParamSetv(add, 0, &word, sizeof word));
  succeeds(cuParamSeti(add, 8, 5));
  succeeds(cuParamSetSize(add, 12));
  succeeds(cuLaunch(add));
  expect_equal(read_word(word), 8 * 5);
  succeeds(cuLaunchGrid(add, 3, 2));
  expect_equal(read_word(word), 7 * 8 * 5);
  succeeds(cuParamSetf(add, 8, 0x1p-149f)); /* whose bits are 1 */
  succeeds(cuLaunchGridAsync(add, 2, 1, stream));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(read_word(word), 7 * 8 * 5 + 16);
  answers(cuParamSeti(add, 1 << 20, 0), INVALID_VALUE);
  answers(cuLaunchGrid(add, 0, 1), INVALID_VALUE);
  succeeds(cuMemFree(word));
  succeeds(cuModuleUnload(module));
}

static void the_last_detach_destroys_a_context(void **state) {
  (void)state;
  rn_cu_context made, attached, current;
  succeeds(cuCtxCreate(&made, 0, 0));
  succeeds(cuCtxAttach(&attached, 0));
  expect_equal(attached == made, true);
  succeeds(cuCtxDetach(made));
  succeeds(cuCtxSynchronize());
  succeeds(cuCtxDetach(made));
  succeeds(cuCtxGetCurrent(&current));
  expect_equal(current == primary, true);
}

static void a_device_is_found_by_its_bus_id(void **state) {
  (void)state;
  char id[32];
  rn_cu_device device = -1;
  succeeds(cuDeviceGetPCIBusId(id, sizeof id, 0));
  succeeds(cuDeviceGetByPCIBusId(&device, id));
  expect_equal(device, 0);
  *strchr(id, '.') = '\0';
  succeeds(cuDeviceGetByPCIBusId(&device, id));
  answers(cuDeviceGetByPCIBusId(&device, "7fff:7f:1f.0"), INVALID_DEVICE);
  answers(cuDeviceGetByPCIBusId(&device, "first"), INVALID_VALUE);
}

static void properties_agree_with_attributes(void **state) {
  (void)state;
  int properties[14], supported = -1;
  succeeds(cuDeviceGetProperties(properties, 0));
  expect_equal(properties[0], device_attribute(REIN_DEVICE_MAX_THREADS_PER_BLOCK));
  expect_equal(properties[9], 32);
  expect_equal(properties[12], device_attribute(REIN_DEVICE_CLOCK_RATE));
  succeeds(cuDeviceGetExecAffinitySupport(&supported, 0, 0));
  expect_equal(supported, 0);
}

static void hints_are_accepted(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  int value = 0;
  succeeds(cuCtxSetSharedMemConfig(1));
  succeeds(cuCtxGetSharedMemConfig(&value));
  expect_equal(value, 1);
  succeeds(cuFuncSetSharedMemConfig(add, 2));
  answers(cuCtxSetSharedMemConfig(3), INVALID_VALUE);
  succeeds(cuCtxResetPersistingL2Cache());
  succeeds(cuProfilerStart());
  succeeds(cuProfilerStop());
  if (cu->cuFuncLoad) {
    succeeds(cuFuncLoad(add));
    succeeds(cuFuncIsLoaded(&value, add));
    expect_equal(value, 1);
  }
  succeeds(cuModuleUnload(module));
}

static void occupancy_takes_flags(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  int plain[2], flagged[2];
  succeeds(cuOccupancyMaxActiveBlocksPerMultiprocessor(plain, add, 128, 0));
  succeeds(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(flagged, add, 128, 0, 1));
  expect_equal(flagged[0], plain[0]);
  succeeds(cuOccupancyMaxPotentialBlockSize(plain, plain + 1, add, NULL, 0, 0));
  succeeds(cuOccupancyMaxPotentialBlockSizeWithFlags(flagged, flagged + 1, add, NULL, 0, 0, 0));
  expect_equal(memcmp(plain, flagged, sizeof plain), 0);
  answers(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(flagged, add, 128, 0, 2),
          INVALID_VALUE);
  succeeds(cuModuleUnload(module));
}

static void the_host_shares_a_managed_variable(void **state) {
  (void)state;
  static const char ptx[] =
      PTX_HEADER ".visible .global .attribute(.managed) .u32 count = 7;\n"
                 ".visible .global .u32 plain;\n"
                 ".visible .entry bump() { red.global.add.u32 [count], 1; ret; }\n";
  rn_cu_library library;
  rn_cu_kernel bump;
  rn_cu_address address = 0;
  size_t size;
  succeeds(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
  answers(cuLibraryGetManaged(&address, &size, library, "plain"), NOT_FOUND);
  succeeds(cuLibraryGetManaged(&address, &size, library, "count"));
  assert_true(address && size == 4);
  *(unsigned *)(uintptr_t)address *= 2;
  succeeds(cuLibraryGetKernel(&bump, library, "bump"));
  succeeds(cuLaunchKernel((rn_cu_function)bump, 1, 1, 1, 3, 1, 1, 0, stream, NULL, NULL));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(*(unsigned *)(uintptr_t)address, 17);
  rn_cu_context other;
  succeeds(cuCtxCreate(&other, 0, 0));
  succeeds(cuLaunchKernel((rn_cu_function)bump, 1, 1, 1, 3, 1, 1, 0, NULL, NULL, NULL));
  succeeds(cuCtxSynchronize());
  succeeds(cuCtxDestroy(other));
  expect_equal(*(unsigned *)(uintptr_t)address, 20);
  succeeds(cuLibraryUnload(library));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_function_holds_its_shape_and_arguments),
      RAW_TEST(the_last_detach_destroys_a_context),
      RAW_TEST(a_device_is_found_by_its_bus_id),
      RAW_TEST(properties_agree_with_attributes),
      RAW_TEST(hints_are_accepted),
      RAW_TEST(occupancy_takes_flags),
      RAW_TEST(the_host_shares_a_managed_variable),
  };
  return RUN_RAW_TESTS(tests);
}
