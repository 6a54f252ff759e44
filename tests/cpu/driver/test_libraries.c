#include <rein/function.h>

#include "cpu/driver/raw.h"

static rn_cu_kernel load_add(rn_cu_library *library) {
  rn_cu_kernel add = NULL;
  assert_int_equal(cu->cuLibraryLoadData(library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0),
                   REIN_OK);
  assert_int_equal(cu->cuLibraryGetKernel(&add, *library, "add"), REIN_OK);
  return add;
}

static void a_library_and_its_kernels_name_each_other(void **state) {
  (void)state;
  SKIP_WITHOUT(cuKernelGetLibrary);
  rn_cu_library library, owner = NULL;
  rn_cu_kernel add = load_add(&library), all[2] = {NULL, NULL};
  unsigned count = 0;
  const char *name = "";
  size_t offset = 0, size = 0;
  answers(cuLibraryGetKernel(all, library, "none"), NOT_FOUND);
  succeeds(cuKernelGetLibrary(&owner, add));
  expect_equal(owner, library);
  succeeds(cuLibraryGetKernelCount(&count, library));
  expect_equal(count, 2);
  succeeds(cuLibraryEnumerateKernels(all, 2, library));
  expect_equal((all[0] == add) + (all[1] == add), 1);
  succeeds(cuKernelGetName(&name, all[all[0] == add]));
  assert_string_equal(name, "spin");
  succeeds(cuKernelGetParamInfo(add, 1, &offset, &size));
  expect_equal(offset, 8);
  expect_equal(size, 4);
  succeeds(cuLibraryUnload(library));
}

static void each_context_has_its_own_module_and_variables(void **state) {
  (void)state;
  rn_cu_library library;
  rn_cu_kernel add = load_add(&library);
  rn_cu_module module = NULL, other_module = NULL;
  rn_cu_context other;
  rn_cu_address table = 0;
  size_t size = 0;
  unsigned word = 0;
  succeeds(cuLibraryGetModule(&module, library));
  succeeds(cuLibraryGetGlobal(&table, &size, library, "table"));
  expect_equal(size, 12);
  expect_equal(launch_add((rn_cu_function)add, stream, table, 10), REIN_OK);
  expect_equal(read_word(table), 15);

  succeeds(cuCtxCreate(&other, 0, 0));
  succeeds(cuLibraryGetModule(&other_module, library));
  expect_equal(other_module != module, true);
  succeeds(cuLibraryGetGlobal(&table, &size, library, "table"));
  succeeds(cuMemcpyDtoH(&word, table, sizeof word));
  expect_equal(word, 5);
  succeeds(cuCtxDestroy(other));
  succeeds(cuLibraryUnload(library));
}

static void a_function_has_its_kernels_attributes_until_given_its_own(void **state) {
  (void)state;
  enum { SHARED = REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES };
  rn_cu_library library;
  rn_cu_kernel add = load_add(&library);
  rn_cu_function function = NULL;
  int value = 0;
  succeeds(cuKernelGetAttribute(&value, REIN_FUNCTION_PTX_VERSION, add, 0));
  expect_equal(value, 52);
  succeeds(cuKernelSetCacheConfig(add, RN_CU_FUNC_CACHE_PREFER_EQUAL, 0));
  succeeds(cuKernelSetAttribute(SHARED, 2048, add, 0));
  succeeds(cuKernelGetAttribute(&value, SHARED, add, 0));
  expect_equal(value, 2048);
  succeeds(cuKernelGetFunction(&function, add));
  expect_equal(function_attribute(function, SHARED), 2048);
  succeeds(cuFuncSetAttribute(function, SHARED, 1024));
  succeeds(cuKernelSetAttribute(SHARED, 4096, add, 0));
  expect_equal(function_attribute(function, SHARED), 1024);
  succeeds(cuLibraryUnload(library));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_library_and_its_kernels_name_each_other),
      RAW_TEST(each_context_has_its_own_module_and_variables),
      RAW_TEST(a_function_has_its_kernels_attributes_until_given_its_own),
  };
  return RUN_RAW_TESTS(tests);
}
