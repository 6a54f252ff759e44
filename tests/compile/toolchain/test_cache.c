/* The disk cache: its entries, which need no compiler, and then its keys. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compile/apply.h"
#include "compile/cache/cache.h"
#include "compile/source/includes.h"

/* The entry that store() wrote for key 1 and 8 bytes in each version. All must keep loading. */
#define STORED_ENTRY(version) TEST_SOURCE_DIR "/compile/toolchain/format_" #version ".entry"
#define ENTRY(digit) "cache/0000000000000000000000000000000" #digit ".rein"

static int enter(void **state) {
  setenv("REIN_CACHE_DIR", "cache", 1);
  unsetenv("REIN_CACHE");
  unsetenv("REIN_CACHE_SIZE");
  return test_scratch_enter(state);
}
#define CACHE_TEST(test) cmocka_unit_test_setup_teardown(test, enter, test_scratch_leave)

static rein_cache_stats stats(void) {
  rein_cache_stats now = {.struct_size = sizeof now};
  assert_ok(rein_cache_get_stats(&now));
  return now;
}

static void store(uint64_t key, size_t size) {
  RN_AT_EXIT(rn_product_free) rn_product product = {.code = {rn_alloc(size), size}};
  memset(product.code.data, 'c', size);
  for (int note = 0; note < RN_NOTE_COUNT; note++)
    rn_text_printf(&product.notes[note], "note %d", note);
  rn_cache_store((rn_key){key, 0}, &product);
}

static bool hits(uint64_t key) {
  RN_AT_EXIT(rn_product_free) rn_product product = {0};
  if (!rn_cache_load((rn_key){key, 0}, 0, &product)) return false;
  assert_int_equal(strspn(product.code.data, "c"), product.code.size);
  assert_string_equal(product.notes[RN_NOTE_LOWERED_NAMES].data, "note 2");
  return true;
}

static void plant(const char *path, const char *data, size_t size) {
  test_write_file(path, data, size);
  assert_int_equal(chmod(path, 0600), 0);
}

static void the_format_is_frozen(void **state) {
  (void)state;
  size_t size;
  char *stored = test_read_file(STORED_ENTRY(2), &size);
  store(1, 8);
  assert_file_equal(ENTRY(1), stored, size);
  plant(ENTRY(1), stored, size);
  assert_true(hits(1));
  free(stored);
  stored = test_read_file(STORED_ENTRY(1), &size);
  plant(ENTRY(1), stored, size);
  assert_true(hits(1));
  free(stored);
}

/* The keys of release 0.1.0, for sources that read no file. */
static void keys_that_could_not_be_wrong_have_not_changed(void **state) {
  (void)state;
  const rein_source headers[] = {{"v.h", "#define V 1\n", 0}, {0}};
  const rein_compile_desc *descs[] = {
      NULL,
      REIN_COMPILE(.defines = REIN_STRINGS("A=1"), .headers = headers, .names = REIN_STRINGS("k"))};
  const char *texts[] = {"__global__ void k() {}\n", "#include \"v.h\"\n__global__ void k() {}\n"};
  const uint64_t released[] = {0x6388b109e481dd21, 0x48c975231b1b948d};
  for (size_t i = 0; i < RN_COUNT(texts); i++) {
    RN_AT_EXIT(rn_input_free) rn_input input = {0};
    RN_AT_EXIT(rn_includes_free) rn_includes includes = {0};
    assert_ok(rn_input_from_source(&(rein_source){"k.cu", texts[i], 0}, "", descs[i], &input));
    assert_ok(rn_includes_trace(&input, &(rn_header_folders){0}, &includes));
    assert_int_equal(includes.key.low, released[i]);
  }
}

static void any_damage_is_a_miss(void **state) {
  (void)state;
  size_t size;
  store(1, 8);
  char *entry = test_read_file(ENTRY(1), &size);
  for (size_t at = 0; at < size; at++) {
    plant(ENTRY(1), entry, at);
    assert_false(hits(1));
    entry[at] ^= 0x10;
    plant(ENTRY(1), entry, size);
    assert_false(hits(1));
    entry[at] ^= 0x10;
  }
  plant(ENTRY(1), entry, size + 1);
  assert_false(hits(1));
  plant(ENTRY(2), entry, size);
  assert_false(hits(2));
  store(1, 8);
  assert_true(hits(1));
  free(entry);
}

static void it_is_private_to_the_user(void **state) {
  (void)state;
  struct stat about;
  store(1, 8);
  assert_true(stat("cache", &about) == 0 && (about.st_mode & 0777) == 0700);
  assert_true(stat(ENTRY(1), &about) == 0 && (about.st_mode & 0777) == 0600);
  assert_int_equal(chmod(ENTRY(1), 0666), 0);
  assert_false(hits(1));
}

static void the_least_recently_used_go_first(void **state) {
  (void)state;
  setenv("REIN_CACHE_SIZE", "40K", 1);
  const char *paths[] = {ENTRY(1), ENTRY(2), ENTRY(3)};
  for (size_t i = 0; i < RN_COUNT(paths); i++) {
    store(i + 1, 11000);
    const struct timespec times[] = {{.tv_sec = 1}, {.tv_sec = 1000 + (time_t)i}};
    assert_int_equal(utimensat(AT_FDCWD, paths[i], times, 0), 0);
  }
  assert_true(hits(1));
  store(4, 11000);
  assert_true(hits(1) && !hits(2) && hits(3) && hits(4));
  store(5, 50000);
  assert_true(!hits(5) && hits(4));
  assert_true(stats().bytes <= stats().byte_limit && stats().byte_limit == 40960);
}

static void clearing_spares_other_files_and_resets_the_counts(void **state) {
  (void)state;
  assert_false(hits(1));
  store(1, 8);
  assert_true(hits(1) && hits(1));
  test_write_text("cache/notes.rein", "mine");
  rein_cache_stats before = stats();
  assert_true(before.entries == 1 && before.hits == 2 && before.misses == 1);
  assert_ok(rein_cache_clear());
  assert_true(stats().entries == 0 && stats().hits == 0 && stats().process_hits >= 2);
  assert_string_equal(RUN("ls", "cache")->out, "notes.rein\n");
}

static void the_environment_moves_it_or_turns_it_off(void **state) {
  (void)state;
  char folder[64];
  setenv("REIN_CACHE", "off", 1);
  store(1, 8);
  assert_false(hits(1) || stats().enabled || test_file_exists("cache"));
  unsetenv("REIN_CACHE_DIR");
  setenv("HOME", "/home/a", 1);
  setenv("XDG_CACHE_HOME", "relative", 1);
  assert_ok(rein_cache_folder(folder, sizeof folder, NULL));
  assert_string_equal(folder, "/home/a/.cache/rein");
  setenv("XDG_CACHE_HOME", "/x", 1);
  assert_ok(rein_cache_folder(folder, sizeof folder, NULL));
  assert_string_equal(folder, "/x/rein");
}

/* A limit on file size fails writes as a full disk does, even for root. */
static void a_full_or_unwritable_disk_is_no_error(void **state) {
  (void)state;
  struct rlimit old;
  rein_image image;
  assert_int_not_equal(rein_image_read("earlier failure", &image), REIN_OK);
  signal(SIGXFSZ, SIG_IGN);
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &old), 0);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, old.rlim_max}), 0);
  store(1, 5000);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &old), 0);
  assert_string_equal(RUN("ls", "cache")->out, "");

  test_write_text("file", "");
  setenv("REIN_CACHE_DIR", "file/cache", 1);
  store(1, 8);
  assert_false(hits(1));
  assert_contains(rein_last_error()->message, "earlier failure");
}

static uint64_t misses_compiling(const char *text, const rein_compile_desc *desc,
                                 const rein_jit_desc *jit) {
  REIN_SCOPED(rein_image, image);
  rein_cache_stats before = stats();
  assert_ok(rein_compile((rein_context){0}, &(rein_source){"k.cu", text, 0}, 1, desc, jit, &image));
  return stats().hits > before.hits ? 0 : 1;
}

static void whatever_shapes_the_code_is_in_the_key(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVRTC);
  const char *text = "#include <outer.h>\n__global__ void k(int *x) { *x = VALUE; }\n";
  const rein_jit_desc *jit = REIN_JIT(.target = 80);
  const rein_compile_desc *desc = REIN_COMPILE(.options = REIN_STRINGS("-Ifirst", "-I", "second"));
  assert_true(mkdir("first", 0700) == 0 && mkdir("second", 0700) == 0);
  test_write_text("second/outer.h",
                  "#  include \"inner.h\"\n#if __has_include(<extra.h>)\n#endif\n");
  const char *edits[][2] = {{"second/inner.h", "#define VALUE 1\n"},
                            {"second/inner.h", "#define VALUE 2\n"},
                            {"first/extra.h", ""},
                            {"first/outer.h", "#define VALUE 3\n"}};
  for (size_t i = 0; i < RN_COUNT(edits); i++) {
    test_write_text(edits[i][0], edits[i][1]);
    assert_int_equal(misses_compiling(text, desc, jit), 1);
    assert_int_equal(misses_compiling(text, desc, jit), 0);
  }
  assert_int_equal(misses_compiling(replaced(text, "\n", "\r\n"), desc, jit), 0);
  assert_int_equal(misses_compiling(text, desc, REIN_JIT(.target = 80, .threads = 3)), 0);
  assert_int_equal(misses_compiling(text, desc, REIN_JIT(.target = 86)), 1);
  assert_int_equal(misses_compiling(text, desc, REIN_JIT(.target = 80, .line_info = 1)), 1);
  assert_int_equal(misses_compiling(text, desc, REIN_JIT(.target = 80, .no_cache = 1)), 1);
  for (int round = 0; round < 2; round++) {
    const rein_source headers[] = {{"outer.h", round ? "#define VALUE 4" : "#define VALUE 5", 0},
                                   {0}};
    assert_int_equal(misses_compiling(text, REIN_COMPILE(.headers = headers), jit), 1);
    assert_int_equal(misses_compiling("#define H <outer.h>\n#include H\n", desc, jit), 1);
  }
}

static void only_a_changed_source_compiles_again(void **state) {
  (void)state;
  if (!has_tool(RN_TOOL_NVRTC) || !has_tool(RN_TOOL_NVJITLINK)) skip();
  rein_source sources[] = {{"a.cu", "__global__ void a() {}", 0}, {"b.cu", "__device__ int b;", 0}};
  for (uint64_t round = 0; round < 2; round++) {
    REIN_SCOPED(rein_image, image);
    assert_ok(rein_compile((rein_context){0}, sources, 2, NULL, REIN_JIT(.target = 80), &image));
    assert_int_equal(stats().hits, round);
    sources[1].text = "__device__ int c;";
  }
}

static void thirty_two_processes_share_a_cold_cache(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVJITLINK);
  test_write_text("a.ptx", caller_ptx);
  test_write_text("b.ptx", scale_ptx);
  const char *script =
      "seq 32 | xargs -P 32 -I N \"$0\" link a.ptx b.ptx --arch sm_80 -o N.cubin &&"
      " cksum *.cubin | cut -d ' ' -f 1 | uniq -c | tr -d ' ' | cut -c 1-2";
  const test_result *result = RUN("sh", "-c", script, TEST_REIN);
  assert_exits(result, 0, "");
  assert_string_equal(result->out, "32\n");
  assert_string_equal(result->err, "");
  assert_null(strstr(RUN("ls", "cache")->out, "partial"));
  uint64_t before = stats().hits;
  assert_exits(RUN_REIN("link", "a.ptx", "b.ptx", "--arch", "sm_80", "-o", "again"), 0, "");
  assert_int_equal(stats().hits, before + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {CACHE_TEST(the_format_is_frozen),
                                     CACHE_TEST(keys_that_could_not_be_wrong_have_not_changed),
                                     CACHE_TEST(any_damage_is_a_miss),
                                     CACHE_TEST(it_is_private_to_the_user),
                                     CACHE_TEST(the_least_recently_used_go_first),
                                     CACHE_TEST(clearing_spares_other_files_and_resets_the_counts),
                                     CACHE_TEST(a_full_or_unwritable_disk_is_no_error),
                                     CACHE_TEST(whatever_shapes_the_code_is_in_the_key),
                                     CACHE_TEST(only_a_changed_source_compiles_again),
                                     CACHE_TEST(thirty_two_processes_share_a_cold_cache),
                                     CACHE_TEST(the_environment_moves_it_or_turns_it_off)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
