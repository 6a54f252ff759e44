/* Never the wrong header, and never stale code. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/thread.h"
#include "compile/store.h"

#define MARK "\xef\xbb\xbf"

/* A random tree: each of NAMES headers may be in each folder, as a file or as a link to another's.
 * Each adds its own number to a list, and includes later names. The last folder has them all. */
enum { NAMES = 5, FOLDERS = 4 };
static const char *const folders[FOLDERS] = {"src", "src/sub", "first", "last"};

static void write_includes(uint64_t *seed, unsigned after, bool by_macro, rn_text *text) {
  for (unsigned name = after; name < NAMES; name++) {
    unsigned how = (unsigned)(test_random(seed) % 12);
    if (how < 2) rn_text_printf(text, "#include <h%u.h>\n", name);
    if (how == 2) rn_text_printf(text, "#include \"h%u.h\"\n", name);
    if (how == 3) rn_text_printf(text, " /* \" */ %%: /**/ include \\\n \"h%u.h\" // '\n", name);
    if (how == 4)
      rn_text_printf(text, "#if __has_include(\"sub/h%u.h\")\n#include \"sub/h%u.h\"\n#endif\n",
                     name, name);
    if (how == 5)
      rn_text_printf(text, "/*\n#include \"h%u.h\"\n*/ sizeof(R\"(\n#include <h%u.h>\n)\"),\n",
                     name, name);
    if (how == 6 && by_macro)
      rn_text_printf(text, "#undef H\n#define H \"h%u.h\"\n#include H\n", name);
  }
}

static void change_header(uint64_t *seed, unsigned folder, unsigned name, bool by_macro,
                          bool may_mark) {
  static unsigned serial;
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  char path[32], target[PATH_MAX];
  snprintf(path, sizeof path, "%s/h%u.h", folders[folder], name);
  unsigned kind = folder + 1 == FOLDERS ? 2 : (unsigned)(test_random(seed) % 4);
  unlink(path);
  if (kind == 1) {
    assert_non_null(getcwd(target, PATH_MAX - 32));
    sprintf(strchr(target, '\0'), "/last/h%u.h", name);
    assert_int_equal(symlink(target, path), 0);
  }
  if (kind < 2) return;
  rn_text_printf(&text, "%s%s%u + __LINE__,\n", test_random(seed) % 3 == 0 && may_mark ? MARK : "",
                 test_random(seed) % 2 ? "#pragma once\n" : "", 10 * ++serial);
  write_includes(seed, name + 1, by_macro, &text);
  put_file(path, text.data);
}

#define DIGEST                                                                                     \
  "__device__ constexpr unsigned digest(const size_t *at, unsigned sum) {\n"                       \
  "  while (*at) sum = sum * 31 + *at++;\n  return sum >> 1;\n}\n"                                 \
  "constexpr unsigned result = digest(list, 0);\n" STORES("result")

/* The host's preprocessor says which headers are read, in which order. */
static void assert_reads_as_the_host_does(const char *list, rein_compiler compiler) {
  RN_AT_EXIT(rn_text_free) rn_text source = {0};
  RN_AT_EXIT(rn_text_free) rn_text flat = {0};
  put_file("src/list.cc", list);
  const test_result *result = RUN("c++", "-E", "-P", "-Ifirst", "-Ilast", "src/list.cc");
  assert_exits(result, 0, "");
  rn_text_printf(&flat, "constexpr size_t list[] = {\n%s0};\n" DIGEST, result->out);
  rn_text_printf(&source, "constexpr size_t list[] = {\n%s0};\n" DIGEST, list);
  const rein_compile_desc *desc =
      REIN_COMPILE(.include_folders = REIN_STRINGS("first", "last"), .compiler = compiler);
  /* nvcc can read the source itself from the disk, if it is there. */
  static unsigned serial;
  put_file("src/k.cu", serial++ % 2 ? source.data : "");
  int32_t expected = stored_by_source("flat.cu", flat.data, NULL);
  if (stored_by_source("src/k.cu", source.data, desc) == expected) return;
  fputs(RUN("sh", "-c", "find src first last -type l; tail -n +1 src/*.* */*/*.h [fl]*/*.h")->out,
        stderr);
  fail_msg("other headers were read than in:\n%s", flat.data);
}

static void try_random_trees(rein_compiler compiler, uint64_t trees, unsigned changes) {
  for (unsigned folder = 0; folder < FOLDERS; folder++)
    assert_ok(rn_folder_create(folders[folder]));
  for (uint64_t tree = 0; tree < trees; tree++) {
    RN_AT_EXIT(rn_text_free) rn_text list = {0};
    uint64_t seed = tree;
    /* A marked header that a macro names is beyond NVRTC alone. */
    bool by_macro = tree % 3 == 1, may_mark = !by_macro || compiler != REIN_COMPILER_NVRTC;
    for (unsigned i = FOLDERS * NAMES; i-- > 0;)
      change_header(&seed, i / NAMES, i % NAMES, by_macro, may_mark);
    rn_text_printf(&list, "#include \"h0.h\"\n");
    for (int pass = 0; pass < 3; pass++)
      write_includes(&seed, 0, by_macro, &list);
    for (unsigned change = 0; change <= changes; change++) {
      assert_reads_as_the_host_does(list.data, compiler);
      uint64_t which = test_random(&seed);
      change_header(&seed, (unsigned)(which % FOLDERS), (unsigned)(which / FOLDERS % NAMES),
                    by_macro, may_mark);
    }
  }
}

static void nvrtc_reads_the_headers_that_a_host_compiler_does(void **state) {
  (void)state;
  try_random_trees(REIN_COMPILER_NVRTC, getenv("REIN_TEST_TREES") ? 300 : 15, 4);
}

static void so_does_nvcc(void **state) {
  (void)state;
  SKIP_WITHOUT(RN_TOOL_NVCC);
  try_random_trees(REIN_COMPILER_NVCC, getenv("REIN_TEST_TREES") ? 30 : 2, 1);
  if (getenv("REIN_TEST_TREES")) try_random_trees(REIN_COMPILER_AUTO, 90, 2);
}

static void a_header_that_needs_cleaning_replaces_no_namesake(void **state) {
  (void)state;
  const char *text =
      "#include \"config.h\"\n#include \"math.h\"\n#include <lib.h>\n" STORES("MINE * TILE + OWN");
  assert_ok(rn_folder_create("src"));
  test_write_file("src/config.h", "\xff\xfe#\0d\0e\0f\0i\0n\0e\0 \0M\0I\0N\0E\0 \0002\0", 30);
  put_file("src/math.h", "#define OWN 1\n");
  put_file("lib/config.h", "#define TILE 32\n");
  put_file("lib/lib.h", "#include <config.h>\n#include <math.h>\nstatic_assert(M_PI > 3, \"\");\n");
  for (rein_compiler by = REIN_COMPILER_NVRTC; by <= REIN_COMPILER_NVCC; by++) {
    if (by == REIN_COMPILER_NVCC) SKIP_WITHOUT(RN_TOOL_NVCC);
    const rein_compile_desc *desc =
        REIN_COMPILE(.include_folders = REIN_STRINGS("lib"), .compiler = by);
    assert_int_equal(stored_by_source("src/k.cu", text, desc), 65);
  }
}

static void a_header_that_a_macro_names_keeps_its_own_neighbours(void **state) {
  (void)state;
  static const char *const before[] = {"x/marked.h", "x/own_math.h", "x/std_user.h"};
  put_file("x/marked.h", MARK "#include \"cfg.h\"\n#include \"../y/once.h\"\n");
  put_file("x/own_math.h", "#include <math.h>\n#include \"math.h\"\n#include \"cfg.h\"\n");
  put_file("x/std_user.h", "#include <math.h>\n#include \"link.h\"\n#include \"../y/op.h\"\n");
  put_file("x/math.h", "");
  put_file("x/cfg.h", "#define V 1\n");
  put_file("y/cfg.h", "#undef V\n#define V 2\n");
  put_file("y/std.h", "#define W 10\n");
  put_file("y/once.h", "#pragma once\nstruct once {};\n");
  put_file("y/op.h", "_Pragma(\"once\")\nstruct op {};\n");
  put_file("y/named.h", "#include \"cfg.h\"\n#include \"std.h\"\n#include \"once.h\"\n");
  assert_int_equal(symlink("../y/op.h", "x/link.h"), 0);
  const rein_compile_desc *desc =
      REIN_COMPILE(.defines = REIN_STRINGS("H=\"y/named.h\""), BY_NVRTC);
  for (size_t i = 0; i < RN_COUNT(before); i++) {
    char text[256];
    snprintf(text, sizeof text, "#include \"%s\"\n#include H\n" STORES("V + W"), before[i]);
    assert_int_equal(stored_by_source("k.cu", text, desc), 12);
  }
  assert_int_equal(stored_by_source("k.cu", "#include \"x/std_user.h\"\n" STORES("3"), desc), 3);
}

static void any_way_of_including_sees_an_edit(void **state) {
  (void)state;
  static const char *const rows[][2] = {
      {"#include/**/\"v.h\"\n", "-w"},
      {"#inc\\\nlude \"v.h\"\n", "-w"},
      {"#include \"v\\\n.h\"\n", "-w"},
      {"/\\\n* */ #include \"v.h\"\n", "-w"},
      {"?\?=include \"v.h\"\n", "-std=c++14"},
      {"#if 0\ndon't\n#endif\n#if 1'0 /* ' \n*/\n#include \"v.h\"\n#endif\n", "-w"},
      {"#define S(x) #x\n#include S(v.h)\n", "-w"},
      {"#include HEADER\n", "-DHEADER=\"v.h\""},
      {"#include <v.h>\n", " -I . "},
      {"#include <next.h>\n", "-Inext"},
      {"", "--pre-include=v.h"}};
  put_file("next/next.h", "#include_next <v.h>\n");
  for (size_t i = 0; i < 2 * RN_COUNT(rows); i++) {
    char header[32], text[256];
    snprintf(header, sizeof header, "#define V %zu\n", i);
    snprintf(text, sizeof text, "%s" STORES("V"), rows[i / 2][0]);
    put_file("v.h", header);
    const char *const *options = REIN_STRINGS(rows[i / 2][1], strstr(text, "next") ? "-I." : NULL);
    assert_int_equal(stored_by_source("k.cu", text, REIN_COMPILE(.options = options, BY_NVRTC)), i);
  }
}

static atomic_bool keeps_flipping;

static void *flip(void *path) {
  for (unsigned i = 0; atomic_load(&keeps_flipping); i++, rn_sleep_ns(3 * RN_NS_PER_MS))
    if (rn_file_write_private(path, i % 2 ? "#define V 1\n" : "#define V 2\n", 12) != REIN_OK)
      abort();
  return NULL;
}

static void assert_never_stale(const char *path, const char *text, rein_compiler compiler,
                               int sources) {
  pthread_t flipper;
  put_file(path, "#define V 1\n");
  atomic_store(&keeps_flipping, true);
  assert_int_equal(pthread_create(&flipper, NULL, flip, (void *)path), 0);
  for (int value = 0; value <= 2; value++) {
    for (int i = 0; i < sources; i++) {
      char name[16];
      snprintf(name, sizeof name, "%d.cu", i);
      int32_t stored = stored_by_source(name, text, REIN_COMPILE(.compiler = compiler));
      if (value) assert_int_equal(stored, value);
    }
    if (atomic_exchange(&keeps_flipping, false)) pthread_join(flipper, NULL);
    put_file(path, value ? "#define V 2\n" : "#define V 1\n");
  }
}

static void a_header_that_is_edited_during_the_build_leaves_no_stale_code(void **state) {
  (void)state;
  assert_never_stale("v.h", "#include \"v.h\"\n" STORES("V"), REIN_COMPILER_NVRTC, 16);
}

/* A toolkit of NVRTC's own files, and headers that the test may edit. */
static void make_toolkit(const char *here) {
  rn_tool nvrtc;
  char root[PATH_MAX];
  assert_ok(rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &nvrtc));
  nvrtc.path[rn_path_folder_size(nvrtc.path)] = '\0';
  put_file("toolkit/include/cuda_runtime.h", "");
  assert_exits(
      RUN("sh", "-c", "mkdir toolkit/lib && ln -s \"$0\"libnvrtc* toolkit/lib", nvrtc.path), 0, "");
  snprintf(root, sizeof root, "%s/toolkit", here);
  setenv("REIN_CUDA_PATH", root, 1);
}

static void nor_does_one_of_cudas(void **state) {
  make_toolkit(*state);
  assert_never_stale("toolkit/include/v.h", "#include <v.h>\n" STORES("V"), REIN_COMPILER_NVRTC,
                     16);

  put_file("toolkit/include/outer.h",
           "#define INNER <inner.h>\n#include INNER\n#include <hook.h>\n");
  put_file("toolkit/include/hook.h", "#define HOOK 0\n");
  const rein_compile_desc *desc = REIN_COMPILE(.include_folders = REIN_STRINGS("own"));
  for (int round = 0; round < 6; round++) {
    if (round == 0 || round == 2)
      put_file("toolkit/include/inner.h", round ? "#define V 2\n" : "#define V 1\n");
    if (round == 4) put_file("own/hook.h", MARK "#define HOOK 1\n");
    rn_sleep_ns(2 * RN_FILE_CLOCK_LAG_NS);
    assert_int_equal(stored_by_source("k.cu", "#include <outer.h>\n" STORES("V + HOOK"), desc),
                     round / 2 + 1);
    assert_int_equal(last_was_cached, round % 2);
  }
}

static void diagnostics_keep_their_files_and_lines(void **state) {
  (void)state;
  rein_image image;
  put_file("a \\b/inner.h", "#include \\\n <stddef.h>\n\nwrong;\n");
  put_file("a \\b/outer.h", "#include \"inner.h\"\n");
  assert_fails(try_source("k.cu", "#include \"a \\b/outer.h\"\n", REIN_COMPILE(BY_NVRTC), &image),
               REIN_ERROR_INVALID_SOURCE, "a \\b/inner.h(4)");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SOURCE_TEST(nvrtc_reads_the_headers_that_a_host_compiler_does),
      SOURCE_TEST(so_does_nvcc),
      SOURCE_TEST(a_header_that_needs_cleaning_replaces_no_namesake),
      SOURCE_TEST(a_header_that_a_macro_names_keeps_its_own_neighbours),
      SOURCE_TEST(any_way_of_including_sees_an_edit),
      SOURCE_TEST(a_header_that_is_edited_during_the_build_leaves_no_stale_code),
      SOURCE_TEST(nor_does_one_of_cudas),
      SOURCE_TEST(diagnostics_keep_their_files_and_lines)};
  return RUN_SOURCE_TESTS(tests);
}
