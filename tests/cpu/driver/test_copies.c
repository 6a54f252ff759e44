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

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(calls_with_no_stream_copy_and_fill),
      RAW_TEST(a_download_with_no_stream_waits_for_blocking_streams),
      RAW_TEST(memory_is_copied_between_contexts),
      RAW_TEST(rows_go_into_pitched_memory_and_back),
      RAW_TEST(a_box_is_cut_from_slices),
  };
  return RUN_RAW_TESTS(tests);
}
