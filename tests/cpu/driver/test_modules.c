#include <rein/device.h>
#include <rein/function.h>

#include "cpu/driver/raw.h"

static char error_log[2048];
static int log_options[] = {RN_CU_JIT_ERROR_LOG_BUFFER, RN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
#define LOG_VALUES                                                                                 \
  { error_log, (void *)sizeof error_log }

static void bad_images_are_refused_with_a_log(void **state) {
  (void)state;
  rn_cu_module module;
  void *values[] = LOG_VALUES;
  rein_error before = *rein_last_error();
  answers(cuModuleLoadDataEx(&module, PTX_HEADER ".entry {", 2, log_options, values), INVALID_PTX);
  expect_equal(error_log[0] != 0, true);
  expect_equal(values[1], strlen(error_log));
  answers(cuModuleLoadDataEx(&module, NULL, 0, NULL, NULL), INVALID_VALUE);
  answers(cuModuleLoadDataEx(&module, "__global__ void f() {}", 0, NULL, NULL), INVALID_IMAGE);
  answers(cuModuleLoadDataEx(&module, "\xEF\xBB\xBF" PTX_HEADER, 0, NULL, NULL), INVALID_IMAGE);
  answers(cuModuleLoadDataEx(&module, ".version 99.0\n.target sm_52\n", 0, NULL, NULL),
          UNSUPPORTED_PTX_VERSION);
  answers(cuModuleLoadDataEx(&module, PTX_HEADER "// caf\xC3\xA9\n", 0, NULL, NULL), INVALID_PTX);
  assert_string_equal(rein_last_error()->message, before.message);
}

static void symbols_are_found_by_name(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module), again;
  rn_cu_address table;
  size_t offset, size;
  succeeds(cuModuleGetFunction(&again, module, "add"));
  expect_equal(again, add);
  answers(cuModuleGetFunction(&again, module, "table"), NOT_FOUND);
  answers(cuModuleGetGlobal(&table, &size, module, "none"), NOT_FOUND);
  answers(cuModuleGetGlobal(&table, &size, module, "add"), INVALID_VALUE);
  succeeds(cuModuleGetGlobal(&table, &size, module, "table"));
  expect_equal(size, 12);
  expect_equal(read_word(table + 8), 7);
  if (cu->cuFuncGetParamInfo) {
    succeeds(cuFuncGetParamInfo(add, 1, &offset, &size));
    expect_equal(offset, 8);
    expect_equal(size, 4);
    answers(cuFuncGetParamInfo(add, 2, &offset, &size), INVALID_VALUE);
  }
  succeeds(cuModuleUnload(module));
}

static void launches_are_checked(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  unsigned one = 1;
  void *params[] = {&word, &one};
  answers(cuLaunchKernelEx(CONFIG(0, 1, 1, 1, 1, 1, 0, stream), add, params, NULL), INVALID_VALUE);
  answers(cuLaunchKernelEx(CONFIG(1, 65536, 1, 1, 1, 1, 0, stream), add, params, NULL),
          INVALID_VALUE);
  answers(cuLaunchKernelEx(CONFIG(1, 1, 1, 2048, 1, 1, 0, stream), add, params, NULL),
          INVALID_VALUE);
  answers(cuLaunchKernelEx(CONFIG(1, 1, 1, 64, 32, 1, 0, stream), add, params, NULL),
          INVALID_VALUE);
  answers(cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 0, stream), add, NULL, NULL), INVALID_VALUE);
  answers(cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 65536, stream), add, params, NULL),
          INVALID_VALUE);
  answers(cuFuncSetAttribute(add, REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20),
          INVALID_VALUE);
  answers(cuFuncSetAttribute(add, REIN_FUNCTION_NUM_REGS, 1), INVALID_VALUE);
  succeeds(cuFuncSetAttribute(add, REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, 65536));
  succeeds(cuLaunchKernelEx(CONFIG(2, 3, 1, 5, 1, 7, 65536, stream), add, params, NULL));

  rn_cu_launch_attribute cooperative = {.id = RN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {1}};
  rn_cu_launch_config config = {{1 << 20, 1, 1}, {1, 1, 1}, 0, stream, &cooperative, 1};
  answers(cuLaunchKernelEx(&config, add, params, NULL), COOPERATIVE_LAUNCH_TOO_LARGE);
  config.grid[0] = 1;
  succeeds(cuLaunchKernelEx(&config, add, params, NULL));
  succeeds(cuModuleUnload(module));
  expect_equal(read_word(word), 2 * 3 * 5 * 7 + 1);
}

static void arguments_may_be_packed(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  struct {
    rn_cu_address word;
    unsigned amount;
  } packed = {new_words(1), 42};
  size_t size = sizeof packed;
  void *extra[] = {RN_CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, RN_CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &size, RN_CU_LAUNCH_PARAM_END};
  answers(cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 0, stream), add, NULL, extra),
          LAUNCH_OUT_OF_RESOURCES);
  size = 12;
  answers(cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 0, stream), add, extra, extra), INVALID_VALUE);
  shut_gate(stream);
  succeeds(cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 0, stream), add, NULL, extra));
  packed.amount = 0;
  open_gate();
  expect_equal(read_word(packed.word), 42);
  succeeds(cuModuleUnload(module));
}

static void launch_without_a_context(void *add) {
  rn_cu_address word;
  succeeds(cuMemAllocAsync(&word, 4, stream));
  succeeds(cuMemsetD32Async(word, 1, 1, stream));
  expect_equal(launch_add(add, stream, word, 2), REIN_OK);
  expect_equal(read_word(word), 3);
  succeeds(cuMemFreeAsync(word, stream));
}

static void the_stream_decides_the_context_of_a_launch(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  rn_cu_context other;
  run_on_another_thread(launch_without_a_context, add);
  succeeds(cuCtxCreate(&other, 0, 0));
  expect_equal(launch_add(add, stream, word, 1), REIN_OK);
  expect_equal(launch_add(add, NULL, word, 1), REIN_ERROR_INVALID_HANDLE);
  succeeds(cuCtxDestroy(other));
  succeeds(cuModuleUnload(module));
}

static char caller[] = PTX_HEADER ".extern .func (.param .b32 result) seven();\n"
                                  ".visible .entry store(.param .u64 word) {\n"
                                  "  .reg .b64 %p; .reg .b32 %v; .param .b32 got;\n"
                                  "  call (got), seven; ld.param.b32 %v, [got];\n"
                                  "  ld.param.u64 %p, [word]; st.global.u32 [%p], %v; ret;\n"
                                  "}\n";
static char callee[] = PTX_HEADER ".visible .func (.param .b32 result) seven() {\n"
                                  "  st.param.b32 [result], 7; ret;\n"
                                  "}\n";
static char broken[] = PTX_HEADER ".entry {";
#define ADD_PTX(link, text)                                                                        \
  cuLinkAddData(link, RN_CU_JIT_INPUT_PTX, text, sizeof text, #text, 0, NULL, NULL)
#define add_succeeds(link, text) expect_equal(cu->ADD_PTX(link, text), REIN_OK)

static void a_link_gives_an_image_that_runs(void **state) {
  (void)state;
  rn_cu_link link;
  rn_cu_module module;
  rn_cu_function store;
  rn_cu_address word = new_words(1);
  void *image = NULL;
  size_t size;
  succeeds(cuLinkCreate(0, NULL, NULL, &link));
  add_succeeds(link, caller);
  answers(ADD_PTX(link, broken), INVALID_PTX);
  add_succeeds(link, callee);
  succeeds(cuLinkComplete(link, &image, &size));
  assert_int_equal(cu->cuModuleLoadDataEx(&module, image, 0, NULL, NULL), REIN_OK);
  succeeds(cuLinkDestroy(link));
  succeeds(cuModuleGetFunction(&store, module, "store"));
  succeeds(cuLaunchKernelEx(CONFIG(1, 1, 1, 1, 1, 1, 0, stream), store, (void *[]){&word}, NULL));
  expect_equal(read_word(word), 7);
  succeeds(cuModuleUnload(module));
}

static void only_the_log_names_an_undefined_symbol(void **state) {
  (void)state;
  rn_cu_link link;
  void *values[] = LOG_VALUES, *image;
  size_t size;
  succeeds(cuLinkCreate(0, NULL, NULL, &link));
  succeeds(cuLinkComplete(link, &image, &size));
  succeeds(cuLinkDestroy(link));
  succeeds(cuLinkCreate(2, log_options, values, &link));
  add_succeeds(link, caller);
  answers(cuLinkComplete(link, &image, &size), UNKNOWN);
  assert_contains(error_log, "seven");
  succeeds(cuLinkDestroy(link));
}

static void a_module_and_its_functions_name_each_other(void **state) {
  (void)state;
  rn_cu_module module, owner = NULL;
  rn_cu_function add = load_kernel("add", &module), all[2] = {NULL, NULL};
  unsigned count = 0;
  int mode = 0;
  const char *name = "";
  succeeds(cuModuleGetLoadingMode(&mode));
  expect_equal(mode == RN_CU_MODULE_EAGER_LOADING || mode == RN_CU_MODULE_LAZY_LOADING, true);
  succeeds(cuFuncGetModule(&owner, add));
  expect_equal(owner, module);
  SKIP_WITHOUT(cuModuleEnumerateFunctions);
  succeeds(cuModuleGetFunctionCount(&count, module));
  expect_equal(count, 2);
  succeeds(cuModuleEnumerateFunctions(all, 2, module));
  expect_equal((all[0] == add) + (all[1] == add), 1);
  succeeds(cuFuncGetName(&name, all[all[0] == add]));
  assert_string_equal(name, "spin");
  succeeds(cuModuleUnload(module));
}

static void a_function_keeps_its_attributes(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  expect_equal(function_attribute(add, REIN_FUNCTION_PTX_VERSION), 52);
  expect_equal(function_attribute(add, REIN_FUNCTION_SHARED_SIZE_BYTES), 0);
  succeeds(cuFuncSetCacheConfig(add, RN_CU_FUNC_CACHE_PREFER_EQUAL));
  succeeds(cuFuncSetAttribute(add, REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1024));
  succeeds(cuFuncSetAttribute(add, REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT, 50));
  expect_equal(function_attribute(add, REIN_FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES), 1024);
  expect_equal(function_attribute(add, REIN_FUNCTION_PREFERRED_SHARED_MEMORY_CARVEOUT), 50);
  succeeds(cuModuleUnload(module));
}

static int resident_blocks(rn_cu_function function, int threads, size_t shared_bytes) {
  int blocks = -1;
  succeeds(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shared_bytes));
  return blocks;
}

static void the_occupancy_calls_agree(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  int grid = 0, block = 0;
  size_t shared_bytes = 0;
  expect_equal(resident_blocks(add, 256, 0) * 256,
               device_attribute(REIN_DEVICE_MAX_THREADS_PER_MULTIPROCESSOR));
  succeeds(cuOccupancyMaxPotentialBlockSize(&grid, &block, add, NULL, 0, 256));
  expect_equal(block > 0 && block <= 256, true);
  expect_equal(grid,
               resident_blocks(add, block, 0) * device_attribute(REIN_DEVICE_MULTIPROCESSOR_COUNT));
  /* NVIDIA's answer may leave out what the system reserves, so this asks for a good deal less. */
  succeeds(cuOccupancyAvailableDynamicSMemPerBlock(&shared_bytes, add, 4, 32));
  expect_equal(shared_bytes > 0 && resident_blocks(add, 32, shared_bytes / 2) >= 4, true);
  succeeds(cuModuleUnload(module));
}

static void a_shape_may_be_given_as_arguments(void **state) {
  (void)state;
  rn_cu_module module;
  rn_cu_function add = load_kernel("add", &module);
  rn_cu_address word = new_words(1);
  void *params[] = {&word, &(unsigned){1}};
  succeeds(cuLaunchKernel(add, 2, 3, 5, 7, 11, 13, 0, stream, params, NULL));
  succeeds(cuLaunchCooperativeKernel(add, 2, 1, 1, 3, 1, 5, 0, stream, params));
  expect_equal(read_word(word), 2 * 3 * 5 * 7 * 11 * 13 + 2 * 3 * 5);
  answers(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 65536, stream, params, NULL), INVALID_VALUE);
  answers(cuLaunchCooperativeKernel(add, 1 << 20, 1, 1, 1, 1, 1, 0, stream, params),
          COOPERATIVE_LAUNCH_TOO_LARGE);
  succeeds(cuModuleUnload(module));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(bad_images_are_refused_with_a_log),
      RAW_TEST(symbols_are_found_by_name),
      RAW_TEST(launches_are_checked),
      RAW_TEST(arguments_may_be_packed),
      RAW_TEST(the_stream_decides_the_context_of_a_launch),
      RAW_TEST(a_link_gives_an_image_that_runs),
      RAW_TEST(only_the_log_names_an_undefined_symbol),
      RAW_TEST(a_module_and_its_functions_name_each_other),
      RAW_TEST(a_function_keeps_its_attributes),
      RAW_TEST(the_occupancy_calls_agree),
      RAW_TEST(a_shape_may_be_given_as_arguments),
  };
  return RUN_RAW_TESTS(tests);
}
