#include "cpu/driver/raw.h"

static void calls_with_no_stream_copy_and_fill(void **state) {
  (void)state;
  rn_cu_address first = new_words(3), second = new_words(3);
  unsigned words[3] = {0};
  succeeds(cuMemsetD32(first, 0x01020304, 2));
  succeeds(cuMemsetD16(first, 0x0506, 1));
  succeeds(cuMemsetD8(first + 5, 7, 2));
  succeeds(cuMemcpyHtoD(first + 8, &(unsigned){9}, 4));
  succeeds(cuMemcpyDtoD(second, first, sizeof words));
  succeeds(cuMemcpyDtoH(words, second, sizeof words));
  assert_memory_equal(words, ((unsigned[]){0x01020506, 0x01070704, 9}), sizeof words);
  succeeds(cuMemcpy((uintptr_t)words, second + 8, 4));
  expect_equal(words[0], 9);
  succeeds(cuMemcpyDtoDAsync(second, first + 4, 4, stream));
  expect_equal(read_word(second), 0x01070704);
}

static void store_slowly(void *word) {
  usleep(20000);
  *(unsigned *)word = 3;
}

static void a_download_with_no_stream_waits_for_blocking_streams(void **state) {
  (void)state;
  rn_cu_address word = new_words(1);
  unsigned *pinned;
  succeeds(cuMemAllocHost((void **)&pinned, 8));
  pinned[0] = pinned[1] = 0;
  succeeds(cuLaunchHostFunc(stream, store_slowly, pinned));
  succeeds(cuMemcpyHtoDAsync(word, pinned, 4, stream));
  succeeds(cuMemcpyDtoH(pinned + 1, word, 4));
  expect_equal(pinned[1], 3);
  succeeds(cuMemFreeHost(pinned));
}

static void memory_is_copied_between_contexts(void **state) {
  (void)state;
  rn_cu_address here = new_words(2), there;
  rn_cu_context other;
  succeeds(cuCtxCreate(&other, 0, 0));
  succeeds(cuMemAlloc(&there, 4));
  succeeds(cuCtxPopCurrent(NULL));
  succeeds(cuMemsetD32(here, 8, 1));
  succeeds(cuMemcpyPeer(there, other, here, primary, 4));
  succeeds(cuMemcpyPeerAsync(here + 4, primary, there, other, 4, stream));
  expect_equal(read_word(here + 4), 8);
  succeeds(cuCtxDestroy(other));
}

enum { HOST = RN_CU_MEMORYTYPE_HOST, DEVICE = RN_CU_MEMORYTYPE_DEVICE };

static void rows_go_into_pitched_memory_and_back(void **state) {
  (void)state;
  unsigned rows[3][2] = {{1, 2}, {3, 4}, {5, 6}}, column[2] = {0};
  rn_cu_address pitched;
  size_t pitch = 0;
  succeeds(cuMemAllocPitch(&pitched, &pitch, sizeof *rows, 3, 4));
  expect_equal(pitch >= sizeof *rows, true);
  rn_cu_copy_2d up = {.from = {.memory_type = HOST, .host = rows, .pitch = sizeof *rows},
                      .to = {.memory_type = DEVICE, .address = pitched, .pitch = pitch},
                      .width_bytes = sizeof *rows,
                      .height = 3};
  succeeds(cuMemcpy2D(&up));
  expect_equal(read_word(pitched + 2 * pitch), 5);
  rn_cu_copy_2d down = {
      .from = {.x_bytes = 4, .y = 1, .memory_type = DEVICE, .address = pitched, .pitch = pitch},
      .to = {.memory_type = HOST, .host = column, .pitch = 4},
      .width_bytes = 4,
      .height = 2};
  succeeds(cuMemcpy2DAsync(&down, stream));
  succeeds(cuStreamSynchronize(stream));
  assert_memory_equal(column, ((unsigned[]){4, 6}), sizeof column);
  succeeds(cuMemFree(pitched));
}

static void a_box_is_cut_from_slices(void **state) {
  (void)state;
  unsigned cube[2][2][2] = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}, corners[2] = {0};
  rn_cu_copy_side on_device = {
      .memory_type = DEVICE, .address = new_words(8), .pitch = 8, .height = 2};
  rn_cu_copy_3d up = {
      {.memory_type = HOST, .host = cube, .pitch = 8, .height = 2}, on_device, 8, 2, 2};
  succeeds(cuMemcpy3D(&up));
  on_device.x_bytes = 4;
  on_device.y = 1;
  rn_cu_copy_3d down = {
      on_device, {.memory_type = HOST, .host = corners, .pitch = 4, .height = 1}, 4, 1, 2};
  succeeds(cuMemcpy3DAsync(&down, stream));
  succeeds(cuStreamSynchronize(stream));
  assert_memory_equal(corners, ((unsigned[]){4, 8}), sizeof corners);
}

static void rows_are_filled(void **state) {
  (void)state;
  rn_cu_address rows = new_words(8);
  unsigned words[8];
  succeeds(cuMemsetD2D32(rows, 16, 1, 1, 2));
  succeeds(cuMemsetD2D32Async(rows + 4, 16, 2, 1, 2, stream));
  succeeds(cuMemsetD2D16(rows + 8, 16, 3, 1, 2));
  succeeds(cuMemsetD2D16Async(rows + 10, 16, 4, 1, 1, stream));
  succeeds(cuMemsetD2D8(rows + 12, 16, 5, 2, 2));
  succeeds(cuMemsetD2D8Async(rows + 15, 16, 6, 1, 2, stream));
  succeeds(cuMemcpyDtoH(words, rows, sizeof words));
  assert_memory_equal(words, ((unsigned[]){1, 2, 0x40003, 0x6000505, 1, 2, 3, 0x6000505}), 32);
  succeeds(cuMemsetD2D8(rows, 16, 0, 0, 2));
  answers(cuMemsetD2D8(rows, 4, 0, 8, 2), INVALID_VALUE);
  answers(cuMemsetD2D32(rows, 6, 0, 1, 2), INVALID_VALUE);
}

static void rows_are_copied_at_any_pitch_and_between_peers(void **state) {
  (void)state;
  rn_cu_address from = new_words(2), to = new_words(2);
  succeeds(cuMemcpyHtoD(from, "abcdefg", 8));
  succeeds(
      cuMemcpy2DUnaligned(&(rn_cu_copy_2d){{.memory_type = DEVICE, .address = from, .pitch = 3},
                                           {.memory_type = DEVICE, .address = to, .pitch = 1},
                                           1,
                                           3}));
  expect_equal(read_word(to), 'a' | 'd' << 8 | 'g' << 16);
  rn_cu_copy_3d back = {{.memory_type = DEVICE, .address = to, .context = primary, .pitch = 4},
                        {.memory_type = DEVICE, .address = from, .context = primary, .pitch = 4},
                        4,
                        1,
                        1};
  succeeds(cuMemcpy3DPeer(&back));
  expect_equal(read_word(from), read_word(to));
  back.to.y = 1;
  succeeds(cuMemcpy3DPeerAsync(&back, stream));
  expect_equal(read_word(from + 4), read_word(to));
  back.to.x_bytes = 2;
  back.to.y = 0;
  back.height = 2;
  back.to.address = new_words(8);
  answers(cuMemcpy3DPeer(&back), INVALID_VALUE);
}

static void a_batch_makes_each_of_its_copies(void **state) {
  (void)state;
  SKIP_WITHOUT(cuMemcpyBatchAsync_v2);
  unsigned words[] = {4, 5};
  rn_cu_address memory = new_words(2);
  rn_cu_address to[] = {memory + 4, memory}, from[] = {(uintptr_t)words, (uintptr_t)(words + 1)};
  size_t sizes[] = {4, 4}, start = 0, failed = 7;
  rn_cu_copy_attributes how = {.source_order = RN_CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL};
  succeeds(cuMemcpyBatchAsync_v2(to, from, sizes, 2, &how, &start, 1, stream));
  expect_equal(read_word(memory) * 10 + read_word(memory + 4), 54);
  answers(cuMemcpyBatchAsync_v2(to, from, sizes, 2, &how, &start, 1, NULL), INVALID_VALUE);
  answers(cuMemcpyBatchAsync_v2(to, from, sizes, 0, &how, &start, 1, stream), INVALID_VALUE);
  answers(cuMemcpyBatchAsync_v2(to, from, sizes, 2, &how, &start, 0, stream), INVALID_VALUE);
  to[1] = 0;
  answers(cuMemcpyBatchAsync(to, from, sizes, 2, &how, &start, 1, &failed, stream), INVALID_VALUE);
  expect_equal(failed, 1);
  how.source_order = 0;
  answers(cuMemcpyBatchAsync_v2(to, from, sizes, 1, &how, &start, 1, stream), INVALID_VALUE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(calls_with_no_stream_copy_and_fill),
      RAW_TEST(a_download_with_no_stream_waits_for_blocking_streams),
      RAW_TEST(memory_is_copied_between_contexts),
      RAW_TEST(rows_go_into_pitched_memory_and_back),
      RAW_TEST(a_box_is_cut_from_slices),
      RAW_TEST(rows_are_filled),
      RAW_TEST(rows_are_copied_at_any_pitch_and_between_peers),
      RAW_TEST(a_batch_makes_each_of_its_copies),
  };
  return RUN_RAW_TESTS(tests);
}
