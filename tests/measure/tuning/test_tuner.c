#include <stdlib.h>
#include <sys/stat.h>

#include "base/thread.h"
#include "support/command.h"
#include "support/suite.h"
#include "toolkit/toolkit.h"

enum { COUNT = 256 };

/* y += 2x, done ROUNDS times over to take longer. MODE plants a defect. */
static const char code[] =
    "extern \"C\" __global__ void k(float *x, float *y, int n) {\n"
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  float v = x[i];\n"
    "  for (int r = 0; r < ROUNDS; r++) v = __shfl_xor_sync(~0u, __shfl_xor_sync(~0u, v, 1), 1);\n"
    "  if (MODE == 1 && i == n - 1) return;\n"
    "  y[i] += 2 * v * (MODE == 2 ? 1.000001f : 1);\n"
    "  if (MODE == 3) x[i] = 0;\n"
    "  static_assert(MODE != 4, \"planted\");\n"
    "  static __device__ int runs;\n"
    "  if (MODE == 5 && i == 0 && runs++) y[i] = -1;\n"
    "}\n";

static struct {
  const test_device *on;
  void *scratch;
  rein_buffer x, y;
  float xs[COUNT], ys[COUNT];
} it;

static int setup(void **state) {
  test_device_setup(state);
  it.on = *state;
  test_scratch_enter(&it.scratch);
  setenv("REIN_CACHE_DIR", "cache", 1);
  for (int i = 0; i < COUNT; i++)
    it.xs[i] = it.ys[i] = (float)i + 1;
  assert_ok(rein_buffer_create_from(it.on->stream, it.xs, sizeof it.xs, NULL, &it.x));
  assert_ok(rein_buffer_create_from(it.on->stream, it.ys, sizeof it.ys, NULL, &it.y));
  return 0;
}

static int teardown(void **state) {
  rein_scope_exit(&it.x);
  rein_scope_exit(&it.y);
  test_scratch_leave(&it.scratch);
  return test_device_teardown(state);
}

#define TUNER_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)
#define ARGS REIN_ARGS(it.x, it.y, COUNT)

/* What is left out of the descriptor is the usual. */
static rein_status create(rein_tuner_desc desc, rein_tuner *tuner) {
  static const rein_source usual = {"k.cu", code, 0};
  desc.struct_size = sizeof desc;
  if (!desc.source) desc.source = &usual;
  if (!desc.kernel) desc.kernel = "k";
  if (!desc.grid && !desc.shape) desc.grid = "256 / 64";
  if (!desc.block && !desc.shape) desc.block = "64";
  return rein_tuner_create(it.on->context, &desc, tuner);
}

#define TUNER(name, ...)                                                                           \
  REIN_SCOPED(rein_tuner, name);                                                                   \
  assert_ok(create((rein_tuner_desc){__VA_ARGS__}, &name))

static rein_search_result search(rein_tuner tuner, const char *problem,
                                 const rein_search_desc *desc) {
  rein_search_result result = REIN_SEARCH_RESULT_INIT;
  float got[COUNT];
  assert_ok(rein_tuner_search(tuner, it.on->stream, problem, ARGS, desc, &result));
  assert_ok(rein_download(it.on->stream, got, it.x, 0, sizeof got));
  assert_memory_equal(got, it.xs, sizeof got);
  assert_ok(rein_download(it.on->stream, got, it.y, 0, sizeof got));
  assert_memory_equal(got, it.ys, sizeof got);
  return result;
}

/* As a new process would: with a tuner of its own. */
static uint64_t count_timed(rein_tuner_desc desc, const char *problem,
                            const rein_search_desc *how) {
  REIN_SCOPED(rein_tuner, tuner);
  assert_ok(create(desc, &tuner));
  return search(tuner, problem, how).timed;
}

static const rein_variant *variant_named(rein_tuner tuner, const char *name) {
  const rein_variant *all[64];
  size_t count;
  assert_ok(rein_tuner_variants(tuner, NULL, all, RN_COUNT(all), &count));
  for (size_t i = 0; i < count; i++)
    if (strcmp(all[i]->name, name) == 0) return all[i];
  fail_msg("no variant is called %s", name);
  return NULL;
}

static void assert_outcome(rein_tuner tuner, const char *name, const char *outcome,
                           const char *reason) {
  assert_string_equal(rein_variant_outcome_name(variant_named(tuner, name)->outcome), outcome);
  assert_contains(variant_named(tuner, name)->reason, reason);
}

#define FIXED(...) .compile = REIN_COMPILE(.defines = REIN_STRINGS(__VA_ARGS__))

static void the_fastest_wins_and_then_launches(void **state) {
  (void)state;
  TUNER(tuner, .params = REIN_STRINGS("ROUNDS=2000,1,20000"), FIXED("MODE=0"));
  const rein_variant *choice;
  float got[COUNT];
  assert_ok(rein_tuner_choice(tuner, NULL, &choice));
  assert_null(choice);
  assert_fails(rein_tuner_launch(tuner, it.on->stream, NULL, ARGS), REIN_ERROR_NOT_FOUND,
               "rein_tuner_search");
  rein_search_result result = search(tuner, NULL, NULL);
  assert_true(result.timed == 3 && result.combinations == 3 && result.is_complete);
  assert_string_equal(result.best->name, "ROUNDS=1");
  assert_int_equal(result.best->values[0], 1);
  assert_outcome(tuner, "ROUNDS=20000", "dropped", "");
  assert_ok(rein_tuner_choice(tuner, "", &choice));
  assert_ptr_equal(choice, result.best);
  assert_int_equal(search(tuner, NULL, NULL).timed, 0);
  for (int i = 0; i < 2; i++)
    assert_ok(rein_tuner_launch(tuner, it.on->stream, NULL, ARGS));
  assert_ok(rein_download(it.on->stream, got, it.y, 0, sizeof got));
  assert_true(got[9] == 50);
}

static void a_wrong_variant_never_wins(void **state) {
  (void)state;
  TUNER(tuner, .params = REIN_STRINGS("MODE=0,1,2,3,4,5", "ROUNDS=2000,1"),
        .constraints = REIN_STRINGS("(MODE == 0 || MODE == 2) == (ROUNDS > 1)"));
  assert_int_equal(search(tuner, NULL, NULL).best->values[1], 2000);
  assert_outcome(tuner, "MODE=1 ROUNDS=1", "wrong",
                 "argument 2 differs from MODE=0 ROUNDS=2000: element 255 is 256, not 768");
  assert_outcome(tuner, "MODE=3 ROUNDS=1", "wrong", "argument 1");
  assert_outcome(tuner, "MODE=4 ROUNDS=1", "not_compiled", "planted");
  assert_outcome(tuner, "MODE=5 ROUNDS=1", "wrong", "element 0 is -1");
  assert_true(variant_named(tuner, "MODE=2 ROUNDS=2000")->median_us > 0);

  search(tuner, NULL, REIN_SEARCH(.tolerance = &(rein_tolerance){0}));
  assert_outcome(tuner, "MODE=2 ROUNDS=2000", "wrong", "");
  search(tuner, NULL,
         REIN_SEARCH(.outputs = &(rein_tuned_output){it.x, .ignored = 1}, .output_count = 1));
  assert_true(variant_named(tuner, "MODE=3 ROUNDS=1")->median_us >= 0);
  assert_string_equal(variant_named(tuner, "MODE=3 ROUNDS=1")->reason, "");
}

static void a_reference_overrules_the_first(void **state) {
  (void)state;
  TUNER(tuner, .params = REIN_STRINGS("MODE=1,0"), FIXED("ROUNDS=1"));
  float expected[COUNT];
  for (int i = 0; i < COUNT; i++)
    expected[i] = 3 * it.xs[i];
  const rein_search_desc *checked =
      REIN_SEARCH(.outputs = &(rein_tuned_output){it.y, .expected = expected}, .output_count = 1);
  assert_string_equal(search(tuner, NULL, NULL).best->name, "MODE=1");
  assert_string_equal(search(tuner, NULL, checked).best->name, "MODE=0");
  assert_outcome(tuner, "MODE=1", "wrong", "the reference");
  expected[7] = 0;
  assert_fails(rein_tuner_search(tuner, it.on->stream, NULL, ARGS, checked, NULL),
               REIN_ERROR_NOT_FOUND, "element 7");
  assert_fails(rein_tuner_launch(tuner, it.on->stream, NULL, ARGS), REIN_ERROR_NOT_FOUND, "");
}

static void a_new_first_variant_is_the_standard(void **state) {
  (void)state;
  const char *const orders[] = {"MODE=1", "MODE=0,1", "MODE=1,0", "MODE=5,0"};
  const char *const winners[] = {"MODE=1", "MODE=0", "MODE=1", "MODE=0"};
  for (size_t i = 0; i < RN_COUNT(orders); i++) {
    TUNER(tuner, .params = REIN_STRINGS(orders[i]), FIXED("ROUNDS=1"));
    assert_string_equal(search(tuner, NULL, REIN_SEARCH(.retune = i == 3)).best->name, winners[i]);
    if (i == 3) assert_outcome(tuner, "MODE=5", "wrong", "its own first run");
  }
}

static void only_what_is_new_is_timed(void **state) {
  (void)state;
  rein_tuner_desc desc = {.params = REIN_STRINGS("ROUNDS=1,2", "MODE=0,4")};
  assert_int_equal(count_timed(desc, "a", NULL), 2);
  assert_int_equal(count_timed(desc, "a", NULL), 0);
  assert_int_equal(count_timed(desc, "b\t\n%41 \xff", NULL), 2);
  assert_int_equal(count_timed(desc, "b\t\n%41 \xff", NULL), 0);
  assert_int_equal(count_timed(desc, "a", REIN_SEARCH(.retune = 1)), 2);
  desc.params = REIN_STRINGS("MODE=0,4", "ROUNDS=3,1,2,4");
  assert_int_equal(count_timed(desc, "a", NULL), 2);
  desc.block = "ROUNDS == 2 ? 32 : 64";
  desc.grid = "ROUNDS == 2 ? 8 : 4";
  assert_int_equal(count_timed(desc, "a", NULL), 1);
  desc.compile = REIN_COMPILE(.options = REIN_STRINGS("--use_fast_math"));
  assert_int_equal(count_timed(desc, "a", NULL), 4);
}

static void a_header_is_part_of_the_code_but_its_place_is_not(void **state) {
  (void)state;
  assert_int_equal(mkdir("moved", 0700), 0);
  test_write_text("k.h", code);
  test_write_text("moved/k.h", code);
  rein_source source = {"k.cu", "#define MODE 0\n#include \"k.h\"\n", 0};
  const rein_tuner_desc desc = {.source = &source, .params = REIN_STRINGS("ROUNDS=1")};
  assert_int_equal(count_timed(desc, NULL, NULL), 1);
  source.name = "moved/other.cu";
  assert_int_equal(count_timed(desc, NULL, NULL), 0);
  test_write_text("moved/k.h", "extern \"C\" __global__ void k(float *, float *, int) {}");
  assert_int_equal(count_timed(desc, NULL, NULL), 1);
}

static void parameters_can_be_template_arguments(void **state) {
  (void)state;
  const rein_source source = {
      "k.cu",
      "namespace lib { template <class T, int STEP> __global__ void k(float *x, float *y, int) {\n"
      "  int i = blockIdx.x * BLOCK + threadIdx.x; y[i] = T(x[i] / STEP) * STEP; } }",
      0};
  rein_tuner_desc desc = {.source = &source,
                          .kernel = "lib::k<T, STEP>",
                          .params = REIN_STRINGS("T=double,unsigned int", "STEP=1,2", "BLOCK=32"),
                          .grid = "N / BLOCK",
                          .block = "BLOCK",
                          FIXED("N=256")};
  REIN_SCOPED(rein_tuner, tuner);
  assert_ok(create(desc, &tuner));
  assert_int_equal(search(tuner, NULL, NULL).timed, 3);
  assert_outcome(tuner, "T=unsigned int STEP=2 BLOCK=32", "wrong", "");
  desc.kernel = "lib::k";
  rein_scope_exit(&tuner);
  assert_ok(create(desc, &tuner));
  assert_fails(rein_tuner_search(tuner, it.on->stream, NULL, ARGS, NULL, NULL),
               REIN_ERROR_NOT_FOUND, "name the kernel as lib::k<T, ...>");
}

static void a_source_that_overrides_a_parameter_is_told(void **state) {
  (void)state;
  const rein_source source = {
      "k.cu", "#define TILE 4\nextern \"C\" __global__ void k(float *, float *, int) {}", 0};
  TUNER(tuner, .source = &source, .params = REIN_STRINGS("TILE=2,4"));
  assert_int_equal(search(tuner, NULL, NULL).timed, 1);
  assert_outcome(tuner, "TILE=2", "not_compiled", "#ifndef TILE");
}

static bool is_not_128(const rein_variant *variant, const char *problem, void *user) {
  (void)problem, (void)user;
  return variant->values[0] != 128;
}

static void cover_problem(const rein_variant *variant, const char *problem, rein_launch_desc *shape,
                          void *user) {
  (void)user;
  shape->block = REIN_DIM(variant->values[0]);
  shape->grid = REIN_DIM(strtol(problem, NULL, 10) / variant->values[0]);
}

static rein_status count_modules(rein_module module, void *count) {
  ++*(int *)count;
  return rein_module_kernel_count(module, &(size_t){0});
}

static void note_progress(const rein_variant *variant, size_t done, size_t total, void *calls) {
  assert_true(variant->outcome && done == ++*(size_t *)calls && total == 4);
}

static void callbacks_shape_compiled_code(void **state) {
  (void)state;
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_function, function);
  rein_source ptx = {.name = "k.ptx"};
  rein_launch_desc shape = {.struct_size = sizeof shape};
  int modules = 0;
  size_t calls = 0, count;
  const void *bytes;
  assert_ok(rein_compile_ptx(it.on->context, &(rein_source){"k.cu", code, 0},
                             REIN_COMPILE(.defines = REIN_STRINGS("MODE=0", "ROUNDS=1")), NULL,
                             &image));
  assert_ok(rein_image_bytes(image, &bytes, &ptx.size));
  ptx.text = bytes;
  TUNER(tuner, .source = &ptx, .params = REIN_STRINGS("BLOCK=32,96,128,256,512"),
        .allows = is_not_128, .shape = cover_problem, .prepare = count_modules, .user = &modules);
  rein_search_result result =
      search(tuner, "256", REIN_SEARCH(.progress = note_progress, .progress_user = &calls));
  assert_true(result.timed == 2 && calls == 4 && modules == 3);
  const rein_variant *all[4];
  assert_ok(rein_tuner_variants(tuner, "256", all, 4, &count));
  assert_int_equal(all[2]->outcome, REIN_VARIANT_WRONG);
  assert_contains(all[3]->reason, "grid is empty");
  assert_ok(rein_tuner_function(tuner, "256", &function, &shape));
  assert_int_equal(shape.block.x, result.best->values[0]);
  assert_int_equal(modules, 4);
}

/* Budgets count whole milliseconds, and a variant whose code is in the cache can take less. */
static void spend_a_millisecond(const rein_variant *variant, size_t done, size_t total,
                                void *user) {
  (void)variant, (void)done, (void)total, (void)user;
  rn_sleep_ns(RN_NS_PER_MS);
}

static void a_budget_counts_across_processes(void **state) {
  (void)state;
  const rein_tuner_desc desc = {.params = REIN_STRINGS("ROUNDS=1,2,3,4,5,6,7,8,9"),
                                FIXED("MODE=0")};
  const rein_search_desc *brief = REIN_SEARCH(.budget_ms = 1e-3, .progress = spend_a_millisecond);
  assert_int_equal(count_timed(desc, NULL, REIN_SEARCH(.most_variants = 3)), 3);
  assert_int_equal(count_timed(desc, NULL, REIN_SEARCH(.most_variants = 3)), 0);
  assert_int_equal(count_timed(desc, NULL, REIN_SEARCH(.most_variants = 5)), 2);
  assert_int_equal(count_timed(desc, NULL, REIN_SEARCH(.budget_ms = 1)), 0);
  assert_int_equal(count_timed(desc, "other", brief), 1);
  assert_int_equal(count_timed(desc, "other", brief), 0);
  REIN_SCOPED(rein_tuner, tuner);
  assert_ok(create(desc, &tuner));
  assert_false(search(tuner, NULL, REIN_SEARCH(.most_variants = 5)).is_complete);
  assert_true(search(tuner, NULL, REIN_SEARCH(.budget_ms = 1e6)).is_complete);
}

static void a_choice_that_a_constraint_bars_is_gone(void **state) {
  (void)state;
  rein_tuner_desc desc = {.params = REIN_STRINGS("ROUNDS=1,5000"), FIXED("MODE=0")};
  const rein_variant *choice;
  count_timed(desc, "N=3", NULL);
  desc.constraints = REIN_STRINGS("ROUNDS > N");
  REIN_SCOPED(rein_tuner, tuner);
  assert_ok(create(desc, &tuner));
  assert_ok(rein_tuner_choice(tuner, "N=3", &choice));
  assert_null(choice);
  assert_string_equal(search(tuner, "N=3", NULL).best->name, "ROUNDS=5000");
}

static void mistakes_are_refused_before_any_work(void **state) {
  (void)state;
#define TEN "=0,1,2,3,4,5,6,7,8,9"
  const struct {
    rein_tuner_desc desc;
    rein_status status;
    const char *words;
  } cases[] = {
      {{.grid = "N / 64"}, REIN_ERROR_INVALID_VALUE, "N is not a parameter"},
      {{.params = REIN_STRINGS("T=int"), .block = "T"}, REIN_ERROR_INVALID_VALUE, "no integer"},
      {{.constraints = REIN_STRINGS("1 +")}, REIN_ERROR_INVALID_VALUE, "the constraint \"1 +\""},
      {{.constraints = REIN_STRINGS("1 / 0")}, REIN_ERROR_INVALID_VALUE, "leave no variant"},
      {{.params = REIN_STRINGS("A" TEN, "B" TEN, "C" TEN, "D" TEN, "E" TEN, "F" TEN)},
       REIN_ERROR_LIMIT_EXCEEDED,
       "budget"}};
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    REIN_SCOPED(rein_tuner, tuner);
    assert_ok(create(cases[i].desc, &tuner));
    assert_fails(rein_tuner_search(tuner, it.on->stream, NULL, ARGS, NULL, NULL), cases[i].status,
                 cases[i].words);
  }
  assert_fails(
      create((rein_tuner_desc){.params = REIN_STRINGS("A=1"), FIXED("A=2")}, &(rein_tuner){0}),
      REIN_ERROR_INVALID_VALUE, "both");
}

static void results_ship_with_a_program(void **state) {
  (void)state;
  rein_tuner_desc desc = {.params = REIN_STRINGS("ROUNDS=5000,1"), FIXED("MODE=0")};
  const rein_variant *choice;
  REIN_SCOPED(rein_tuner, tuner);
  assert_ok(create(desc, &tuner));
  search(tuner, "N=256", NULL);
  size_t sizes[2];
  for (int i = 0; i < 2; i++) {
    assert_ok(rein_tuner_export(tuner, "shipped"));
    free(test_read_file("shipped", &sizes[i]));
  }
  assert_int_equal(sizes[0], sizes[1]);

  setenv("REIN_CACHE_DIR", "elsewhere", 1);
  char *shipped = test_read_file("shipped", &desc.imported_size);
  desc.imported = shipped;
  rein_scope_exit(&tuner);
  assert_ok(create(desc, &tuner));
  free(shipped);
  assert_ok(rein_tuner_choice(tuner, "N=256", &choice));
  assert_string_equal(choice->name, "ROUNDS=1");
  assert_int_equal(search(tuner, "N=256", NULL).timed, 0);
  assert_false(test_file_exists("elsewhere"));
}

static void only_a_file_that_was_given_must_work(void **state) {
  (void)state;
  rein_tuner_desc desc = {.params = REIN_STRINGS("ROUNDS=1"), FIXED("MODE=0")};
  test_write_text("cache", "in the way");
  assert_int_equal(count_timed(desc, NULL, NULL), 1);
  desc.file = "cache";
  assert_fails(create(desc, &(rein_tuner){0}), REIN_ERROR_INVALID_VALUE, "does not hold tuning");
  desc.file = "missing/results";
  REIN_SCOPED(rein_tuner, tuner);
  assert_ok(create(desc, &tuner));
  assert_fails(rein_tuner_search(tuner, it.on->stream, NULL, ARGS, NULL, NULL),
               REIN_ERROR_FILE_NOT_FOUND, "missing/results");
  assert_fails(rein_tuner_export(tuner, "cache"), REIN_ERROR_INVALID_VALUE, "does not hold tuning");
  assert_file_equal("cache", "in the way", 10);
}

static void buffers_inside_a_struct_are_compared_and_restored(void **state) {
  (void)state;
  static const rein_source source = {"k.cu",
                                     "struct Pair { int n; float *x, *y, *unused; };\n"
                                     "extern \"C\" __global__ void k(Pair p) {\n"
                                     "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                     "  if (i < p.n - SKIPPED) p.y[i] += p.x[i];\n"
                                     "}\n",
                                     0};
  struct {
    int64_t n;
    rein_buffer x, y, unused;
  } pair = {COUNT, it.x, it.y, {0}};
  const rein_handle_member members[] = {
      {8, REIN_ARG_BUFFER}, {16, REIN_ARG_BUFFER}, {24, REIN_ARG_BUFFER}};
  const rein_arg arg = rein_arg_struct(&pair, &(rein_struct_layout){sizeof pair, members, 3});
  TUNER(tuner, .source = &source, .params = REIN_STRINGS("SKIPPED=0,1"));
  REIN_SCOPED(rein_function, best);
  float got[COUNT];
  assert_ok(rein_tuner_search(tuner, it.on->stream, NULL, &arg, 1, NULL, NULL));
  assert_outcome(tuner, "SKIPPED=1", "wrong", "argument 1 differs");
  assert_ok(rein_tuner_function(tuner, NULL, &best, NULL));
  const rein_work *work =
      REIN_WORK(.function = best, .launch = REIN_LAUNCH(.grid = REIN_DIM(4), .block = REIN_DIM(64)),
                .args = &arg, .arg_count = 1);
  assert_ok(rein_time(it.on->stream, work, REIN_TIMING(.samples = 2),
                      &(rein_timing){.struct_size = sizeof(rein_timing)}));
  assert_ok(rein_download(it.on->stream, got, it.y, 0, sizeof got));
  assert_memory_equal(got, it.ys, sizeof got);
}

int main(void) {
  /* On a busy machine, waiting for a second core can take longer than the slowest variant. */
  setenv("REIN_CPU_THREADS", "1", 1);
  const struct CMUnitTest tests[] = {
      TUNER_TEST(the_fastest_wins_and_then_launches),
      TUNER_TEST(a_wrong_variant_never_wins),
      TUNER_TEST(a_reference_overrules_the_first),
      TUNER_TEST(a_new_first_variant_is_the_standard),
      TUNER_TEST(only_what_is_new_is_timed),
      TUNER_TEST(a_header_is_part_of_the_code_but_its_place_is_not),
      TUNER_TEST(parameters_can_be_template_arguments),
      TUNER_TEST(a_source_that_overrides_a_parameter_is_told),
      TUNER_TEST(callbacks_shape_compiled_code),
      TUNER_TEST(a_budget_counts_across_processes),
      TUNER_TEST(a_choice_that_a_constraint_bars_is_gone),
      TUNER_TEST(mistakes_are_refused_before_any_work),
      TUNER_TEST(results_ship_with_a_program),
      TUNER_TEST(only_a_file_that_was_given_must_work),
      TUNER_TEST(buffers_inside_a_struct_are_compared_and_restored),
  };
  if (rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &(rn_tool){0}) != REIN_OK) return TEST_SKIPPED;
  return RUN_DEVICE_TESTS(tests);
}
