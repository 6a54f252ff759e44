/* Tensors in and out. The examples check the structs themselves against NumPy, PyTorch and CuPy. */
#include "base/macros.h"
#include "memory/interop/tensor.h"
#include "support/device.h"

#define SIZES(...) ((int64_t[]){__VA_ARGS__})

static int deletions;
static void count_deletion(rn_dl_versioned *tensor) {
  (void)tensor;
  deletions++;
}

static rn_dl_versioned host_tensor(int32_t *data, int32_t rank, int64_t *shape, int64_t *strides) {
  deletions = 0;
  return (rn_dl_versioned){.major = 1,
                           .minor = 9,
                           .deleter = count_deletion,
                           .tensor = {data, RN_DL_CPU, 0, rank, 0, 32, 1, shape, strides, 0}};
}

static rein_buffer new_buffer(const test_device *on, size_t size, rein_memory_kind kind) {
  rein_buffer buffer;
  assert_ok(rein_buffer_create(on->stream, size, REIN_BUFFER(.kind = kind), &buffer));
  return buffer;
}

static uint64_t live_buffers(const test_device *on) {
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  assert_ok(rein_pool_get_stats(on->context, REIN_MEMORY_DEVICE, &stats));
  return stats.live_buffers;
}

static void fill(const test_device *on, rein_buffer buffer, int32_t value, size_t count) {
  assert_ok(rein_fill(on->stream, buffer, 0, &value, sizeof value, count * sizeof value));
}

static void an_export_describes_its_buffer_and_keeps_it(void **state) {
  const test_device *on = *state;
  rein_buffer buffer = new_buffer(on, 64, REIN_MEMORY_DEVICE);
  rn_dl_versioned *made;
  rn_dl_legacy *legacy;
  uint64_t address;
  assert_ok(rein_buffer_raw(buffer, &address));
  assert_ok(rein_buffer_to_dlpack(
      buffer, REIN_TENSOR(.dtype = REIN_DTYPE_F32, .rank = 2, .shape = SIZES(2, 3), .offset = 8),
      &made));
  assert_ok(rein_buffer_to_dlpack_legacy(buffer, NULL, &legacy));
  assert_ok(rein_buffer_release(&buffer));

  assert_true(made->major == 1 && made->flags == 0 && made->tensor.rank == 2);
  assert_true(made->tensor.code == 2 && made->tensor.bits == 32 && made->tensor.lanes == 1);
  assert_int_equal((uintptr_t)made->tensor.data + made->tensor.byte_offset, address + 8);
  assert_memory_equal(made->tensor.shape, SIZES(2, 3), 16);
  assert_memory_equal(made->tensor.strides, SIZES(3, 1), 16);
  assert_true(legacy->tensor.rank == 1 && legacy->tensor.shape[0] == 64);
  made->deleter(made);
  assert_int_equal(live_buffers(on), 1);
  legacy->deleter(legacy);
  assert_int_equal(live_buffers(on), 0);
}

static void every_kind_of_memory_makes_the_round_trip(void **state) {
  const test_device *on = *state;
  const int32_t types[] = {RN_DL_CUDA, RN_DL_CUDA_HOST, RN_DL_CUDA_MANAGED};
  for (rein_memory_kind kind = 0; kind < 3; kind++) {
    REIN_SCOPED(rein_buffer, buffer);
    REIN_SCOPED(rein_buffer, again);
    rn_dl_legacy *tensor;
    rein_memory_kind its_kind;
    int32_t last;
    buffer = new_buffer(on, 16, kind);
    assert_ok(rein_buffer_to_dlpack_legacy(buffer, NULL, &tensor));
    assert_int_equal(tensor->tensor.device_type,
                     on->device.kind == REIN_CPU ? RN_DL_CPU : types[kind]);
    assert_ok(rein_buffer_from_dlpack_legacy(on->context, tensor, NULL, &again));
    assert_ok(rein_buffer_kind(again, &its_kind));
    assert_int_equal(its_kind, kind);
    fill(on, again, 7 + kind, 4);
    assert_ok(rein_download(on->stream, &last, buffer, 12, 4));
    assert_int_equal(last, 7 + kind);
  }
  assert_int_equal(live_buffers(on), 0);
}

static void the_deleter_waits_for_queued_work(void **state) {
  const test_device *on = *state;
  rein_buffer buffer = new_buffer(on, 16, REIN_MEMORY_DEVICE), again;
  rn_dl_versioned *tensor;
  assert_ok(rein_buffer_to_dlpack(buffer, NULL, &tensor));
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_buffer_from_dlpack(on->context, tensor, NULL, &again));
  fill(on, again, 1, 4); /* the first fill loads a kernel, which a gate would block */
  test_gate *gate = test_gate_shut(on->stream);
  fill(on, again, 2, 4);
  assert_ok(rein_buffer_release(&again));
  assert_int_equal(live_buffers(on), 1);
  test_gate_open(gate);
  assert_ok(rein_stream_synchronize(on->stream));
  assert_int_equal(live_buffers(on), 0);
}

static void a_graph_keeps_the_tensor(void **state) {
  const test_device *on = *state;
  int32_t data[4] = {0};
  rn_dl_versioned tensor = host_tensor(data, 1, SIZES(4), NULL);
  rein_buffer buffer;
  rein_graph graph;
  assert_ok(rein_buffer_from_dlpack(on->context, &tensor, NULL, &buffer));
  assert_ok(rein_graph_create(on->context, &graph));
  assert_ok(rein_graph_use(graph, buffer));
  assert_ok(rein_buffer_release(&buffer));
  assert_int_equal(deletions, 0);
  assert_ok(rein_graph_release(&graph));
  assert_ok(rein_context_synchronize(on->context));
  assert_int_equal(deletions, 1);
}

static void host_tensors_share_one_pinning(void **state) {
  const test_device *on = *state;
  static int32_t data[12];
  rn_dl_versioned whole = host_tensor(data, 1, SIZES(8), NULL);
  rn_dl_versioned part = host_tensor(data + 4, 1, SIZES(4), NULL);
  rn_dl_versioned straddling = host_tensor(data + 6, 1, SIZES(4), NULL);
  rein_buffer first, second;
  assert_ok(rein_buffer_from_dlpack(on->context, &whole, NULL, &first));
  assert_fails(rein_buffer_from_dlpack(on->context, &straddling, NULL, &second),
               REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "whole array");
  assert_ok(rein_buffer_from_dlpack(on->context, &part, NULL, &second));
  assert_ok(rein_buffer_release(&first));
  assert_int_equal(deletions, 1);
  fill(on, second, 5, 4);
  assert_ok(rein_buffer_release(&second));
  assert_int_equal(deletions, 2);
  assert_true(data[3] == 0 && data[4] == 5 && data[7] == 5 && data[8] == 0);
}

static void neighbours_in_one_page_are_separate_tensors(void **state) {
  const test_device *on = *state;
  static _Alignas(64) int32_t data[16];
  rn_dl_versioned low = host_tensor(data, 1, SIZES(4), NULL);
  rn_dl_versioned high = host_tensor(data + 8, 1, SIZES(4), NULL);
  rein_buffer first, second;
  assert_ok(rein_buffer_from_dlpack(on->context, &low, NULL, &first));
  assert_ok(rein_buffer_from_dlpack(on->context, &high, NULL, &second));
  assert_ok(rein_buffer_release(&first));
  fill(on, second, 6, 4);
  assert_ok(rein_buffer_release(&second));
  assert_true(data[3] == 0 && data[8] == 6);
}

static void strides_need_a_descriptor(void **state) {
  const test_device *on = *state;
  static int32_t data[8];
  rn_dl_versioned tensor = host_tensor(data + 4, 2, SIZES(2, 2), SIZES(-4, 2));
  rein_tensor_desc *layout = REIN_TENSOR(.rank = 9);
  REIN_SCOPED(rein_buffer, buffer);
  size_t size;
  void *host;
  assert_fails(rein_buffer_from_dlpack(on->context, &tensor, NULL, &buffer),
               REIN_ERROR_INVALID_VALUE, "contiguous");
  assert_ok(rein_buffer_from_dlpack(on->context, &tensor, layout, &buffer));
  assert_ok(rein_buffer_size(buffer, &size));
  assert_ok(rein_buffer_host(buffer, &host));
  assert_true(host == data && size == 28 && layout->offset == 16);
  assert_true(layout->dtype == REIN_DTYPE_I32 && layout->rank == 2 && layout->strides[0] == -4);

  rn_dl_versioned *back;
  assert_ok(rein_buffer_to_dlpack(buffer, layout, &back));
  assert_ptr_equal(back->tensor.data, data + 4);
  back->deleter(back);
}

static void scalars_empty_tensors_and_unit_dimensions_are_row_major(void **state) {
  const test_device *on = *state;
  static int32_t data[3];
  rn_dl_versioned tensors[] = {host_tensor(data, 0, NULL, NULL),
                               host_tensor(NULL, 2, SIZES(5, 0), SIZES(7, 7)),
                               host_tensor(data, 2, SIZES(1, 3), SIZES(99, 1))};
  const size_t sizes[] = {4, 0, 12};
  for (size_t i = 0; i < 3; i++) {
    REIN_SCOPED(rein_buffer, buffer);
    rein_tensor_desc *layout = REIN_TENSOR(.rank = 0);
    size_t size;
    assert_ok(rein_buffer_from_dlpack(on->context, &tensors[i], layout, &buffer));
    assert_ok(rein_buffer_size(buffer, &size));
    assert_true(size == sizes[i] && layout->shape && !layout->strides);
  }
  assert_int_equal(deletions, 3);
}

static void read_only_travels_both_ways(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_buffer, again);
  rn_dl_versioned *tensor;
  rn_dl_legacy *legacy;
  buffer = new_buffer(on, 4, REIN_MEMORY_DEVICE);
  assert_ok(rein_buffer_to_dlpack(buffer, REIN_TENSOR(.read_only = 1), &tensor));
  assert_int_equal(tensor->flags, RN_DL_READ_ONLY);
  assert_ok(rein_buffer_from_dlpack(on->context, tensor, NULL, &again));
  assert_fails(rein_upload(on->stream, again, 0, "abc", 4), REIN_ERROR_NOT_PERMITTED, "read-only");
  assert_fails(rein_buffer_to_dlpack_legacy(again, NULL, &legacy), REIN_ERROR_NOT_PERMITTED,
               "read-only");
}

static void a_bad_layout_is_not_exported(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_buffer, buffer);
  buffer = new_buffer(on, 20, REIN_MEMORY_DEVICE);
  const struct {
    const rein_tensor_desc *desc;
    rein_status status;
    const char *words;
  } cases[] = {
      {REIN_TENSOR(.rank = 1, .shape = SIZES(21)), REIN_ERROR_OUT_OF_BOUNDS, "21 bytes"},
      {REIN_TENSOR(.offset = 21), REIN_ERROR_OUT_OF_BOUNDS, "offset 21"},
      {REIN_TENSOR(.rank = 1, .shape = SIZES(2), .strides = SIZES(-1)), REIN_ERROR_OUT_OF_BOUNDS,
       "before the start"},
      {REIN_TENSOR(.rank = 1, .shape = SIZES(-1)), REIN_ERROR_INVALID_VALUE, "size -1"},
      {REIN_TENSOR(.rank = 2, .shape = SIZES(INT64_MAX, 2)), REIN_ERROR_INVALID_VALUE, "overflow"},
      {REIN_TENSOR(.rank = 1), REIN_ERROR_INVALID_VALUE, "no shape"},
      {REIN_TENSOR(.rank = 65, .shape = SIZES(1)), REIN_ERROR_LIMIT_EXCEEDED, "65"},
      {REIN_TENSOR(.dtype = REIN_DTYPE_F64), REIN_ERROR_INVALID_VALUE, "whole elements"},
      {REIN_TENSOR(.dtype = REIN_DTYPE_F32, .offset = 2), REIN_ERROR_INVALID_VALUE, "aligned"},
      {REIN_TENSOR(.dtype = REIN_DTYPE(0, 4, 1)), REIN_ERROR_NOT_SUPPORTED, "4 bits"},
  };
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    rn_dl_versioned *tensor = (void *)cases;
    assert_fails(rein_buffer_to_dlpack(buffer, cases[i].desc, &tensor), cases[i].status,
                 cases[i].words);
    assert_null(tensor);
  }
}

static void a_refused_tensor_stays_the_callers(void **state) {
  const test_device *on = *state;
  int32_t data[1];
  const rn_dl_versioned good = host_tensor(data, 1, SIZES(1), NULL);
  rein_buffer buffer;
#define REFUSED(change, status, words)                                                             \
  do {                                                                                             \
    rn_dl_versioned bad = good;                                                                    \
    change;                                                                                        \
    assert_fails(rein_buffer_from_dlpack(on->context, &bad, NULL, &buffer), status, words);        \
  } while (0)
  REFUSED(bad.major = 2, REIN_ERROR_NOT_SUPPORTED, "DLPack 2.9");
  REFUSED(bad.tensor.device_type = 10, REIN_ERROR_NOT_SUPPORTED, "type 10");
  REFUSED((bad.tensor.device_type = RN_DL_CUDA, bad.tensor.device_id = 77),
          REIN_ERROR_INVALID_CONTEXT, "gpu:77");
  REFUSED(bad.tensor.rank = -1, REIN_ERROR_INVALID_VALUE, "rank -1");
  REFUSED(bad.tensor.data = NULL, REIN_ERROR_INVALID_VALUE, "not in memory");
  REFUSED(bad.tensor.lanes = 0, REIN_ERROR_INVALID_VALUE, "no bits");
  assert_fails(rein_buffer_from_dlpack(on->context, NULL, NULL, &buffer), REIN_ERROR_INVALID_VALUE,
               "NULL");
  assert_true(deletions == 0 && buffer.id == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(an_export_describes_its_buffer_and_keeps_it),
      DEVICE_TEST(every_kind_of_memory_makes_the_round_trip),
      DEVICE_TEST(the_deleter_waits_for_queued_work),
      DEVICE_TEST(a_graph_keeps_the_tensor),
      DEVICE_TEST(host_tensors_share_one_pinning),
      DEVICE_TEST(neighbours_in_one_page_are_separate_tensors),
      DEVICE_TEST(strides_need_a_descriptor),
      DEVICE_TEST(scalars_empty_tensors_and_unit_dimensions_are_row_major),
      DEVICE_TEST(read_only_travels_both_ways),
      DEVICE_TEST(a_bad_layout_is_not_exported),
      DEVICE_TEST(a_refused_tensor_stays_the_callers),
  };
  return RUN_DEVICE_TESTS(tests);
}
