/* Arrays, mipmapped arrays, and copies to and from them. */
#include "cpu/driver/raw.h"

enum {
  HOST = RN_CU_MEMORYTYPE_HOST,
  DEVICE = RN_CU_MEMORYTYPE_DEVICE,
  ARRAY = RN_CU_MEMORYTYPE_ARRAY,
  WORDS = RN_CU_AD_FORMAT_UNSIGNED_INT32,
  LAYERED = RN_CU_ARRAY_LAYERED,
  CUBEMAP = RN_CU_ARRAY_CUBEMAP,
};

#define SHAPE(width, height, depth, flags)                                                         \
  (&(rn_cu_array_shape){width, height, depth, WORDS, 1, flags})
#define LIMIT(name) ((size_t)device_attribute(RN_CU_DEVICE_ATTRIBUTE_MAXIMUM_##name))

static rn_cu_array new_array(const rn_cu_array_shape *shape) {
  rn_cu_array array = NULL;
  succeeds(cuArray3DCreate(&array, shape));
  return array;
}

static rein_status try_array(const rn_cu_array_shape *shape) {
  rn_cu_array array;
  rein_status status = cu->cuArray3DCreate(&array, shape);
  return status == REIN_OK ? cu->cuArrayDestroy(array) : status;
}
#define is_allowed(...) expect_equal(try_array(__VA_ARGS__), REIN_OK)
#define is_invalid(...) expect_equal(try_array(__VA_ARGS__), REIN_ERROR_INVALID_VALUE)

static void an_array_tells_its_shape(void **state) {
  (void)state;
  rn_cu_array plane, layers = new_array(SHAPE(5, 0, 3, LAYERED));
  rn_cu_array_shape shape;
  rn_cu_array_shape_2d flat;
  succeeds(cuArrayCreate(&plane, &(rn_cu_array_shape_2d){7, 2, RN_CU_AD_FORMAT_HALF, 4}));
  succeeds(cuArrayGetDescriptor(&flat, plane));
  expect_equal(flat.width * 100 + flat.height * 10 + flat.channels, 724);
  expect_equal(flat.format, RN_CU_AD_FORMAT_HALF);
  succeeds(cuArray3DGetDescriptor(&shape, layers));
  expect_equal(shape.width * 100 + shape.height * 10 + shape.depth, 503);
  expect_equal(shape.flags, LAYERED);
  succeeds(cuArrayGetDescriptor(&flat, layers));
  answers(cuArray3DGetDescriptor(NULL, layers), INVALID_VALUE);
  answers(cuArray3DGetDescriptor(&shape, NULL), INVALID_HANDLE);
  answers(cuArrayDestroy(NULL), INVALID_HANDLE);
  succeeds(cuArrayDestroy(plane));
  succeeds(cuArrayDestroy(layers));
}

static void shapes_are_checked(void **state) {
  (void)state;
  is_invalid(SHAPE(0, 0, 0, 0));
  is_invalid(SHAPE(0, 4, 0, 0));
  is_invalid(SHAPE(4, 0, 4, 0));
  is_invalid(SHAPE(4, 4, 0, LAYERED));
  is_invalid(SHAPE(4, 5, 6, CUBEMAP));
  is_invalid(SHAPE(4, 4, 12, CUBEMAP));
  is_invalid(SHAPE(4, 4, 8, CUBEMAP | LAYERED));
  is_allowed(SHAPE(4, 4, 12, CUBEMAP | LAYERED));
  is_invalid(SHAPE(4, 4, 4, RN_CU_ARRAY_TEXTURE_GATHER));
  is_invalid(SHAPE(4, 0, 0, RN_CU_ARRAY_TEXTURE_GATHER));
  is_invalid(SHAPE(4, 4, 4, RN_CU_ARRAY_TEXTURE_GATHER | LAYERED));
  is_invalid(SHAPE(4, 4, 0, RN_CU_ARRAY_COLOR_ATTACHMENT));
  is_invalid(SHAPE(4, 4, 0, 1 << 20));
  is_invalid(&(rn_cu_array_shape){4, 4, 0, WORDS, 3, 0});
  is_invalid(&(rn_cu_array_shape){4, 4, 0, WORDS, 0, 0});
  is_invalid(&(rn_cu_array_shape){4, 4, 0, 4, 1, 0});
  is_invalid(&(rn_cu_array_shape){4, 4, 0, RN_CU_AD_FORMAT_UNORM_INT8X2, 4, 0});
}

static void sizes_are_held_to_the_devices_limits(void **state) {
  (void)state;
  is_allowed(SHAPE(LIMIT(TEXTURE1D_WIDTH), 0, 0, 0));
  is_invalid(SHAPE(LIMIT(TEXTURE1D_WIDTH) + 1, 0, 0, 0));
  is_invalid(SHAPE(LIMIT(SURFACE1D_WIDTH) + 1, 0, 0, RN_CU_ARRAY_SURFACE_LDST));
  is_invalid(SHAPE(1, LIMIT(TEXTURE2D_HEIGHT) + 1, 0, 0));
  is_invalid(SHAPE(LIMIT(TEXTURE2D_GATHER_WIDTH) + 1, 1, 0, RN_CU_ARRAY_TEXTURE_GATHER));
  is_allowed(SHAPE(1, 1, LIMIT(TEXTURE3D_DEPTH_ALTERNATE), 0));
  is_invalid(SHAPE(1, 1, LIMIT(TEXTURE3D_DEPTH_ALTERNATE) + 1, 0));
  is_invalid(SHAPE(1, 1, LIMIT(TEXTURE2D_LAYERED_LAYERS) + 1, LAYERED));
  is_allowed(SHAPE(1, 1, LIMIT(TEXTURECUBEMAP_LAYERED_LAYERS), LAYERED | CUBEMAP));
  is_invalid(SHAPE(1, 1, LIMIT(TEXTURECUBEMAP_LAYERED_LAYERS) + 6, LAYERED | CUBEMAP));
  expect_equal(try_array(SHAPE(16384, 16384, 16384, 0)), REIN_ERROR_OUT_OF_MEMORY);
}

static void a_mipmap_halves_down_to_one_texel(void **state) {
  (void)state;
  rn_cu_mipmap mipmap;
  rn_cu_array level, again;
  rn_cu_array_shape shape;
  succeeds(cuMipmappedArrayCreate(&mipmap, SHAPE(11, 3, 20, LAYERED), 99));
  succeeds(cuMipmappedArrayGetLevel(&level, mipmap, 2));
  succeeds(cuMipmappedArrayGetLevel(&again, mipmap, 2));
  expect_equal(level == again, true);
  succeeds(cuArray3DGetDescriptor(&shape, level));
  expect_equal(shape.width * 1000 + shape.height * 100 + shape.depth, 2120);
  succeeds(cuMipmappedArrayGetLevel(&level, mipmap, 3));
  answers(cuMipmappedArrayGetLevel(&again, mipmap, 4), INVALID_VALUE);
  succeeds(cuMipmappedArrayDestroy(mipmap));
  succeeds(cuMipmappedArrayCreate(&mipmap, SHAPE(2, 2, 8, 0), 0));
  succeeds(cuMipmappedArrayGetLevel(&level, mipmap, 0));
  answers(cuMipmappedArrayGetLevel(&level, mipmap, 1), INVALID_VALUE);
  succeeds(cuMipmappedArrayDestroy(mipmap));
  answers(cuMipmappedArrayDestroy(NULL), INVALID_HANDLE);
  answers(cuMipmappedArrayCreate(&mipmap, SHAPE(LIMIT(TEXTURE1D_MIPMAPPED_WIDTH) + 1, 0, 0, 0), 2),
          INVALID_VALUE);
}

static void rows_are_copied_at_offsets(void **state) {
  (void)state;
  rn_cu_array first = new_array(SHAPE(4, 0, 0, 0)), second = new_array(SHAPE(4, 0, 0, 0));
  rn_cu_address memory = new_words(2);
  unsigned words[4] = {1, 2, 3, 4};
  succeeds(cuMemcpyHtoA(first, 0, words, 16));
  succeeds(cuMemcpyHtoAAsync(second, 12, words, 4, stream));
  succeeds(cuMemcpyAtoD(memory, first, 8, 8));
  succeeds(cuMemcpyDtoA(second, 0, memory, 8));
  succeeds(cuMemcpyAtoA(second, 8, first, 4, 4));
  succeeds(cuMemcpyAtoH(words, second, 0, 16));
  assert_memory_equal(words, ((unsigned[]){3, 4, 2, 1}), sizeof words);
  succeeds(cuMemcpyAtoHAsync(words, first, 12, 4, stream));
  succeeds(cuStreamSynchronize(stream));
  expect_equal(words[0], 4);
  answers(cuMemcpyHtoA(first, 4, words, 16), INVALID_VALUE);
  succeeds(cuMemcpyHtoA(first, 1, "ab", 2));
  succeeds(cuMemcpyAtoH(words, first, 0, 4));
  expect_equal(words[0], 1 | 'a' << 8 | 'b' << 16);
  answers(cuMemcpyHtoA(NULL, 0, words, 4), INVALID_VALUE);
  succeeds(cuMemcpyHtoA(first, 0, words, 0));
  succeeds(cuArrayDestroy(first));
  succeeds(cuArrayDestroy(second));
}

static void an_offset_reaches_only_the_first_row(void **state) {
  (void)state;
  rn_cu_array plane = new_array(SHAPE(2, 3, 0, 0));
  unsigned words[6] = {1, 2, 3, 4, 5, 6}, found[6] = {0};
  succeeds(cuMemcpy2D(&(rn_cu_copy_2d){{.memory_type = HOST, .host = words, .pitch = 8},
                                       {.memory_type = ARRAY, .array = plane},
                                       8,
                                       3}));
  succeeds(cuMemcpyAtoH(found, plane, 4, 4));
  expect_equal(found[0], 2);
  answers(cuMemcpyAtoH(found, plane, 12, 4), INVALID_VALUE);
  answers(cuMemcpyAtoH(found, plane, 4, 16), INVALID_VALUE);
  succeeds(cuArrayDestroy(plane));
}

static void a_box_stays_inside_its_array(void **state) {
  (void)state;
  rn_cu_array volume = new_array(SHAPE(2, 2, 2, 0));
  rn_cu_array bytes = new_array(&(rn_cu_array_shape){8, 2, 2, RN_CU_AD_FORMAT_SIGNED_INT8, 1, 0});
  unsigned cube[8] = {1, 2, 3, 4, 5, 6, 7, 8}, corners[2] = {0};
  rn_cu_copy_side host = {.memory_type = HOST, .host = cube, .pitch = 8, .height = 2};
  rn_cu_copy_side array = {.memory_type = ARRAY, .array = volume};
  succeeds(cuMemcpy3D(&(rn_cu_copy_3d){host, array, 8, 2, 2}));
  succeeds(cuMemcpy3D(&(rn_cu_copy_3d){array, {.memory_type = ARRAY, .array = bytes}, 8, 2, 2}));
  array.x_bytes = 4;
  array.y = 1;
  rn_cu_copy_side out = {.memory_type = HOST, .host = corners, .pitch = 4, .height = 1};
  succeeds(cuMemcpy3D(&(rn_cu_copy_3d){array, out, 4, 1, 2}));
  assert_memory_equal(corners, ((unsigned[]){4, 8}), sizeof corners);
  answers(cuMemcpy3D(&(rn_cu_copy_3d){array, host, 8, 1, 1}), INVALID_VALUE);
  answers(cuMemcpy3D(&(rn_cu_copy_3d){array, host, 4, 2, 1}), INVALID_VALUE);
  answers(cuMemcpy3D(&(rn_cu_copy_3d){array, host, 4, 1, 3}), INVALID_VALUE);
  array = (rn_cu_copy_side){.memory_type = ARRAY};
  answers(cuMemcpy3D(&(rn_cu_copy_3d){array, host, 4, 1, 1}), INVALID_VALUE);
  succeeds(cuArrayDestroy(volume));
  succeeds(cuArrayDestroy(bytes));
}

static void a_graph_copies_through_an_array(void **state) {
  (void)state;
  rn_cu_array plane = new_array(SHAPE(2, 2, 0, 0));
  rn_cu_address from = new_words(4), to = new_words(4);
  rn_cu_copy_side array = {.memory_type = ARRAY, .array = plane};
  rn_cu_copy_side memory = {.memory_type = DEVICE, .address = from, .pitch = 8};
  rn_cu_graph graph;
  rn_cu_executable run;
  succeeds(cuStreamBeginCapture(stream, RN_CU_STREAM_CAPTURE_MODE_GLOBAL));
  succeeds(cuMemcpy3DAsync(&(rn_cu_copy_3d){memory, array, 8, 2, 1}, stream));
  memory.address = to;
  succeeds(cuMemcpy3DAsync(&(rn_cu_copy_3d){array, memory, 8, 2, 1}, stream));
  succeeds(cuStreamEndCapture(stream, &graph));
  succeeds(cuGraphInstantiateWithFlags(&run, graph, 0));
  succeeds(cuMemsetD32(from, 9, 4));
  succeeds(cuGraphLaunch(run, stream));
  expect_equal(read_word(to + 12), 9);
  succeeds(cuGraphExecDestroy(run));
  succeeds(cuGraphDestroy(graph));
  succeeds(cuArrayDestroy(plane));
}

static void a_batch_measures_arrays_in_elements(void **state) {
  (void)state;
  SKIP_WITHOUT(cuMemcpy3DBatchAsync_v2);
  rn_cu_array plane = new_array(SHAPE(3, 3, 0, 0));
  unsigned rows[2][3] = {{1, 2, 0}, {3, 4, 0}};
  rn_cu_address words = new_words(2);
  rn_cu_batched_side array = {RN_CU_MEMCPY_OPERAND_TYPE_ARRAY, .array = plane, .offset = {1, 1}};
  rn_cu_batched_copy copy = {
      {RN_CU_MEMCPY_OPERAND_TYPE_POINTER, .address = (uintptr_t)rows, .lengths = {3}},
      array,
      {2, 2, 1},
      RN_CU_MEMCPY_SRC_ACCESS_ORDER_ANY,
      0};
  size_t failed = 7;
  succeeds(cuMemcpy3DBatchAsync(1, &copy, &failed, 0, stream));
  expect_equal(failed, SIZE_MAX);
  copy.from = array;
  copy.to = (rn_cu_batched_side){RN_CU_MEMCPY_OPERAND_TYPE_POINTER, .address = words};
  copy.extent[0] = 1;
  copy.source_order = RN_CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  succeeds(cuMemcpy3DBatchAsync_v2(1, &copy, 0, stream));
  expect_equal(read_word(words + 4), 3);
  answers(cuMemcpy3DBatchAsync_v2(1, &copy, 1, stream), INVALID_VALUE);
  copy.extent[2] = 0;
  answers(cuMemcpy3DBatchAsync_v2(1, &copy, 0, stream), INVALID_VALUE);
  succeeds(cuArrayDestroy(plane));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(an_array_tells_its_shape),
      RAW_TEST(shapes_are_checked),
      RAW_TEST(sizes_are_held_to_the_devices_limits),
      RAW_TEST(a_mipmap_halves_down_to_one_texel),
      RAW_TEST(rows_are_copied_at_offsets),
      RAW_TEST(an_offset_reaches_only_the_first_row),
      RAW_TEST(a_box_stays_inside_its_array),
      RAW_TEST(a_graph_copies_through_an_array),
      RAW_TEST(a_batch_measures_arrays_in_elements),
  };
  return RUN_RAW_TESTS(tests);
}
