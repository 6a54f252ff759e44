/* Drivers that lack something, or refuse it. */
#include <stdlib.h>
#include <string.h>

#include "image/target.h"
#include "system/machines/machine.h"

#define FIXTURE(name) TEST_SOURCE_DIR "/image/fixtures/" name

static const char ptx[] =
    TEST_PTX_HEADER ".visible .entry k(.param .u64 a, .param .u32 b) { ret; }";

static rein_status answer;
static unsigned calls;

static rein_buffer new_buffer(size_t size, rein_memory_kind kind) {
  rein_buffer buffer;
  assert_ok(rein_buffer_create(here.stream, size, REIN_BUFFER(.kind = kind), &buffer));
  return buffer;
}

static rein_status fail_to_wait(rn_cu_stream stream) {
  (void)stream;
  return answer;
}

static void each_fatal_status_loses_the_context(void **state) {
  static const rein_status fatal[] = {214, 226, 700, 702, 710, 714, 715,
                                      716, 717, 718, 719, 721, 810, 911};
  for (size_t i = 0; i < RN_COUNT(fatal); i++) {
    bool lost;
    rein_status cause;
    here.driver.cuStreamSynchronize = fail_to_wait;
    answer = fatal[i];
    assert_fails(rein_stream_synchronize(here.stream), answer, rein_status_meaning(answer));
    assert_ok(rein_context_is_lost(here.context, &lost, &cause));
    assert_true(lost && cause == answer);
    machine_teardown(state);
    machine_setup(state);
  }
}

static void a_status_of_the_machines_has_its_number_and_remedy(void **state) {
  (void)state;
  static const struct {
    rein_status status;
    const char *words;
  } rows[] = {{221, "(status 221); install the driver's libnvidia-ptxjitcompiler"},
              {802, "(status 802); on a machine with NVSwitch"},
              {804, "(status 804); remove the cuda-compat"},
              {805, "(status 805); start nvidia-cuda-mps-control"},
              {808, "(status 808); end another MPS client"}};
  here.driver.cuStreamSynchronize = fail_to_wait;
  for (size_t i = 0; i < RN_COUNT(rows); i++) {
    answer = rows[i].status;
    assert_fails(rein_stream_synchronize(here.stream), answer, rows[i].words);
  }
}

static rein_status fail_to_create(rn_cu_physical *memory, size_t size,
                                  const rn_cu_physical_properties *properties,
                                  unsigned long long flags) {
  (void)memory, (void)size, (void)properties, (void)flags;
  return answer;
}

static rein_status fail_to_map(rn_cu_address address, size_t size, size_t offset,
                               rn_cu_physical memory, unsigned long long flags) {
  return ++calls % 3 ? here.real->cuMemMap(address, size, offset, memory, flags) : answer;
}

static rein_status fail_to_open(rn_cu_address address, size_t size, const rn_cu_access *access,
                                size_t count) {
  (void)address, (void)size, (void)access, (void)count;
  return answer;
}

static void plain_allocations_serve_when_mapping_fails(void **state) {
  for (unsigned way = 0; way < 6; way++) {
    answer = way % 2 ? REIN_ERROR_OUT_OF_MEMORY : REIN_ERROR_NOT_SUPPORTED;
    if (way / 2 == 0) here.driver.cuMemCreate = fail_to_create;
    if (way / 2 == 1) here.driver.cuMemMap = fail_to_map;
    if (way / 2 == 2) here.driver.cuMemSetAccess = fail_to_open;
    assert_ok(rein_pool_set_caching(here.context, true));
    for (size_t size = 256; size <= 64 * RN_MIB; size *= 8) {
      HOLD(rein_buffer, buffer, new_buffer(size, REIN_MEMORY_DEVICE));
      assert_ok(rein_upload(here.stream, buffer, size - 1, "x", 1));
    }
    rein_pool_stats stats = REIN_POOL_STATS_INIT;
    assert_ok(rein_pool_trim(here.context));
    assert_ok(rein_pool_get_stats(here.context, REIN_MEMORY_DEVICE, &stats));
    assert_int_equal(stats.held_bytes, 0);
    machine_teardown(state);
    machine_setup(state);
  }
}

static rein_status create_for_rdma(rn_cu_physical *memory, size_t size,
                                   const rn_cu_physical_properties *properties,
                                   unsigned long long flags) {
  calls += properties->rdma_capable;
  if (properties->rdma_capable && answer) return answer;
  rn_cu_physical_properties plain = *properties;
  plain.rdma_capable = false; /* which the CPU device would refuse */
  return here.real->cuMemCreate(memory, size, &plain, flags);
}

static void memory_is_fit_for_rdma_where_that_works(void **state) {
  (void)state;
  here.driver.cuMemCreate = create_for_rdma;
  here.device->has_rdma = true;
  assert_ok(rein_pool_set_caching(here.context, true));
  calls = 0;
  answer = REIN_OK;
  HOLD(rein_buffer, first, new_buffer(4 * RN_MIB, REIN_MEMORY_DEVICE));
  assert_int_equal(calls, 2);
  answer = REIN_ERROR_INVALID_DEVICE;
  HOLD(rein_buffer, second, new_buffer(4 * RN_MIB, REIN_MEMORY_DEVICE));
  assert_int_equal(calls, 3);
  assert_int_equal(address_of(second), address_of(first) + 4 * RN_MIB);
}

static bool is_unified(const rn_cu_copy_3d *copy) {
  return copy->from.memory_type == RN_CU_MEMORYTYPE_UNIFIED ||
         copy->to.memory_type == RN_CU_MEMORYTYPE_UNIFIED;
}

static rein_status add_copy_strictly(rn_cu_node *node, rn_cu_graph graph, const rn_cu_node *after,
                                     size_t count, const rn_cu_copy_3d *copy,
                                     rn_cu_context context) {
  return is_unified(copy)
             ? REIN_ERROR_NOT_SUPPORTED
             : here.real->cuGraphAddMemcpyNode(node, graph, after, count, copy, context);
}

static rein_status copy_box_strictly(const rn_cu_copy_3d *copy, rn_cu_stream stream) {
  return is_unified(copy) ? REIN_ERROR_NOT_SUPPORTED : here.real->cuMemcpy3DAsync(copy, stream);
}

static void a_graph_is_never_given_managed_memory_as_unified(void **state) {
  (void)state;
  HOLD(rein_buffer, managed, new_buffer(4, REIN_MEMORY_MANAGED));
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  char text[4];
  here.driver.cuGraphAddMemcpyNode = add_copy_strictly;
  here.driver.cuMemcpy3DAsync = copy_box_strictly;
  here.driver.cuMemcpyAsync = NULL;
  assert_ok(rein_upload(here.stream, managed, 0, "abcd", 4));
  assert_ok(rein_capture_begin(here.stream, &capture));
  assert_ok(rein_copy(here.stream, managed, 1, managed, 0, 1));
  assert_ok(rein_copy_box(here.stream, REIN_PLACE(.buffer = managed, .x = 2),
                          REIN_PLACE(.buffer = managed), REIN_DIM(1)));
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_graph_add_copy(graph, NULL, 0, managed, 3, managed, 0, 1, NULL));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, here.stream));
  assert_ok(rein_download(here.stream, text, managed, 0, 4));
  assert_memory_equal(text, "aaaa", 4);
}

#define ALIAS_DISTANCE (UINT64_C(1) << 50)

static rein_status query_with_alias(unsigned count, int *attributes, void **values,
                                    rn_cu_address address) {
  REIN_TRY(here.real->cuPointerGetAttributes(count, attributes, values, address % ALIAS_DISTANCE));
  for (unsigned i = 0; i < count; i++)
    if (attributes[i] == RN_CU_POINTER_ATTRIBUTE_DEVICE_POINTER ||
        attributes[i] == RN_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      *(rn_cu_address *)values[i] += ALIAS_DISTANCE;
  return REIN_OK;
}

static void registered_memory_may_have_two_addresses(void **state) {
  (void)state;
  static char memory[64];
  REIN_SCOPED(rein_buffer, registered);
  assert_ok(rein_buffer_register(here.context, memory, sizeof memory, 0, &registered));
  here.driver.cuPointerGetAttributes = query_with_alias;
  for (uint64_t shift = 0; shift <= ALIAS_DISTANCE; shift += ALIAS_DISTANCE) {
    REIN_SCOPED(rein_buffer, wrapped);
    void *host;
    uint64_t given = (uintptr_t)memory + 8 + shift;
    assert_fails(rein_buffer_wrap(here.context, given, 57, &wrapped), REIN_ERROR_OUT_OF_BOUNDS,
                 "has 56");
    assert_ok(rein_buffer_wrap(here.context, given, 56, &wrapped));
    assert_ok(rein_buffer_host(wrapped, &host));
    assert_ptr_equal(host, memory + 8);
    assert_int_equal(address_of(wrapped), (uintptr_t)memory + 8 + ALIAS_DISTANCE);
  }
}

static rein_status lack_read_only(int *value, int attribute, rn_cu_device device) {
  REIN_TRY(here.real->cuDeviceGetAttribute(value, attribute, device));
  if (attribute == REIN_DEVICE_READ_ONLY_HOST_REGISTER_SUPPORTED) *value = 0;
  return REIN_OK;
}

static rein_status register_writable(void *host, size_t size, unsigned flags) {
  if (flags & RN_CU_MEMHOSTREGISTER_READ_ONLY) return REIN_ERROR_NOT_SUPPORTED;
  return answer ? answer : here.real->cuMemHostRegister(host, size, flags);
}

static void read_only_registration_may_be_missing(void **state) {
  (void)state;
  static char memory[64];
  REIN_SCOPED(rein_buffer, buffer);
  here.driver.cuDeviceGetAttribute = lack_read_only;
  here.driver.cuMemHostRegister = register_writable;
  answer = REIN_ERROR_INVALID_VALUE;
  assert_fails(rein_buffer_register(here.context, memory, 64, REIN_REGISTER_READ_ONLY, &buffer),
               answer, "cannot pin a read-only mapping");
  answer = REIN_OK;
  assert_ok(rein_buffer_register(here.context, memory, 64, REIN_REGISTER_READ_ONLY, &buffer));
  assert_fails(rein_upload(here.stream, buffer, 0, "x", 1), REIN_ERROR_NOT_PERMITTED, "read-only");
}

static rein_status count_failed_questions(rn_cu_function function, size_t index, size_t *offset,
                                          size_t *size) {
  rein_status status = here.real->cuFuncGetParamInfo(function, index, offset, size);
  calls += status != REIN_OK;
  return status;
}

/* compute-sanitizer reports each call that fails. */
static void finding_a_kernel_makes_no_call_fail(void **state) {
  (void)state;
  size_t count;
  calls = 0;
  here.driver.cuFuncGetParamInfo = count_failed_questions;
  HOLD(rein_function, kernel, test_load_kernel(here.context, ptx, "k"));
  assert_ok(rein_function_param_count(kernel, &count));
  assert_int_equal(count, 2);
  assert_int_equal(calls, 0);
}

static rein_status note_flags(rn_cu_executable *executable, rn_cu_graph graph,
                              unsigned long long flags) {
  calls = (unsigned)flags;
  return here.real->cuGraphInstantiateWithFlags(executable, graph, flags);
}

static bool runs_by_node_priority(rein_graph graph) {
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_graph_instantiate(graph, &executable));
  return calls == RN_CU_USE_NODE_PRIORITY;
}

static void a_graph_uses_its_nodes_priorities_if_they_have_any(void **state) {
  (void)state;
  HOLD(rein_function, kernel, test_load_kernel(here.context, ptx, "k"));
  here.driver.cuGraphInstantiateWithFlags = note_flags;
  for (int32_t priority = 0; priority >= -1; priority--) {
    const rein_launch_desc *desc =
        REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1), .priority = priority);
    REIN_SCOPED(rein_capture, capture);
    REIN_SCOPED(rein_graph, built);
    REIN_SCOPED(rein_graph, captured);
    REIN_SCOPED(rein_graph, parent);
    assert_ok(rein_graph_create(here.context, &built));
    assert_ok(rein_graph_add_kernel(built, NULL, 0, kernel, desc, REIN_ARGS(0, 0), NULL));
    assert_ok(rein_capture_begin(here.stream, &capture));
    assert_ok(rein_launch(here.stream, kernel, desc, REIN_ARGS(0, 0)));
    assert_ok(rein_capture_end(&capture, &captured));
    assert_ok(rein_graph_create(here.context, &parent));
    assert_ok(rein_graph_add_child(parent, NULL, 0, captured, NULL));
    assert_int_equal(runs_by_node_priority(built), priority != 0);
    assert_int_equal(runs_by_node_priority(captured), priority != 0);
    assert_int_equal(runs_by_node_priority(parent), priority != 0);
  }
}

static void jetsons_and_desktop_gpus_share_no_machine_code(void **state) {
  (void)state;
  static const struct {
    rein_target code, device;
    bool serves;
  } rows[] = {{86, 89, true},    {87, 87, true},    {87, 89, false},  {86, 87, false},
              {70, 72, false},   {72, 75, false},   {61, 62, false},  {52, 53, false},
              {100, 101, false}, {101, 103, false}, {120, 121, true}, {87, 88, false}};
  for (size_t i = 0; i < RN_COUNT(rows); i++) {
    assert_int_equal(rn_target_serves(REIN_IMAGE_CUBIN, rows[i].code, rows[i].device),
                     rows[i].serves);
    assert_true(rn_target_serves(REIN_IMAGE_PTX, rows[i].code, rows[i].device));
  }
}

static void the_ptx_beside_a_refused_cubin_is_tried(void **state) {
  (void)state;
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_library, library);
  REIN_SCOPED(rein_function, kernel);
  pose_as_gpu(90, 13000);
  assert_int_not_equal(
      rein_module_load_file(here.context, FIXTURE("whole.sm_90.cubin"), NULL, &module), REIN_OK);
  assert_ok(rein_module_load_file(here.context, FIXTURE("whole.plain.fatbin"), NULL, &module));
  assert_ok(rein_image_read(FIXTURE("whole.zstd.fatbin"), &image));
  assert_ok(rein_library_create(image, NULL, &library));
  assert_ok(rein_library_function(library, here.context, "apply", &kernel));
}

static void so_is_it_in_a_link(void **state) {
  (void)state;
  REIN_SCOPED(rein_linker, linker);
  REIN_SCOPED(rein_image, image);
  pose_as_gpu(80, 13000);
  assert_ok(rein_linker_create(here.context, REIN_LINKER(.route = REIN_ROUTE_DRIVER, .no_cache = 1),
                               &linker));
  assert_ok(rein_linker_add_file(linker, FIXTURE("caller.o"), NULL));
  assert_ok(rein_linker_add_file(linker, FIXTURE("libscale.a"), NULL));
  assert_ok(rein_linker_complete(&linker, &image));
}

static void a_relocatable_cubin_is_an_object(void **state) {
  (void)state;
  REIN_SCOPED(rein_linker, linker);
  size_t size;
  assert_ok(rein_linker_create(here.context, NULL, &linker));
  char *bytes = test_read_file(FIXTURE("caller.cuda12.cubin"), &size);
  assert_ok(rein_linker_add_object(linker, bytes, size, NULL));
  free(bytes);
  bytes = test_read_file(FIXTURE("whole.sm_90.cubin"), &size);
  assert_fails(rein_linker_add_object(linker, bytes, size, NULL), REIN_ERROR_INVALID_VALUE,
               "rein_linker_add_cubin");
  free(bytes);
}

static void the_callers_log_is_filled_whoever_refuses_the_ptx(void **state) {
  (void)state;
  static const char *const broken[] = {TEST_PTX_HEADER ".visible .entry k(.param .u65 a) { ret; }",
                                       TEST_PTX_HEADER ".visible .entry k() { ret;",
                                       ".version 99.0\n.target sm_52\n", "no PTX at all"};
  for (size_t i = 0; i < RN_COUNT(broken); i++) {
    char log[24];
    rein_module module;
    const int32_t options[] = {RN_CU_JIT_ERROR_LOG_BUFFER, RN_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {memset(log, '#', sizeof log), (void *)sizeof log};
    assert_int_not_equal(rein_module_load_raw(here.context, broken[i], strlen(broken[i]), 2,
                                              options, values, &module),
                         REIN_OK);
    assert_in_range(strnlen(log, sizeof log), 8, sizeof log - 1);
    assert_int_equal((uintptr_t)values[1], strlen(log));
  }
}

/* As NVIDIA's driver is reported to, these give one pool and one address however often they are
 * asked. */
static rn_cu_pool the_pool;
static rn_cu_address the_allocation;

static rein_status import_the_pool(rn_cu_pool *pool, void *handle, int type,
                                   unsigned long long flags) {
  (void)handle, (void)type, (void)flags;
  *pool = the_pool;
  return REIN_OK;
}

static rein_status import_the_allocation(rn_cu_address *address, rn_cu_pool pool,
                                         rn_cu_ipc_handle *exported) {
  (void)pool, (void)exported;
  *address = the_allocation;
  return REIN_OK;
}

static void what_is_imported_twice_is_freed_once_and_last(void **state) {
  (void)state;
  const rein_driver_pool_pointer pointer = {{1}};
  rein_driver_pool pools[2];
  rein_buffer buffers[2];
  uint64_t in_use;
  assert_ok(here.real->cuMemPoolCreate(
      &the_pool, &(rn_cu_pool_properties){.type = RN_CU_MEM_ALLOCATION_TYPE_PINNED,
                                          .location = {RN_CU_MEM_LOCATION_TYPE_DEVICE, 0}}));
  void *raw;
  assert_ok(rein_stream_raw(here.stream, &raw));
  assert_ok(here.real->cuMemAllocFromPoolAsync(&the_allocation, 64, the_pool, raw));
  here.driver.cuMemPoolImportFromShareableHandle = import_the_pool;
  here.driver.cuMemPoolImportPointer = import_the_allocation;
  here.device->features |= RN_FEATURE_BIT(REIN_FEATURE_DRIVER_POOL_SHARING);
  for (int i = 0; i < 2; i++) {
    assert_ok(rein_driver_pool_import_fd(here.context, 3, &pools[i]));
    assert_ok(rein_driver_pool_import_buffer(pools[i], &pointer, 64, &buffers[i]));
  }
  assert_fails(rein_driver_pool_import_buffer(pools[0], &pointer, 65, &(rein_buffer){0}),
               REIN_ERROR_OUT_OF_BOUNDS, "has 64");
  for (int i = 0; i < 2; i++) {
    assert_ok(rein_fill(here.stream, buffers[i], 0, "", 1, 64));
    assert_ok(rein_buffer_release(&buffers[i]));
    assert_ok(rein_context_synchronize(here.context));
    assert_ok(
        here.real->cuMemPoolGetAttribute(the_pool, RN_CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &in_use));
    assert_int_equal(in_use, i ? 0 : 64);
    assert_ok(rein_driver_pool_release(&pools[i]));
  }
  assert_int_equal(here.real->cuMemPoolDestroy(the_pool), REIN_ERROR_INVALID_VALUE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      MACHINE_TEST(each_fatal_status_loses_the_context),
      MACHINE_TEST(a_status_of_the_machines_has_its_number_and_remedy),
      MACHINE_TEST(plain_allocations_serve_when_mapping_fails),
      MACHINE_TEST(memory_is_fit_for_rdma_where_that_works),
      MACHINE_TEST(a_graph_is_never_given_managed_memory_as_unified),
      MACHINE_TEST(registered_memory_may_have_two_addresses),
      MACHINE_TEST(read_only_registration_may_be_missing),
      MACHINE_TEST(finding_a_kernel_makes_no_call_fail),
      MACHINE_TEST(a_graph_uses_its_nodes_priorities_if_they_have_any),
      MACHINE_TEST(jetsons_and_desktop_gpus_share_no_machine_code),
      MACHINE_TEST(the_ptx_beside_a_refused_cubin_is_tried),
      MACHINE_TEST(so_is_it_in_a_link),
      MACHINE_TEST(a_relocatable_cubin_is_an_object),
      MACHINE_TEST(the_callers_log_is_filled_whoever_refuses_the_ptx),
      MACHINE_TEST(what_is_imported_twice_is_freed_once_and_last),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
