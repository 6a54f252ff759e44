/* Making and describing texture and surface objects. tests/cpu/texture has what they read. */
#include "cpu/driver/raw.h"

enum {
  FLOAT = RN_CU_AD_FORMAT_FLOAT,
  ONE_FLOAT = RN_CU_RES_VIEW_FORMAT_FLOAT_4X32 - 2,
  LINEAR = RN_CU_RESOURCE_TYPE_LINEAR,
  PITCHED = RN_CU_RESOURCE_TYPE_PITCH2D,
};

#define SAMPLING(...) (&(rn_cu_sampling){__VA_ARGS__})
#define PLAIN SAMPLING(.flags = 0)
#define VIEW(...) (&(rn_cu_texture_view){__VA_ARGS__})

static rn_cu_texture_source new_plane(int format, unsigned flags) {
  rn_cu_texture_source source = {.type = RN_CU_RESOURCE_TYPE_ARRAY};
  succeeds(cuArray3DCreate(&source.array, &(rn_cu_array_shape){8, 4, 0, format, 1, flags}));
  return source;
}

static rein_status try_texture(rn_cu_texture_source source, const rn_cu_sampling *sampling,
                               const rn_cu_texture_view *view) {
  rn_cu_texture texture;
  rein_status status = cu->cuTexObjectCreate(&texture, &source, sampling, view);
  return status == REIN_OK ? cu->cuTexObjectDestroy(texture) : status;
}
#define is_allowed(...) expect_equal(try_texture(__VA_ARGS__), REIN_OK)
#define is_invalid(...) expect_equal(try_texture(__VA_ARGS__), REIN_ERROR_INVALID_VALUE)

static void a_texture_tells_how_it_was_made(void **state) {
  (void)state;
  rn_cu_texture_source plane = new_plane(FLOAT, 0), source;
  rn_cu_sampling sampling = {{2, 3, 0}, 1, .anisotropy = 99, .level_bias = 0.3F};
  rn_cu_texture_view view = {.format = ONE_FLOAT, .width = 8, .height = 4};
  rn_cu_texture texture;
  succeeds(cuTexObjectCreate(&texture, &plane, &sampling, &view));
  memset(&sampling, 0, sizeof sampling);
  memset(&view, 0, sizeof view);
  succeeds(cuTexObjectGetResourceDesc(&source, texture));
  expect_equal(source.array == plane.array, true);
  succeeds(cuTexObjectGetTextureDesc(&sampling, texture));
  expect_equal(sampling.address_modes[0], 2);
  expect_equal(sampling.address_modes[1], 3);
  expect_equal(sampling.address_modes[2], 0);
  expect_equal(sampling.anisotropy, 99);
  expect_equal(sampling.flags, 0);
  expect_equal(sampling.level_bias * 1000, 300);
  succeeds(cuTexObjectGetResourceViewDesc(&view, texture));
  expect_equal(view.width, 8);
  succeeds(cuTexObjectDestroy(texture));
  answers(cuTexObjectGetResourceDesc(&source, texture), INVALID_VALUE);
  succeeds(cuTexObjectDestroy(texture));
  succeeds(cuTexObjectDestroy(0));
  succeeds(cuTexObjectCreate(&texture, &plane, PLAIN, NULL));
  succeeds(cuTexObjectGetResourceViewDesc(&view, texture));
  succeeds(cuArrayDestroy(plane.array));
  succeeds(cuTexObjectDestroy(texture));
}

static void sampling_is_checked(void **state) {
  (void)state;
  rn_cu_texture_source bytes = new_plane(RN_CU_AD_FORMAT_UNSIGNED_INT8, 0);
  rn_cu_texture_source words = new_plane(RN_CU_AD_FORMAT_SIGNED_INT32, 0);
  is_invalid(bytes, NULL, NULL);
  is_invalid(bytes, SAMPLING(.address_modes = {4}), NULL);
  is_invalid(bytes, SAMPLING(.filter = 2), NULL);
  is_invalid(bytes, SAMPLING(.level_filter = 2), NULL);
  is_invalid(bytes, SAMPLING(.flags = 1 << 20), NULL);
  is_invalid(bytes, SAMPLING(.flags = RN_CU_TRSF_SEAMLESS_CUBEMAP), NULL);
  is_allowed(bytes, SAMPLING(.filter = 1, .flags = RN_CU_TRSF_READ_AS_INTEGER), NULL);
  is_allowed(words, SAMPLING(.filter = 1), NULL);
  is_allowed(words, SAMPLING(.level_filter = 1), NULL);
  is_invalid((rn_cu_texture_source){.type = 4}, PLAIN, NULL);
  is_invalid((rn_cu_texture_source){0}, PLAIN, NULL);
  words.flags = 1;
  is_invalid(words, PLAIN, NULL);
  succeeds(cuArrayDestroy(bytes.array));
  succeeds(cuArrayDestroy(words.array));
}

static void views_are_checked(void **state) {
  (void)state;
  rn_cu_texture_source plane = new_plane(FLOAT, 0);
  const int bytes = RN_CU_RES_VIEW_FORMAT_UINT_1X8, four_bytes = bytes + 2;
  is_allowed(plane, PLAIN, VIEW(.format = four_bytes, .width = 8, .height = 4));
  is_invalid(plane, PLAIN, VIEW(.width = 8, .height = 4));
  is_invalid(plane, PLAIN, VIEW(.format = bytes, .width = 8, .height = 4));
  is_invalid(plane, PLAIN, VIEW(.format = four_bytes, .width = 4, .height = 4));
  is_invalid(plane, PLAIN, VIEW(.format = four_bytes, .width = 8, .height = 4, .depth = 1));
  is_invalid(plane, PLAIN, VIEW(.format = four_bytes, .width = 8, .height = 4, .last_level = 1));
  is_invalid(plane, PLAIN, VIEW(.format = four_bytes, .width = 8, .height = 4, .last_layer = 1));
  is_invalid(plane, PLAIN, VIEW(.format = 99, .width = 8, .height = 4));
  succeeds(cuArrayDestroy(plane.array));
}

static void a_mipmap_and_its_levels_make_textures(void **state) {
  (void)state;
  rn_cu_texture_source whole = {.type = RN_CU_RESOURCE_TYPE_MIPMAPPED_ARRAY}, level = {0};
  succeeds(cuMipmappedArrayCreate(&whole.mipmap, &(rn_cu_array_shape){8, 4, 0, FLOAT, 1, 0}, 3));
  succeeds(cuMipmappedArrayGetLevel(&level.array, whole.mipmap, 1));
  is_allowed(whole, PLAIN, NULL);
  is_allowed(level, PLAIN, NULL);
  is_allowed(whole, PLAIN, VIEW(ONE_FLOAT, 8, 4, .last_level = 3));
  is_invalid(whole, PLAIN, VIEW(ONE_FLOAT, 8, 4, .first_level = 2, .last_level = 1));
  is_allowed(whole, PLAIN, VIEW(ONE_FLOAT, 8, 4, .first_level = 1, .last_level = 2));
  succeeds(cuArrayDestroy(level.array));
  succeeds(cuMipmappedArrayGetLevel(&level.array, whole.mipmap, 1));
  is_allowed(level, PLAIN, NULL);
  succeeds(cuMipmappedArrayDestroy(whole.mipmap));
}

#define MEMORY(kind, at, ...)                                                                      \
  (rn_cu_texture_source) {                                                                         \
    .type = kind, .address = at, .format = FLOAT, .channels = 1, __VA_ARGS__                       \
  }

static void linear_memory_is_checked(void **state) {
  (void)state;
  rn_cu_address at = new_words(1024);
  size_t most = 0;
  succeeds(cuDeviceGetTexture1DLinearMaxWidth(&most, FLOAT, 1, 0));
  expect_equal(most >=
                   (size_t)device_attribute(RN_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH),
               true);
  answers(cuDeviceGetTexture1DLinearMaxWidth(&most, FLOAT, 3, 0), INVALID_VALUE);
  is_allowed(MEMORY(LINEAR, at, .width = 4096), PLAIN, NULL);
  is_allowed(MEMORY(LINEAR, at, .width = 4095), PLAIN, NULL);
  is_allowed(MEMORY(LINEAR, at, .width = 8192), PLAIN, NULL);
  is_allowed(MEMORY(LINEAR, at, .width = 0), PLAIN, NULL);
  is_invalid(MEMORY(LINEAR, at + 4, .width = 4), PLAIN, NULL);
  is_invalid(MEMORY(LINEAR, 0, .width = 4), PLAIN, NULL);
  is_allowed(MEMORY(LINEAR, 1 << 20, .width = 4), PLAIN, NULL);
  is_invalid(MEMORY(LINEAR, at, .width = 4 * most + 4), PLAIN, NULL);
  is_allowed(MEMORY(LINEAR, at, .width = 4), PLAIN, VIEW(.width = 1));
  is_allowed(MEMORY(PITCHED, at, .width = 8, .height = 2, .pitch = 32), PLAIN, NULL);
  is_invalid(MEMORY(PITCHED, at + 32, .width = 8, .height = 2, .pitch = 32), PLAIN, NULL);
  is_allowed(MEMORY(PITCHED, at, .width = 9, .height = 2, .pitch = 32), PLAIN, NULL);
  is_invalid(MEMORY(PITCHED, at, .width = 8, .height = 2, .pitch = 48), PLAIN, NULL);
  is_allowed(MEMORY(PITCHED, at, .width = 8, .height = 0, .pitch = 32), PLAIN, NULL);
  is_allowed(MEMORY(PITCHED, at, .width = 0, .height = 2, .pitch = 32), PLAIN, NULL);
  rn_cu_texture_source fractions = MEMORY(LINEAR, at, .width = 4);
  fractions.format = RN_CU_AD_FORMAT_UNORM_INT8X1;
  is_invalid(fractions, PLAIN, NULL);
  succeeds(cuMemFree(at));
}

static void a_surface_is_made_of_an_array(void **state) {
  (void)state;
  rn_cu_texture_source plane = new_plane(FLOAT, RN_CU_ARRAY_SURFACE_LDST), source;
  rn_cu_texture_source unflagged = new_plane(FLOAT, 0);
  rn_cu_texture surface;
  succeeds(cuSurfObjectCreate(&surface, &unflagged));
  succeeds(cuSurfObjectDestroy(surface));
  answers(cuSurfObjectCreate(&surface, &MEMORY(LINEAR, new_words(1), .width = 4)), INVALID_VALUE);
  succeeds(cuSurfObjectCreate(&surface, &plane));
  succeeds(cuSurfObjectGetResourceDesc(&source, surface));
  expect_equal(source.array == plane.array, true);
  succeeds(cuSurfObjectDestroy(surface));
  succeeds(cuSurfObjectDestroy(surface));
  succeeds(cuSurfObjectDestroy(0));
  succeeds(cuArrayDestroy(plane.array));
  succeeds(cuArrayDestroy(unflagged.array));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RAW_TEST(a_texture_tells_how_it_was_made),
      RAW_TEST(sampling_is_checked),
      RAW_TEST(views_are_checked),
      RAW_TEST(a_mipmap_and_its_levels_make_textures),
      RAW_TEST(linear_memory_is_checked),
      RAW_TEST(a_surface_is_made_of_an_array),
  };
  return RUN_RAW_TESTS(tests);
}
