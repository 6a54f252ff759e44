/* Whatever nvcc writes, loaded and linked by each route. */
#include <stdio.h>

#include "compile/apply.h"

/* The cubins are for sm_80 and sm_90. */
static const char *cubin_for(const test_device *on, const char *program) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, BUILT("%s.sm_%d.cubin"), program, target_of(on) / 10 * 10);
  if (!runs_machine_code(on) || !test_file_exists(path)) skip();
  return path;
}

static void assert_links(const test_device *on, const char *const *paths, bool typed) {
  EACH_ROUTE(jit) {
    for (jit->prefer = REIN_PREFER_PTX; jit->prefer <= REIN_PREFER_BINARY; jit->prefer++) {
      rein_image image;
      assert_ok(link_files(on->context, jit, paths, &image));
      assert_image_applies(on, &image, typed);
    }
  }
}

static void assert_file_loads(const test_device *on, const char *path, bool typed) {
  REIN_SCOPED(rein_module, module);
  assert_ok(rein_module_load_file(on->context, path, NULL, &module));
  assert_module_applies(on, module, typed);
}

static void debug_and_line_output_loads_and_links(void **state) {
  const char *paths[] = {BUILT("whole.debug.ptx"), BUILT("whole.lines.ptx")};
  for (size_t i = 0; i < RN_COUNT(paths); i++) {
    assert_file_loads(*state, paths[i], true);
    assert_links(*state, REIN_STRINGS(paths[i]), true);
  }
}

static void fatbins_objects_and_libraries_link(void **state) {
  assert_links(*state, REIN_STRINGS(BUILT("caller.ptx"), BUILT("scale.fatbin")), true);
  assert_links(*state, REIN_STRINGS(BUILT("caller.o"), BUILT("scale.o")), true);
  assert_links(*state, REIN_STRINGS(BUILT("libscale.a"), BUILT("caller.o")), true);
  assert_links(*state, REIN_STRINGS(BUILT("whole.lz4.fatbin")), true);
}

static void add_file_as(rein_status (*add)(rein_linker, const void *, size_t, const char *),
                        rein_linker linker, const char *path) {
  size_t size;
  char *data = test_read_file(path, &size);
  assert_ok(add(linker, data, size, path));
  free(data);
}

static void each_kind_has_its_own_add(void **state) {
  const test_device *on = *state;
  for (int round = 0; round < 2; round++) {
    rein_linker linker;
    rein_image image;
    assert_ok(rein_linker_create(on->context, NULL, &linker));
    add_file_as(rein_linker_add_object, linker, BUILT("caller.o"));
    if (round) add_file_as(rein_linker_add_fatbin, linker, BUILT("scale.fatbin"));
    add_file_as(rein_linker_add_library, linker, BUILT("libscale.a"));
    assert_ok(rein_linker_complete(&linker, &image));
    assert_image_applies(on, &image, true);
  }
}

static void cubins_load_and_link(void **state) {
  const test_device *on = *state;
  assert_file_loads(on, cubin_for(on, "whole"), false);
  assert_links(on, REIN_STRINGS(cubin_for(on, "whole")), false);
  assert_links(on, REIN_STRINGS(cubin_for(on, "caller"), BUILT("scale.bare.fatbin")), false);

  if (target_of(on) == 90)
    assert_links(on, REIN_STRINGS(FIXTURE("caller.cuda12.cubin"), BUILT("scale.o")), false);

  rein_linker linker;
  rein_image image;
  assert_ok(rein_linker_create(on->context, NULL, &linker));
  add_file_as(rein_linker_add_cubin, linker, cubin_for(on, "caller"));
  assert_ok(rein_linker_add_ptx(linker, scale_ptx, strlen(scale_ptx), NULL));
  assert_ok(rein_linker_complete(&linker, &image));
  assert_image_applies(on, &image, false);

  assert_fails(
      link_files(on->context, NULL, REIN_STRINGS(cubin_for(on, "whole"), BUILT("scale.o")), &image),
      REIN_ERROR_LINK_FAILED, "-rdc=true");
}

static void errors_name_a_librarys_member(void **state) {
  const test_device *on = *state;
  rein_module module;
  assert_fails(rein_module_load_file(on->context, BUILT("caller.o"), NULL, &module),
               REIN_ERROR_UNDEFINED_SYMBOL, "caller.o");
  const char *needs_spare = replaced(caller_ptx, ".extern .global",
                                     ".extern .func (.param .b32 r) "
                                     "_Z5sparev();\n.extern .global");
  rein_linker linker;
  rein_image image;
  char *calls_spare = strdup(needs_spare);
  const char *text = replaced(calls_spare, "call (out),", "call (out), _Z5sparev, (); call (out),");
  assert_ok(rein_linker_create(on->context, NULL, &linker));
  assert_ok(rein_linker_add_ptx(linker, text, strlen(text), NULL));
  assert_ok(rein_linker_add_file(linker, BUILT("libscale.a"), NULL));
  assert_fails(rein_linker_complete(&linker, &image), REIN_ERROR_UNDEFINED_SYMBOL,
               "libscale.a(spare.with_a_long_name.o)");
  free(calls_spare);
}

static void lto_objects_link(void **state) {
  const test_device *on = *state;
  SKIP_WITHOUT(RN_TOOL_NVJITLINK);
  const char *const *lists[] = {REIN_STRINGS(BUILT("caller.lto.o"), BUILT("scale.lto.o")),
                                REIN_STRINGS(BUILT("caller.o"), BUILT("scale.lto.o"))};
  for (size_t i = 0; i < 2 * RN_COUNT(lists); i++) {
    rein_image image;
    assert_ok(link_files(on->context, REIN_JIT(.lto = i % 2), lists[i / 2], &image));
    assert_image_applies(on, &image, true);
  }
}

static void a_device_side_launch_finds_its_runtime(void **state) {
  const test_device *on = *state;
  rein_module module;
  if (!runs_machine_code(on)) {
    assert_fails(rein_module_load_file(on->context, BUILT("scale.bare.fatbin"), NULL, &module),
                 REIN_ERROR_NO_BINARY_FOR_GPU, "code=compute_80");
  }
  assert_file_loads(on, BUILT("nested.o"), true);
  assert_links(on, REIN_STRINGS(BUILT("nested.o")), true);
}

int main(void) {
  const struct CMUnitTest tests[] = {DEVICE_TEST(debug_and_line_output_loads_and_links),
                                     DEVICE_TEST(fatbins_objects_and_libraries_link),
                                     DEVICE_TEST(each_kind_has_its_own_add),
                                     DEVICE_TEST(cubins_load_and_link),
                                     DEVICE_TEST(errors_name_a_librarys_member),
                                     DEVICE_TEST(lto_objects_link),
                                     DEVICE_TEST(a_device_side_launch_finds_its_runtime)};
  use_empty_cache();
  return test_file_exists(BUILT("libscale.a")) ? RUN_DEVICE_TESTS(tests) : TEST_SKIPPED;
}
