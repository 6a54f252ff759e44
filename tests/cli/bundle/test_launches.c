/* The kernels of signatures.cu, through their bundle, on a machine with no compiler. */
#include <stdlib.h>

#include "signatures.h"
#include "support/suite.h"

typedef struct fixture {
  rein_stream stream;
  signatures k;
  rein_buffer out;
} fixture;

static fixture load(void **state) {
  const test_device *on = *state;
  fixture made = {.stream = on->stream};
  assert_ok(signatures_load(on->context, &made.k));
  assert_ok(rein_buffer_create_zeroed(on->stream, 128, NULL, &made.out));
  return made;
}

static void unload(fixture *self) {
  rein_buffer_release(&self->out);
  signatures_release(&self->k);
}

#define LOADED(name) RN_AT_EXIT(unload) fixture name = load(state)

#define assert_holds(f, buffer, type, ...)                                                         \
  do {                                                                                             \
    const type wanted[] = {__VA_ARGS__};                                                           \
    type got[RN_COUNT(wanted)];                                                                    \
    assert_ok(rein_download((f).stream, got, buffer, 0, sizeof got));                              \
    assert_memory_equal(got, wanted, sizeof got);                                                  \
  } while (0)

static rein_buffer new_floats(rein_stream stream) {
  rein_buffer made;
  assert_ok(
      rein_buffer_create_from(stream, (float[]){5, 6, 7, 8}, REIN_BYTES(float, 4), NULL, &made));
  return made;
}

static void kernels_share_the_variables(void **state) {
  LOADED(f);
  HOLD(rein_buffer, x, new_floats(f.stream));
  assert_ok(rein_upload(f.stream, f.k.weights, 0, &(float){10}, sizeof(float)));
  assert_ok(signatures_scale(&f.k, f.stream,
                             REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(32)), 2, x, 3));
  assert_holds(f, x, float, 100, 24, 42, 8);
  assert_ok(signatures_tick(&f.k, f.stream, ONE_THREAD));
  assert_holds(f, f.k.calls, int, 1);
  assert_ok(rein_upload(f.stream, f.out, 0, &(signatures_Node_stored){.value = 9},
                        sizeof(signatures_Node_stored)));
  assert_ok(signatures_lib_hidden(&f.k, f.stream, ONE_THREAD, f.out));
  assert_holds(f, f.k.lib_head, int, 0, 0, 9);
}

static void numbers_arrive_unchanged(void **state) {
  LOADED(f);
  assert_ok(signatures_numbers(&f.k, f.stream, ONE_THREAD, f.out, true, 'a', 255, -300, 4000000000u,
                               -5000000000, (uint64_t)1 << 63, 77, 0.1, 1.5f, -2.5f,
                               signatures_Side_left, signatures_Mode_fast, signatures_Wide_top));
  assert_holds(f, f.out, double, 1, 'a', 255, -300, 4e9, -5e9, 0x1p63, 77, 0.1, 1.5, -2.5, -1, 200,
               0x1p63);
}

static signatures_Scene scene_of(rein_buffer data, rein_buffer out) {
  return (signatures_Scene){.id = -4,
                            .on = true,
                            .tint.w = 0.5f,
                            .spans[0].data = data,
                            .grid[1][2] = 12,
                            .mode = signatures_Mode_slow,
                            .bias = rein_to_f16(0.25),
                            .low = 5,
                            .high = 300,
                            .part = 1.75f,
                            .inner.x = 8,
                            .out = out};
}

static void structs_arrive_unchanged(void **state) {
  LOADED(f);
  HOLD(rein_buffer, data, new_floats(f.stream));
  assert_ok(signatures_scene(&f.k, f.stream, ONE_THREAD, scene_of(data, f.out)));
  assert_holds(f, f.out, float, -4, 1, 0.5f, 6, 1, 12, 3, 0.25f, 5, 300, 1.75f, 8);
  assert_ok(signatures_odd(&f.k, f.stream, ONE_THREAD, (signatures_Packed){1, f.out, 20},
                           (signatures_Empty){0}, (signatures_half2){.y = rein_to_f16(300)},
                           (signatures_Vector_int_3){{0, 0, 4000}}, (signatures_int2){0, 50000},
                           (signatures_Base){0}));
  assert_holds(f, f.out, int, 54321);
}

static void a_structs_buffers_are_tracked(void **state) {
  LOADED(f);
  const test_device *on = *state;
  HOLD(rein_stream, other, new_stream(on->context));
  rein_buffer data = new_floats(other), stale = data;
  assert_ok(rein_stream_synchronize(other));
  test_gate *gate = test_gate_shut(f.stream);
  assert_ok(signatures_scene(&f.k, f.stream, ONE_THREAD, scene_of(data, f.out)));
  assert_ok(rein_buffer_release(&data));
  HOLD(rein_buffer, next, new_zeroed(other, 4 * sizeof(float)));
  assert_ok(rein_stream_synchronize(other));
  test_gate_open(gate);
  assert_holds(f, f.out, float, -4, 1, 0.5f, 6);
  assert_fails(signatures_scene(&f.k, f.stream, ONE_THREAD, scene_of(stale, f.out)),
               REIN_ERROR_STALE_HANDLE, "its member at byte 32");
}

static void a_wrong_layout_is_refused(void **state) {
  LOADED(f);
  const signatures_Scene scene = scene_of(f.out, f.out);
#define LAUNCH_WITH(...)                                                                           \
  rein_launch(f.stream, f.k.scene, ONE_THREAD, REIN_ARGS(rein_arg_struct(&scene, __VA_ARGS__)))
  assert_fails(LAUNCH_WITH(NULL), REIN_ERROR_INVALID_VALUE, "layout");
  const rein_handle_member outside = {sizeof scene - 4, REIN_ARG_BUFFER},
                           number = {0, REIN_ARG_F32};
  const rein_struct_layout layouts[] = {
      {8, NULL, 0}, {sizeof scene, &outside, 1}, {sizeof scene, &number, 1}};
  assert_fails(LAUNCH_WITH(&layouts[0]), REIN_ERROR_ARGUMENT_MISMATCH, "8 bytes");
  assert_fails(LAUNCH_WITH(&layouts[1]), REIN_ERROR_INVALID_VALUE, "outside");
  assert_fails(LAUNCH_WITH(&layouts[2]), REIN_ERROR_INVALID_VALUE, "no buffer");
}

static void each_name_finds_its_kernel(void **state) {
  LOADED(f);
  assert_ok(
      signatures_load_kernel(&f.k, f.stream, ONE_THREAD, f.out, 1, 2, 4, 8, 1000, 16, 32, 64));
  assert_holds(f, f.out, int, 127);
  assert_ok(signatures_put_int_ptr_int(&f.k, f.stream, ONE_THREAD, f.out, 3));
  assert_holds(f, f.out, int, 3);
  assert_ok(signatures_put_float_ptr_float(&f.k, f.stream, ONE_THREAD, f.out, 3));
  assert_holds(f, f.out, float, 3);
  assert_ok(signatures_lib_fill_real_Mode_fast_minus_2(&f.k, f.stream, ONE_THREAD, f.out, 0.5f));
  assert_holds(f, f.out, float, 198.5f);
  assert_ok(signatures_total_int_float(&f.k, f.stream, ONE_THREAD, f.out, 2, 0.5f));
  assert_holds(f, f.out, float, 2.5f);
}

static void textures_are_handles(void **state) {
  LOADED(f);
  REIN_SCOPED(rein_buffer, data);
  REIN_SCOPED(rein_texture, texture);
  size_t pitch;
  assert_ok(rein_buffer_create_pitched(f.stream, 16, 1, NULL, &data, &pitch));
  assert_ok(rein_upload(f.stream, data, 0, (float[]){5, 6, 7, 8}, 16));
  assert_ok(rein_texture_create(
      REIN_TEXTURE(.buffer = data, .format = REIN_FORMAT_F32, .size = REIN_DIM(4)), &texture));
  assert_ok(
      signatures_fetch(&f.k, f.stream, ONE_THREAD, texture, (signatures_Sampler){texture, f.out}));
  assert_holds(f, f.out, float, 13);
}

static void a_failed_load_leaves_nothing(void **state) {
  (void)state;
  signatures k;
  memset(&k, 0xff, sizeof k);
  assert_fails(signatures_load((rein_context){0}, &k), REIN_ERROR_INVALID_HANDLE, "context");
  assert_memory_equal(&k, &(signatures){0}, sizeof k);
}

int main(void) {
  setenv("REIN_CUDA_PATH", "/nonexistent", 1);
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(kernels_share_the_variables), DEVICE_TEST(numbers_arrive_unchanged),
      DEVICE_TEST(structs_arrive_unchanged),    DEVICE_TEST(a_structs_buffers_are_tracked),
      DEVICE_TEST(a_wrong_layout_is_refused),   DEVICE_TEST(each_name_finds_its_kernel),
      DEVICE_TEST(textures_are_handles),        DEVICE_TEST(a_failed_load_leaves_nothing)};
  return RUN_DEVICE_TESTS(tests);
}
