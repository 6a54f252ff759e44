/* What a host program does for kernels that launch kernels. */
#include "cpu/driver/raw.h"
#include "toolkit/toolkit.h"

enum { PENDING_LAUNCH_COUNT = 4 };

static char asks_ptx[] = PTX_HEADER
    ".extern .func (.param .b32 r) __cudaCDP2DeviceGetLimit(.param .b64 p, .param .b32 l);\n"
    ".visible .entry ask(.param .u64 p) { .reg .b64 a; .reg .b32 r; ld.param.u64 a, [p];\n"
    "call (r), __cudaCDP2DeviceGetLimit, (a, 4); }\n";

static void a_link_takes_the_library_and_a_kernel_sees_the_limit(void **state) {
  (void)state;
  rn_tool library;
  rn_cu_link link;
  rn_cu_module module;
  rn_cu_function ask;
  void *image;
  rn_cu_address words = new_words(2);
  succeeds(cuLinkCreate(0, NULL, NULL, &link));
  succeeds(
      cuLinkAddData(link, RN_CU_JIT_INPUT_PTX, asks_ptx, sizeof asks_ptx, NULL, 0, NULL, NULL));
  /* The engine needs no library, so the rest holds on a machine without one. */
  if (rn_tool_find(RN_TOOL_DEVICE_RUNTIME, 0, NULL, &library) == REIN_OK)
    succeeds(cuLinkAddFile(link, RN_CU_JIT_INPUT_LIBRARY, library.path, 0, NULL, NULL));
  succeeds(cuLinkComplete(link, &image, NULL));
  succeeds(cuModuleLoadData(&module, image));
  succeeds(cuModuleGetFunction(&ask, module, "ask"));
  succeeds(cuCtxSetLimit(PENDING_LAUNCH_COUNT, 3000));
  succeeds(cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 0, NULL), ask, (void *[]){&words}, NULL));
  expect_equal(read_word(words), 3000);
  succeeds(cuLinkDestroy(link));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_link_takes_the_library_and_a_kernel_sees_the_limit)};
  return RUN_RAW_TESTS(tests);
}
