/* rein run: its arguments and its files. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "support/command.h"
#include "support/device.h"

static const char kernels[] = TEST_SOURCE_DIR "/support/kernels.ptx";

#define ONE_THREAD_FLAGS "--grid", "1", "--block", "1"
#define RUN_KERNEL(name, ...)                                                                      \
  RUN_REIN("run", kernels, "--kernel", name, ONE_THREAD_FLAGS, __VA_ARGS__)

/* Stores the bytes "done" at the start of `buffer`. */
#define STORE(buffer) RUN_KERNEL("store", "--arg", buffer, "--arg", "u32:0x656e6f64")

/* The same from a shell, where "$@" is the command up to its buffer. */
#define STORE_IN_SHELL(script)                                                                     \
  RUN("sh", "-c", (script), "sh", TEST_REIN, "run", kernels, "--kernel", "store", ONE_THREAD_FLAGS)
#define DONE " --arg u32:0x656e6f64"

static size_t count_files(void) {
  DIR *folder = opendir(".");
  size_t count = 0;
  while (folder && readdir(folder))
    count++;
  assert_int_equal(folder ? closedir(folder) : -1, 0);
  return count - 2;
}

enum { BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, HALF };

static const test_result *pass_number(size_t parameter, const char *text) {
  const char *a[] = {"u8:0", "u16:0", "u32:0", "u64:0", "f32:0", "f64:0", "f16:0"};
  a[parameter] = text;
  return RUN_KERNEL("numbers", "--arg", "out:56:/dev/stdout", "--arg", a[0], "--arg", a[1], "--arg",
                    a[2], "--arg", a[3], "--arg", a[4], "--arg", a[5], "--arg", a[6]);
}

static void numbers_arrive_exactly(void **state) {
  (void)state;
  const struct {
    const char *texts[7];
    uint64_t bits[7];
  } rounds[] = {
      {{"i8:-128", "i16:-32768", "i32:-2147483648", "i64:-9223372036854775808", "f32:-inf",
        "f64:5e-324", "f16:65504"},
       {0x80, 0x8000, 0x80000000, 0x8000000000000000, 0xff800000, 1, 0x7bff}},
      {{"u8:255", "u16:0xFFff", "u32:4294967295", "u64:18446744073709551615", "f32:3.4028235e38",
        "f64:-0", "bf16:1.5"},
       {0xff, 0xffff, 0xffffffff, UINT64_MAX, 0x7f7fffff, 0x8000000000000000, 0x3fc0}},
      /* Rounding this f32 to a double first would give the float below it. */
      {{"i8:+127", "i16:010", "i32:-0x10", "i32:-1", "f32:1.00000005960464477540", "f64:0x1p-1",
        "f16:6e-8"},
       {127, 10, 0xfffffff0, UINT64_MAX, 0x3f800001, 0x3fe0000000000000, 1}},
  };
  for (size_t i = 0; i < RN_COUNT(rounds); i++) {
    const char *const *a = rounds[i].texts;
    assert_exits(RUN_KERNEL("numbers", "--arg=out:56:out", "--arg", a[0], "--arg", a[1], "--arg",
                            a[2], "--arg", a[3], "--arg", a[4], "--arg", a[5], "--arg", a[6]),
                 0, "");
    assert_file_equal("out", rounds[i].bits, sizeof rounds[i].bits);
  }
}

static void bad_arguments_are_bad_usage(void **state) {
  (void)state;
  const char *const cases[][2] = {
      {"i8:128", "-128 to 127"},
      {"i8:-129", "-128 to 127"},
      {"u8:256", "0 to 255"},
      {"u8:-1", "0 to 255"},
      {"i16:32768", "32767"},
      {"u16:0x10000", "65535"},
      {"i32:2147483648", "2147483647"},
      {"u32:4294967296", "4294967295"},
      {"i64:9223372036854775808", "9223372036854775807"},
      {"u64:18446744073709551616", "18446744073709551615"},
      {"u64:-1", "whole number"},
      {"i32:", "whole number"},
      {"i32:7.5", "whole number"},
      {"i32: 7", "whole number"},
      {"i32:--7", "whole number"},
      {"i32:0x", "whole number"},
      {"f32:", "2.5"},
      {"f32:2,5", "2.5"},
      {"f32:2.5f", "2.5"},
      {"f32:1e39", "too large"},
      {"f64:-1e309", "too large"},
      {"f16:65520", "too large"},
      {"f32:1e-60", "too small"},
      {"f64:1e-999", "too small"},
      {"7", "i32:7"},
      {"i32", "i32:7"},
      {"i128:7", "i32:7"},
      {"in:", "in:PATH"},
      {"out:file", "out:BYTES:PATH"},
      {"out:4:", "out:BYTES:PATH"},
      {"out:-4:file", "out:BYTES:PATH"},
      {"out:4k:file", "out:BYTES:PATH"},
      {"inout:file", "inout:PATH:PATH"},
      {"inout::file", "inout:PATH:PATH"},
      {"inout:file:", "inout:PATH:PATH"},
  };
  for (size_t i = 0; i < RN_COUNT(cases); i++) {
    const test_result *result = pass_number(INT, cases[i][0]);
    assert_exits(result, 2, cases[i][0]);
    assert_contains(result->err, cases[i][1]);
  }
  assert_int_equal(count_files(), 0);
}

static void arguments_that_do_not_fit_the_kernel_fail(void **state) {
  (void)state;
  assert_exits(pass_number(FLOAT, "f64:1"), 1, "numbers");
  assert_exits(pass_number(INT, "u64:4294967296"), 1, "4294967296");
  assert_exits(RUN_KERNEL("store", "--arg", "out:4:out"), 1, "store");
  assert_exits(RUN_KERNEL("stoer", "--arg", "out:4:out"), 1, "count_threads");
  assert_int_equal(count_files(), 0);
}

static void the_shape_reaches_the_kernel(void **state) {
  (void)state;
  assert_exits(RUN_REIN("run", "--kernel=shape", "--grid=2,3,4", "--block=5,6", "--arg=out:28:out",
                        "--", kernels),
               0, "");
  assert_file_equal("out", ((uint32_t[]){720, 2, 3, 4, 5, 6, 1}), 28);
  assert_exits(
      RUN_REIN("run", kernels, "--kernel=shape", "--grid=0", "--block=1", "--arg=out:28:out"), 0,
      "");
  assert_file_equal("out", (uint32_t[7]){0}, 28);
  assert_exits(RUN_KERNEL("through_shared", "--shared=4096", "--arg=out:4:out", "--arg=u32:4092"),
               0, "");
  assert_file_equal("out", &(uint32_t){4092}, 4);
}

static void bad_shapes_are_refused(void **state) {
  (void)state;
  const char *const grids[] = {"-1", "1,", ",1", "1,,1", "1,1,1,1", "1x1", "9223372036854775808"};
  for (size_t i = 0; i < RN_COUNT(grids); i++)
    assert_exits(RUN_REIN("run", kernels, "--kernel=nothing", "--block=1", "--grid", grids[i]), 2,
                 grids[i]);
  assert_exits(RUN_KERNEL("nothing", "--shared=-1"), 2, "--shared");
  assert_exits(RUN_REIN("run", kernels, "--kernel=nothing", "--grid=1", "--block=2048"), 1, "1024");
  assert_exits(RUN_REIN("run", kernels, "--kernel=nothing", "--grid=4294967297", "--block=1"), 1,
               "4294967297");
}

static void several_files_are_linked(void **state) {
  (void)state;
  static const char kernel[] = TEST_SOURCE_DIR "/../examples/kernel.ptx",
                    axpy[] = TEST_SOURCE_DIR "/../examples/axpy.ptx";
#define SAXPY                                                                                      \
  "--kernel=saxpy", "--grid=1", "--block=32", "--arg=f32:2", "--arg=in:x", "--arg=inout:y:y",      \
      "--arg=i32:2"
  test_write_file("x", (float[]){1, 2, 3}, 12);
  test_write_file("y", (float[]){10, 20, 30}, 12);
  assert_exits(RUN_REIN("run", kernel, SAXPY), 1, "axpy");
  assert_exits(RUN_REIN("run", kernel, axpy, SAXPY), 0, "");
  assert_file_equal("y", ((float[]){12, 24, 30}), 12);
  assert_file_equal("x", ((float[]){1, 2, 3}), 12);

  const test_result *demo = RUN(TEST_BUILD_DIR "/../examples/demo", kernel, axpy);
  assert_exits(demo, 0, "");
  assert_contains(demo->out, "results are right");
}

static void paths_may_hold_colons_spaces_and_percent_signs(void **state) {
  (void)state;
  test_write_text("12:30 %s in", "....tail");
  assert_exits(STORE("inout:12:30 %s in:12:31 %n out"), 0, "");
  assert_file_equal("12:31 %n out", "donetail", 8);
  assert_exits(RUN_KERNEL("copy_word", "--arg", "out:6:a:b", "--arg", "in:12:31 %n out"), 0, "");
  assert_file_equal("a:b", "done\0", 6);
  test_write_text("12", "1234");
  assert_exits(STORE("inout:12:30 %s in:other"), 2, "could be '12' or '12:30 %s in'");
}

static void empty_files_and_pipes_are_inputs(void **state) {
  (void)state;
  test_write_text("empty", "");
  assert_exits(RUN_KERNEL("_Z5scalePfi", "--arg=inout:empty:copy", "--arg=i32:0"), 0, "");
  assert_file_equal("copy", "", 0);
  const test_result *result = STORE_IN_SHELL(
      "head -c 300000 /dev/zero | \"$@\" --arg inout:/dev/stdin:/dev/stdout" DONE " | cat");
  assert_exits(result, 0, "");
  assert_int_equal(result->out_size, 300000);
  assert_string_equal(result->out, "done");
}

static void unreadable_inputs_are_named(void **state) {
  (void)state;
  assert_exits(STORE("in:absent"), 1, "'absent': No such file");
  assert_exits(STORE("inout:absent:out"), 1, "'absent': No such file");
  assert_exits(STORE("in:."), 1, "Is a directory");
  assert_exits(RUN_REIN("run", "absent.ptx", "--kernel=k", ONE_THREAD_FLAGS), 1, "absent.ptx");
  assert_exits(STORE("out:1125899906842624:out"), 1, "out:1125899906842624:out");
  assert_exits(STORE("out:18446744073709551615:out"), 1, "out:18446744073709551615:out");
  assert_int_equal(count_files(), 0);
  test_write_text("sparse", "");
  if (truncate("sparse", (off_t)1 << 43) == 0) assert_exits(STORE("in:sparse"), 1, "limit");
}

static void unwritable_outputs_are_found_before_anything_runs(void **state) {
  (void)state;
  const char *const cases[][2] = {
      {"out:4:no/such/folder", "No such file"}, {"out:4:.", "Is a directory"},
      {"out:4:new/", "Is a directory"},         {"out:4:loop", "Too many levels"},
      {"out:4:/dev/stdin", "/dev/stdin"},       {"out:4:/proc/version/x", "Not a directory"},
      {"out:4:/proc/new", "/proc/new"}};
  assert_int_equal(symlink("loop", "loop"), 0);
  for (size_t i = 0; i < RN_COUNT(cases); i++)
    assert_exits(RUN_KERNEL("absent", "--arg=out:4:fine", "--arg", cases[i][0]), 1, cases[i][1]);
  assert_exits(RUN_KERNEL("copy_word", "--arg=out:4:twice", "--arg=out:4:./twice"), 2, "same file");
  assert_int_equal(count_files(), 1);
}

static void a_failure_touches_no_output(void **state) {
  (void)state;
  test_write_text("old", "precious");
  assert_exits(RUN_KERNEL("copy_word", "--arg=inout:old:old", "--arg=u64:0"), 1, "rein: ");
  assert_exits(RUN_KERNEL("copy_word", "--arg=out:4:old", "--arg=out:4:/dev/full"), 1, "No space");
  assert_exits(RUN("sh", "-c", "ulimit -f 4096; exec \"$@\"", "sh", TEST_REIN, "run", kernels,
                   ONE_THREAD_FLAGS, "--kernel=copy_word", "--arg=out:4:old",
                   "--arg=out:8000000:large"),
               1, "File too large");
  assert_file_equal("old", "precious", 8);
  assert_int_equal(count_files(), 1);
}

/* While the command is held up writing to the FIFO, a folder takes its last output's name. */
static void a_failure_at_the_last_moment_is_undone(void **state) {
  (void)state;
  static const char script[] = "timeout 60 sh -c 'mkdir late; cat' <fifo >/dev/null & exec \"$@\"";
  test_write_text("k.ptx", TEST_PTX_HEADER ".entry k(.param .u64 a, .param .u64 b, .param .u64 c,"
                                           ".param .u64 d) { ret; }");
  test_write_text("old", "precious");
  assert_int_equal(mkfifo("fifo", 0600), 0);
  for (int swaps = 0; swaps < 2; swaps++)
    if (renameat2(AT_FDCWD, "old", AT_FDCWD, "k.ptx", RENAME_EXCHANGE) != 0) skip();
  assert_exits(RUN("sh", "-c", script, "sh", TEST_REIN, "run", "k.ptx", "--kernel=k",
                   ONE_THREAD_FLAGS, "--arg=out:4000000:fifo", "--arg=out:4:old", "--arg=out:4:new",
                   "--arg=out:4:late"),
               1, "'late': Is a directory");
  assert_file_equal("old", "precious", 8);
  assert_int_equal(count_files(), 4);
}

static void links_and_modes_are_kept(void **state) {
  (void)state;
  struct stat about;
  umask(022);
  assert_int_equal(mkdir("folder", 0777) | symlink("../target", "folder/link"), 0);
  assert_exits(STORE("out:4:folder/link"), 0, "");
  assert_true(stat("target", &about) == 0 && (about.st_mode & 0777) == 0644);
  assert_int_equal(chmod("target", 0640), 0);
  assert_exits(STORE("out:5:folder/link"), 0, "");
  assert_file_equal("target", "done", 5);
  assert_true(stat("target", &about) == 0 && (about.st_mode & 0777) == 0640);
  assert_true(lstat("folder/link", &about) == 0 && S_ISLNK(about.st_mode));
  assert_int_equal(count_files(), 2);
}

static void stdout_and_fifos_are_written_in_place(void **state) {
  (void)state;
  assert_exits(
      STORE_IN_SHELL("{ printf 'it is '; \"$@\" --arg out:4:/dev/stdout" DONE "; printf .; } >log"),
      0, "");
  assert_file_equal("log", "it is done.", 11);
  assert_int_equal(mkfifo("fifo", 0600), 0);
  assert_exits(STORE_IN_SHELL("timeout 60 cat fifo >got & \"$@\" --arg out:4:fifo" DONE "; wait"),
               0, "");
  assert_file_equal("got", "done", 4);
}

int main(void) {
  const struct CMUnitTest on_each_device[] = {
      SCRATCH_TEST(numbers_arrive_exactly),
      SCRATCH_TEST(the_shape_reaches_the_kernel),
      SCRATCH_TEST(several_files_are_linked),
      SCRATCH_TEST(a_failure_touches_no_output),
  };
  /* These hardly depend on the device, and a GPU is slow to start in each new process. */
  const struct CMUnitTest on_the_cpu[] = {
      SCRATCH_TEST(bad_arguments_are_bad_usage),
      SCRATCH_TEST(arguments_that_do_not_fit_the_kernel_fail),
      SCRATCH_TEST(bad_shapes_are_refused),
      SCRATCH_TEST(paths_may_hold_colons_spaces_and_percent_signs),
      SCRATCH_TEST(empty_files_and_pipes_are_inputs),
      SCRATCH_TEST(unreadable_inputs_are_named),
      SCRATCH_TEST(unwritable_outputs_are_found_before_anything_runs),
      SCRATCH_TEST(a_failure_at_the_last_moment_is_undone),
      SCRATCH_TEST(links_and_modes_are_kept),
      SCRATCH_TEST(stdout_and_fifos_are_written_in_place),
  };
  setenv("REIN_DEVICE", "cpu", 0);
  bool is_cpu = test_find_device().kind == REIN_CPU;
  int failures = cmocka_run_group_tests(on_each_device, NULL, NULL);
  return failures + (is_cpu ? cmocka_run_group_tests(on_the_cpu, NULL, NULL) : 0);
}
