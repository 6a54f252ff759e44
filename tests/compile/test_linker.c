/* The linker, with PTX, by each route. */
#include <stdio.h>

#include "base/workers.h"
#include "compile/apply.h"

static void inputs_resolve_across_each_other(void **state) {
  const test_device *on = *state;
  EACH_ROUTE(jit) {
    rein_image image;
    rein_image_kind kind;
    assert_ok(link_texts(on->context, jit, REIN_STRINGS(caller_ptx, scale_ptx), &image));
    assert_ok(rein_image_get_kind(image, &kind));
    assert_int_equal(kind, runs_machine_code(on) ? REIN_IMAGE_CUBIN : REIN_IMAGE_PTX);
    assert_image_applies(on, &image, true);
    assert_ok(link_texts(on->context, jit, REIN_STRINGS(whole_ptx), &image));
    assert_image_applies(on, &image, true);
  }
}

static void private_names_stay_apart_and_weak_ones_yield(void **state) {
  const test_device *on = *state;
  const char *rival = TEST_PTX_HEADER ".global .s32 table[4] = {1, 1, 1, 1};\n"
                                      ".weak .func (.param .b32 r) _Z5scalef(.param .b32 x) {\n"
                                      "  st.param.b32 [r], 0; ret;\n}\n";
  EACH_ROUTE(jit) {
    rein_image image;
    assert_ok(link_texts(on->context, jit, REIN_STRINGS(rival, caller_ptx, scale_ptx), &image));
    assert_image_applies(on, &image, true);
  }
}

static void every_option_gives_the_same_results(void **state) {
  const test_device *on = *state;
  const rein_jit_desc cases[] = {{.optimization = REIN_OPTIMIZE_O0},
                                 {.optimization = REIN_OPTIMIZE_O2, .max_registers = 32},
                                 {.debug_info = 1, .line_info = 1},
                                 {.line_info = 1, .prefer = REIN_PREFER_PTX},
                                 {.target = target_of(on), .threads = 1, .lto = 1}};
  for (size_t i = 0; i < 2 * RN_COUNT(cases); i++) {
    rein_jit_desc jit = cases[i / 2];
    jit.struct_size = sizeof jit;
    jit.route = i % 2 ? REIN_ROUTE_DRIVER : REIN_ROUTE_DEFAULT;
    rein_image image;
    assert_ok(link_texts(on->context, &jit, REIN_STRINGS(caller_ptx, scale_ptx), &image));
    assert_image_applies(on, &image, true);
  }
}

static void a_verbose_link_fills_the_info_log(void **state) {
  const test_device *on = *state;
  if (!runs_machine_code(on)) skip();
  EACH_ROUTE(jit) {
    REIN_SCOPED(rein_image, image);
    const char *log;
    jit->verbose = 1;
    assert_ok(link_texts(on->context, jit, REIN_STRINGS(caller_ptx, scale_ptx), &image));
    assert_ok(rein_image_info_log(image, &log));
    assert_contains(log, "registers");
    assert_ok(rein_image_error_log(image, &log));
    assert_string_equal(log, "");
  }
}

static void a_linker_tells_its_inputs_and_options(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_linker, linker);
  assert_ok(rein_linker_create(on->context, REIN_LINKER(.line_info = 1), &linker));
  assert_ok(rein_linker_add_ptx(linker, caller_ptx, strlen(caller_ptx) + 1, "caller"));
  assert_ok(rein_linker_add_ptx(linker, scale_ptx, strlen(scale_ptx), NULL));
  size_t count;
  char text[128];
  assert_ok(rein_linker_input_count(linker, &count));
  assert_int_equal(count, 2);
  assert_ok(rein_linker_input_name(linker, 0, text, sizeof text, NULL));
  assert_string_equal(text, "caller");
  assert_ok(rein_linker_input_name(linker, 1, text, sizeof text, NULL));
  assert_string_equal(text, "input 1");
  assert_fails(rein_linker_input_name(linker, 2, text, sizeof text, NULL), REIN_ERROR_INVALID_VALUE,
               "no input 2");
  rein_linker_desc options = {.struct_size = sizeof options};
  assert_ok(rein_linker_options(linker, &options));
  assert_memory_equal(&options,
                      REIN_LINKER(.line_info = 1, .optimization = REIN_OPTIMIZE_O4,
                                  .target = target_of(on), .prefer = REIN_PREFER_BINARY),
                      sizeof options);
  assert_fails(rein_linker_options(linker, &(rein_linker_desc){0}), REIN_ERROR_INVALID_VALUE,
               "struct_size");
  assert_ok(rein_linker_describe(linker, text, sizeof text, NULL));
  assert_contains(text, "O4, 2 inputs");
}

static void bad_options_are_refused(void **state) {
  const test_device *on = *state;
  rein_linker linker;
  assert_fails(rein_linker_create(on->context, REIN_LINKER(.max_registers = 256), &linker),
               REIN_ERROR_INVALID_VALUE, "from 0 to 255");
  assert_fails(rein_linker_create(on->context, REIN_LINKER(.target = 9), &linker),
               REIN_ERROR_INVALID_VALUE, "90 means sm_90");
  assert_fails(rein_linker_create(on->context, REIN_LINKER(.prefer = -1), &linker),
               REIN_ERROR_INVALID_VALUE, "prefer");
  assert_fails(rein_linker_create((rein_context){0}, NULL, &linker), REIN_ERROR_INVALID_VALUE,
               "set `target`");
}

static void a_refused_input_changes_nothing(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_linker, linker);
  assert_ok(rein_linker_create(on->context, NULL, &linker));
  assert_fails(rein_linker_add_ptx(linker, "", 0, "e"), REIN_ERROR_INVALID_VALUE, "\"e\" is empty");
  assert_fails(rein_linker_add_ptx(linker, "", 1, "e"), REIN_ERROR_INVALID_VALUE, "empty");
  assert_fails(rein_linker_add_ptx(linker, "abc\0def", 7, "n"), REIN_ERROR_INVALID_VALUE, "NUL");
  assert_fails(rein_linker_add_ptx(linker, "__global__ void k() {}", 22, "s"),
               REIN_ERROR_INVALID_IMAGE, "rein_linker_add_source");
  rein_status (*const adds[])(rein_linker, const void *, size_t,
                              const char *) = {rein_linker_add_cubin, rein_linker_add_fatbin,
                                               rein_linker_add_object, rein_linker_add_library};
  for (size_t i = 0; i < RN_COUNT(adds); i++) {
    assert_fails(adds[i](linker, "", 0, "e"), REIN_ERROR_INVALID_VALUE, "empty");
    assert_fails(adds[i](linker, scale_ptx, strlen(scale_ptx), "p"), REIN_ERROR_INVALID_VALUE,
                 "add it with rein_linker_add_ptx");
  }
  size_t count;
  assert_ok(rein_linker_input_count(linker, &count));
  assert_int_equal(count, 0);
}

static void inputs_are_copied_and_completion_consumes(void **state) {
  const test_device *on = *state;
  REIN_SCOPED(rein_linker, clone);
  rein_linker linker;
  rein_image image;
  char *text = strdup(whole_ptx);
  assert_ok(rein_linker_create(on->context, NULL, &linker));
  assert_ok(rein_linker_clone(linker, &clone));
  assert_ok(rein_linker_add_ptx(linker, text, strlen(text), text + strlen(text) - 4));
  memset(text, 'x', strlen(text));
  free(text);
  rein_linker stale = linker;
  assert_ok(rein_linker_complete(&linker, &image));
  assert_int_equal(linker.id, 0);
  assert_fails(rein_linker_add_ptx(stale, scale_ptx, 50, NULL), REIN_ERROR_STALE_HANDLE, "");
  assert_fails(rein_linker_add_ptx(clone, scale_ptx, 50, NULL), REIN_ERROR_ILLEGAL_STATE,
               "completed");
  assert_image_applies(on, &image, true);

  assert_ok(rein_linker_create(on->context, NULL, &linker));
  assert_fails(rein_linker_complete(&linker, &image), REIN_ERROR_INVALID_VALUE, "no inputs");
  assert_int_equal(linker.id | image.id, 0);
}

static void symbol_errors_name_the_symbol_and_the_input(void **state) {
  const test_device *on = *state;
  EACH_ROUTE(jit) {
    rein_image image;
    const char *without_table = replaced(scale_ptx, "table", "other");
    assert_fails(link_texts(on->context, jit, REIN_STRINGS(without_table, caller_ptx), &image),
                 REIN_ERROR_UNDEFINED_SYMBOL, "\"b.ptx\", line 5, needs \"table\"");
    assert_contains(rein_last_error_log(), "table");
    const char *hidden = replaced(scale_ptx, ".visible .global", ".global");
    assert_fails(link_texts(on->context, jit, REIN_STRINGS(caller_ptx, hidden), &image),
                 REIN_ERROR_UNDEFINED_SYMBOL, "private name");
    assert_fails(
        link_texts(on->context, jit, REIN_STRINGS(scale_ptx, caller_ptx, scale_ptx), &image),
        REIN_ERROR_DUPLICATE_SYMBOL,
        "\"table\" is defined in both \"a.ptx\" (line 4) and \"c.ptx\" (line 4)");
  }
}

static void broken_ptx_names_the_input_and_the_line(void **state) {
  const test_device *on = *state;
  EACH_ROUTE(jit) {
    rein_image image;
    const char *broken = replaced(scale_ptx, "add.f32 %f, %f, %f;", "add.f32 %f, %f, %absent;");
    assert_fails(link_texts(on->context, jit, REIN_STRINGS(caller_ptx, broken), &image),
                 REIN_ERROR_INVALID_PTX, "b.ptx");
    assert_contains(rein_last_error()->message, "line 7");
    assert_contains(rein_last_error_log(), "b.ptx");
    assert_contains(rein_last_error_log(), "%absent");
    assert_fails(
        link_texts(on->context, jit, REIN_STRINGS(replaced(whole_ptx, "7.0", "42.0")), &image),
        REIN_ERROR_UNSUPPORTED_PTX_VERSION, "is PTX 42.0, but the driver reads up to");
  }
}

static void note_progress(size_t done, size_t total, const char *name, void *user) {
  sprintf(strchr(user, '\0'), "%zu/%zu %s ", done, total, name);
}

static void progress_counts_each_input_once(void **state) {
  const test_device *on = *state;
  for (int round = 0; round < 2; round++) {
    REIN_SCOPED(rein_image, image);
    char seen[128] = "";
    const rein_jit_desc *jit =
        REIN_JIT(.threads = 1, .progress = note_progress, .progress_user = seen);
    assert_ok(link_texts(on->context, jit, REIN_STRINGS(caller_ptx, scale_ptx), &image));
    assert_string_equal(seen, "1/2 a.ptx 2/2 b.ptx ");
  }
}

enum { THREADS = 8 };
typedef struct shared_link {
  rein_linker linker;
  rein_status added[THREADS];
} shared_link;

static void add_from_a_thread(void *argument, unsigned index) {
  shared_link *link = argument;
  char filler[128];
  sprintf(filler, TEST_PTX_HEADER ".visible .global .u32 filler%u;\n", index);
  const char *text = index == 1 ? caller_ptx : index == 2 ? scale_ptx : filler;
  link->added[index] = rein_linker_add_ptx(link->linker, text, strlen(text), NULL);
}

static void threads_share_a_linker(void **state) {
  const test_device *on = *state;
  shared_link link;
  rein_image image;
  assert_ok(rein_linker_create(on->context, REIN_LINKER(.no_cache = 1), &link.linker));
  rn_parallel(THREADS, add_from_a_thread, &link);
  assert_memory_equal(link.added, (rein_status[THREADS]){REIN_OK}, sizeof link.added);
  assert_ok(rein_linker_complete(&link.linker, &image));
  assert_image_applies(on, &image, true);
}

static void a_linker_keeps_its_context_and_an_image_outlives_it(void **state) {
  const test_device *on = *state;
  rein_context context;
  rein_linker linker;
  rein_image image;
  assert_ok(rein_context_create(on->device, 0, &context));
  assert_ok(
      rein_linker_create(context, REIN_LINKER(.route = REIN_ROUTE_DRIVER, .no_cache = 1), &linker));
  assert_ok(rein_context_release(&context));
  assert_ok(rein_linker_add_ptx(linker, whole_ptx, strlen(whole_ptx), NULL));
  assert_ok(rein_linker_complete(&linker, &image));
  assert_image_applies(on, &image, true);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(inputs_resolve_across_each_other),
      DEVICE_TEST(private_names_stay_apart_and_weak_ones_yield),
      DEVICE_TEST(every_option_gives_the_same_results),
      DEVICE_TEST(a_verbose_link_fills_the_info_log),
      DEVICE_TEST(a_linker_tells_its_inputs_and_options),
      DEVICE_TEST(bad_options_are_refused),
      DEVICE_TEST(a_refused_input_changes_nothing),
      DEVICE_TEST(inputs_are_copied_and_completion_consumes),
      DEVICE_TEST(symbol_errors_name_the_symbol_and_the_input),
      DEVICE_TEST(broken_ptx_names_the_input_and_the_line),
      DEVICE_TEST(progress_counts_each_input_once),
      DEVICE_TEST(threads_share_a_linker),
      DEVICE_TEST(a_linker_keeps_its_context_and_an_image_outlives_it)};
  use_empty_cache();
  return RUN_DEVICE_TESTS(tests);
}
