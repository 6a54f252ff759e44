/* What rein does around the driver's calls for OpenGL, which are pretended. */
#include "runtime/device/feature.h"
#include "support/pretended_gl.h"
#include "support/suite.h"
#include "system/machines/machine.h"

#define BUFFER REIN_GL(.name = PRETENDED_GL_BUFFER, .label = "vertices")

static rein_gl_resource registered(const rein_gl_desc *desc) {
  rein_gl_resource resource;
  test_pretend_opengl(&here.driver);
  here.device->features |= RN_FEATURE_BIT(REIN_FEATURE_OPENGL);
  assert_ok(rein_gl_register(here.context, desc, &resource));
  return resource;
}

static void the_cpu_device_refuses_after_checking_the_descriptor(void **state) {
  (void)state;
  const rein_status invalid = REIN_ERROR_INVALID_VALUE;
  rein_gl_resource none;
  assert_fails(rein_gl_register(here.context, BUFFER, &none), REIN_ERROR_NOT_SUPPORTED, "OpenGL");
  assert_fails(rein_gl_register(here.context, REIN_GL(.name = 0), &none), invalid, "`name`");
  assert_fails(rein_gl_register(here.context, REIN_GL(.name = 1, .target = 0x8892), &none), invalid,
               "0 for any buffer");
  assert_fails(rein_gl_register(here.context, REIN_GL(.flags = REIN_GL_SURFACE, .name = 1), &none),
               invalid, "for a texture");
  assert_fails(rein_gl_register(
                   here.context,
                   REIN_GL(.flags = REIN_GL_READ_ONLY | REIN_GL_WRITE_DISCARD, .name = 1), &none),
               invalid, "no other");
}

static void work_on_another_stream_falls_between_mapping_and_unmapping(void **state) {
  (void)state;
  HOLD(rein_gl_resource, resource, registered(BUFFER));
  HOLD(rein_function, count, new_kernel(here.context, "count_threads"));
  HOLD(rein_stream, other, new_stream(here.context));
  pretended_gl_word = 40;
  for (uint32_t frame = 1; frame <= 4; frame++) {
    REIN_SCOPED(rein_buffer, buffer);
    test_gate *gate = test_gate_shut(frame % 2 ? here.stream : other);
    assert_ok(rein_gl_map_buffer(resource, here.stream, &buffer));
    assert_ok(rein_launch(other, count, ONE_THREAD, REIN_ARGS(buffer)));
    assert_ok(rein_buffer_release(&buffer));
    test_gate_open_after(gate, 20);
    assert_ok(rein_gl_unmap(resource, here.stream));
    assert_int_equal(pretended_gl_word, 40 + frame);
  }
}

static void it_stays_mapped_while_anything_can_reach_it(void **state) {
  (void)state;
  HOLD(rein_gl_resource, resource, registered(BUFFER));
  REIN_SCOPED(rein_buffer, buffer);
  REIN_SCOPED(rein_buffer, view);
  REIN_SCOPED(rein_graph, graph);
  assert_fails(rein_gl_unmap(resource, here.stream), REIN_ERROR_NOT_MAPPED, "\"vertices\"");
  assert_ok(rein_gl_map_buffer(resource, here.stream, &buffer));
  assert_ok(rein_buffer_view(buffer, 4, 4, &view));
  assert_ok(rein_graph_create(here.context, &graph));
  assert_ok(rein_graph_use(graph, buffer));
  void *holders[] = {&buffer, &view, &graph};
  for (size_t i = 0; i < RN_COUNT(holders); i++) {
    assert_fails(rein_gl_unmap(resource, here.stream), REIN_ERROR_ILLEGAL_STATE,
                 "still has a buffer");
    rein_scope_exit(holders[i]);
  }
  assert_ok(rein_gl_unmap(resource, here.stream));
}

static void the_last_release_unmaps_behind_the_work(void **state) {
  (void)state;
  HOLD(rein_gl_resource, resource, registered(BUFFER));
  REIN_SCOPED(rein_buffer, buffer);
  assert_ok(rein_gl_map_buffer(resource, here.stream, &buffer));
  assert_ok(rein_gl_resource_release(&resource));
  test_gate_open_after(test_gate_shut(here.stream), 20);
  fill_words(here.stream, buffer, 77);
  assert_ok(rein_buffer_release(&buffer));
  assert_int_equal(pretended_gl_word, 77);
}

static void a_texture_gives_an_array_for_each_level(void **state) {
  (void)state;
  HOLD(rein_gl_resource, resource,
       registered(REIN_GL(.flags = REIN_GL_SURFACE, .name = PRETENDED_GL_TEXTURE,
                          .target = GL_TEXTURE_2D)));
  REIN_SCOPED(rein_array, first);
  REIN_SCOPED(rein_array, second);
  REIN_SCOPED(rein_surface, surface);
  rein_array_desc desc = {.struct_size = sizeof desc};
  assert_fails(rein_gl_map_buffer(resource, here.stream, &(rein_buffer){0}),
               REIN_ERROR_NOT_MAPPED_AS_POINTER, "rein_gl_map_array");
  assert_fails(rein_gl_map_array(resource, here.stream, 2, 0, &first), REIN_ERROR_INVALID_VALUE,
               "no level 2");
  assert_fails(rein_gl_unmap(resource, here.stream), REIN_ERROR_NOT_MAPPED, "");
  assert_ok(rein_gl_map_array(resource, here.stream, 0, 0, &first));
  assert_ok(rein_gl_map_array(resource, here.stream, 1, 0, &second));
  assert_ok(rein_array_get_desc(second, &desc));
  assert_memory_equal(&desc.size, &REIN_DIM(4, 2), sizeof desc.size);
  assert_int_equal(desc.format, REIN_FORMAT_F32);
  assert_ok(rein_copy_box(here.stream, REIN_PLACE(.array = first),
                          REIN_PLACE(.host = &(uint32_t){9}), REIN_DIM(4)));
  assert_ok(rein_surface_create(second, &surface));
  assert_ok(rein_array_release(&first));
  assert_ok(rein_array_release(&second));
  assert_fails(rein_gl_unmap(resource, here.stream), REIN_ERROR_ILLEGAL_STATE, "surface");
  assert_ok(rein_surface_release(&surface));
  assert_ok(rein_gl_unmap(resource, here.stream));
  assert_int_equal(pretended_gl_word, 9);
}

static void a_read_only_object_is_not_written(void **state) {
  (void)state;
  HOLD(rein_gl_resource, resource,
       registered(REIN_GL(.flags = REIN_GL_READ_ONLY, .name = PRETENDED_GL_BUFFER)));
  REIN_SCOPED(rein_buffer, buffer);
  assert_fails(rein_gl_map_array(resource, here.stream, 0, 0, &(rein_array){0}),
               REIN_ERROR_NOT_MAPPED_AS_ARRAY, "rein_gl_map_buffer");
  assert_ok(rein_gl_map_buffer(resource, here.stream, &buffer));
  assert_fails(rein_fill(here.stream, buffer, 0, "", 1, 4), REIN_ERROR_NOT_PERMITTED, "read-only");
  HOLD(rein_gl_resource, texture,
       registered(REIN_GL(.flags = REIN_GL_READ_ONLY, .name = PRETENDED_GL_TEXTURE,
                          .target = GL_TEXTURE_2D)));
  REIN_SCOPED(rein_array, array);
  assert_ok(rein_gl_map_array(texture, here.stream, 0, 0, &array));
  assert_fails(rein_copy_box(here.stream, REIN_PLACE(.array = array), REIN_PLACE(.buffer = buffer),
                             REIN_DIM(4)),
               REIN_ERROR_NOT_PERMITTED, "read-only");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      MACHINE_TEST(the_cpu_device_refuses_after_checking_the_descriptor),
      MACHINE_TEST(work_on_another_stream_falls_between_mapping_and_unmapping),
      MACHINE_TEST(it_stays_mapped_while_anything_can_reach_it),
      MACHINE_TEST(the_last_release_unmaps_behind_the_work),
      MACHINE_TEST(a_texture_gives_an_array_for_each_level),
      MACHINE_TEST(a_read_only_object_is_not_written),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
