/* What the device cannot honour is refused, and what it keeps is kept for the right device. */
#include <stdlib.h>

#include <rein/function.h>

#include "cpu/driver/raw.h"

static void expect_refusal(rein_status status, const char *words) {
  rn_cu_detail detail;
  assert_int_equal(status, REIN_ERROR_NOT_SUPPORTED);
  assert_true(cu->detail(NULL, status, &detail));
  assert_contains(detail.text, words);
}

/* A refusal reads none of its arguments, so each is zero. */
#define ZERO_OF(type, name)                                                                        \
  (type) {                                                                                         \
    0                                                                                              \
  }
#define ZERO_ARGUMENT(unused, parameter) , ZERO_OF parameter

static void a_call_for_gpus_alone_names_the_missing_feature(void **state) {
  (void)state;
#define RN_GPU_ONLY(feature, name, version, symbols, ...)                                          \
  expect_refusal(cu->name(RN_WITHOUT_FIRST_(RN_API_EACH(ZERO_ARGUMENT, , __VA_ARGS__))), feature);
#include "driver/api.def"
}

static void options_that_would_be_ignored_are_refused(void **state) {
  (void)state;
  rn_cu_context context;
  rn_cu_module module;
  rn_cu_pool pool;
  rn_cu_physical memory;
  rn_cu_graph graph;
  rn_cu_node nodes[2];
  uint64_t bytes = 0;
  expect_refusal(cu->cuCtxCreate_v3(&context, &bytes, 1, 0, 0), "affinity");
  rn_cu_pool_properties shared = {.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .export_types = 1,
                                  .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  expect_refusal(cu->cuMemPoolCreate(&pool, &shared), "other processes");
  rn_cu_physical_properties for_rdma = {.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                        .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                        .rdma_capable = 1};
  expect_refusal(cu->cuMemCreate(&memory, 2 << 20, &for_rdma, 0), "RDMA");
  int options[] = {RN_CU_JIT_GLOBAL_SYMBOL_COUNT, RN_CU_JIT_MAX_THREADS_PER_BLOCK};
  for (size_t i = 0; i < 2; i++)
    expect_refusal(
        cu->cuModuleLoadDataEx(&module, kernels_ptx, 1, &options[i], (void *[]){(void *)32}),
        "JIT option");
  succeeds(cuGraphCreate(&graph, 0));
  succeeds(cuGraphAddEmptyNode(&nodes[0], graph, NULL, 0));
  succeeds(cuGraphAddEmptyNode(&nodes[1], graph, NULL, 0));
  expect_refusal(
      cu->cuGraphAddDependencies_v2(graph, &nodes[0], &nodes[1], &(rn_cu_edge){.type = 1}, 1),
      "programmatic");
  answers(cuGraphDebugDotPrint(graph, "", 1U << 30), INVALID_VALUE);
  succeeds(cuGraphDestroy(graph));
}

static void hints_are_checked(void **state) {
  (void)state;
  const rn_cu_location nowhere = {0, 0}, no_device = {RN_CU_MEM_LOCATION_TYPE_DEVICE, -1};
  rn_cu_module module;
  rn_cu_address managed;
  rn_cu_link link;
  answers(cuFuncSetCacheConfig(load_kernel("add", &module), 4), INVALID_VALUE);
  answers(cuCtxSetCacheConfig(4), INVALID_VALUE);
  succeeds(cuMemAllocManaged(&managed, 4, RN_CU_MEM_ATTACH_GLOBAL));
  succeeds(cuMemAdvise_v2(managed, 4, RN_CU_MEM_ADVISE_SET_READ_MOSTLY, nowhere));
  answers(cuMemAdvise_v2(managed, 4, RN_CU_MEM_ADVISE_SET_ACCESSED_BY, nowhere), INVALID_VALUE);
  answers(cuMemPrefetchAsync_v2(managed, 4, no_device, 0, stream), INVALID_DEVICE);
  answers(cuMemAdvise(new_words(1), 4, RN_CU_MEM_ADVISE_SET_READ_MOSTLY, 0), INVALID_VALUE);
  succeeds(cuLinkCreate(0, NULL, NULL, &link));
  answers(cuLinkAddFile(link, 99, STORE_PTX_PATH, 0, NULL, NULL), INVALID_VALUE);
  succeeds(cuLinkDestroy(link));
}

static void the_ptx_target_is_not_taken_from_a_comment(void **state) {
  (void)state;
  static const char ptx[] = "// for sm_10\n.version 7.0 /* sm_20 */\n.target sm_75\n"
                            ".address_size 64\n.visible .entry plain() { ret; }\n";
  rn_cu_module module;
  rn_cu_function plain = NULL;
  succeeds(cuModuleLoadData(&module, ptx));
  succeeds(cuModuleGetFunction(&plain, module, "plain"));
  expect_equal(function_attribute(plain, REIN_FUNCTION_PTX_VERSION), 75);
}

static void each_device_has_its_own_pool(void **state) {
  (void)state;
  rn_cu_pool first, second;
  rn_cu_address word;
  uint64_t threshold = 7;
  int ordinal = -1;
  succeeds(cuDeviceGetDefaultMemPool(&first, 0));
  succeeds(cuDeviceGetDefaultMemPool(&second, 1));
  succeeds(cuMemPoolSetAttribute(second, RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  succeeds(cuMemPoolGetAttribute(first, RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  expect_equal(threshold, 0);
  succeeds(cuMemAllocFromPoolAsync(&word, 4, second, stream));
  succeeds(cuPointerGetAttribute(&ordinal, RN_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, word));
  expect_equal(ordinal, 1);
  succeeds(cuMemFreeAsync(word, stream));
  answers(cuMemAllocFromPoolAsync(&word, 4, (rn_cu_pool)stream, stream), INVALID_VALUE);
}

static void plain_memory_is_open_to_its_own_device(void **state) {
  (void)state;
  rn_cu_context second;
  rn_cu_address word;
  succeeds(cuCtxCreate(&second, 0, 1));
  succeeds(cuMemAlloc(&word, 4));
  for (int device = 0; device < 2; device++) {
    unsigned long long access = 99;
    succeeds(
        cuMemGetAccess(&access, &(rn_cu_location){RN_CU_MEM_LOCATION_TYPE_DEVICE, device}, word));
    expect_equal(access,
                 device ? RN_CU_MEM_ACCESS_FLAGS_PROT_READWRITE : RN_CU_MEM_ACCESS_FLAGS_PROT_NONE);
  }
  succeeds(cuCtxDestroy(second));
}

int main(void) {
  setenv("REIN_CPU_DEVICES", "2", 1);
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_call_for_gpus_alone_names_the_missing_feature),
      RAW_TEST(options_that_would_be_ignored_are_refused),
      RAW_TEST(hints_are_checked),
      RAW_TEST(the_ptx_target_is_not_taken_from_a_comment),
      RAW_TEST(each_device_has_its_own_pool),
      RAW_TEST(plain_memory_is_open_to_its_own_device),
  };
  return RUN_RAW_TESTS(tests);
}
