/* Loading and linking from files and from fatbins. */
#include <stdlib.h>

#include <rein/device.h>

#include "base/file.h"
#include "cpu/driver/raw.h"

/* Built by tests/image where there is an nvcc. Each has a kernel named `large`. */
#define FATBIN TEST_BUILD_DIR "/image/built/whole.plain.fatbin"
#define RELOCATABLE TEST_BUILD_DIR "/image/built/whole.relocatable.fatbin"

static void expect_kernel_and_unload(rn_cu_module module, const char *name) {
  rn_cu_function function;
  succeeds(cuModuleGetFunction(&function, module, name));
  succeeds(cuModuleUnload(module));
}

static void expect_linked_kernel(rn_cu_link link, const char *name) {
  rn_cu_module module = NULL;
  void *image = NULL;
  size_t size;
  succeeds(cuLinkComplete(link, &image, &size));
  succeeds(cuModuleLoadData(&module, image));
  succeeds(cuLinkDestroy(link));
  expect_kernel_and_unload(module, name);
}

static void load_from_file(const char *path, const char *name) {
  rn_cu_module module = NULL;
  rn_cu_library library = NULL;
  rn_cu_kernel kernel;
  succeeds(cuModuleLoad(&module, path));
  expect_kernel_and_unload(module, name);
  succeeds(cuLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0));
  succeeds(cuLibraryGetKernel(&kernel, library, name));
  succeeds(cuLibraryUnload(library));
}

static void ptx_comes_from_a_file(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_link link;
  load_from_file(STORE_PTX_PATH, "store");
  answers(cuModuleLoad(&module, "no such file"), FILE_NOT_FOUND);
  succeeds(cuLinkCreate(0, NULL, NULL, &link));
  succeeds(cuLinkAddFile(link, RN_CU_JIT_INPUT_PTX, STORE_PTX_PATH, 0, NULL, NULL));
  expect_linked_kernel(link, "store");
}

static void a_fatbin_is_loaded(void **state) {
  (void)state;
  if (!rn_file_exists(FATBIN)) skip();
  char *fatbin = test_read_file(FATBIN, NULL);
  rn_cu_module module = NULL;
  rn_cu_library library = NULL;
  rn_cu_kernel kernel;
  load_from_file(FATBIN, "large");
  succeeds(cuModuleLoadData(&module, fatbin));
  expect_kernel_and_unload(module, "large");
  succeeds(cuModuleLoadFatBinary(&module, fatbin));
  expect_kernel_and_unload(module, "large");
  succeeds(cuLibraryLoadData(&library, fatbin, NULL, NULL, 0, NULL, NULL, 0));
  succeeds(cuLibraryGetKernel(&kernel, library, "large"));
  succeeds(cuLibraryUnload(library));
  free(fatbin);
}

/* The software driver has to link the PTX of its two inputs again. */
static void a_cubin_that_kept_its_ptx_runs(void **state) {
  (void)state;
  if (device_attribute(REIN_DEVICE_COMPUTE_CAPABILITY_MAJOR) != 8) skip();
  char *cubin = test_read_file(TEST_SOURCE_DIR "/image/fixtures/caller.linked.cubin", NULL);
  rn_cu_module module = NULL;
  rn_cu_function apply = NULL;
  rn_cu_address x = new_words(2);
  float a = 1, result = 0;
  int n = 2;
  succeeds(cuModuleLoadData(&module, cubin));
  free(cubin);
  succeeds(cuModuleGetFunction(&apply, module, "apply"));
  for (int turn = 0; turn < 2; turn++)
    succeeds(cuLaunchKernel(apply, 1, 1, 1, 2, 1, 1, 0, NULL, (void *[]){&a, &x, &n}, NULL));
  memcpy(&result, &(unsigned){read_word(x + sizeof result)}, sizeof result);
  expect_equal(result, 2 * 20 + 20);
  succeeds(cuMemFree(x));
  succeeds(cuModuleUnload(module));
}

static void a_fatbin_is_linked(void **state) {
  (void)state;
  if (!rn_file_exists(RELOCATABLE)) skip();
  size_t size;
  char *fatbin = test_read_file(RELOCATABLE, &size);
  rn_cu_link link;
  succeeds(cuLinkCreate(0, NULL, NULL, &link));
  succeeds(cuLinkAddData(link, RN_CU_JIT_INPUT_FATBINARY, fatbin, size, "input", 0, NULL, NULL));
  expect_linked_kernel(link, "large");
  succeeds(cuLinkCreate(0, NULL, NULL, &link));
  succeeds(cuLinkAddFile(link, RN_CU_JIT_INPUT_FATBINARY, RELOCATABLE, 0, NULL, NULL));
  expect_linked_kernel(link, "large");
  free(fatbin);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(ptx_comes_from_a_file),
      RAW_TEST(a_fatbin_is_loaded),
      RAW_TEST(a_cubin_that_kept_its_ptx_runs),
      RAW_TEST(a_fatbin_is_linked),
  };
  return RUN_RAW_TESTS(tests);
}
