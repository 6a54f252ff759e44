/* rein run: NumPy files, globals, printing and timing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "support/command.h"
#include "support/device.h"

static const char ptx[] = TEST_PTX_HEADER
    ".visible .global .u32 step = 1;\n.visible .global .u32 table[2];\n"
    ".visible .entry keep(.param .u64 data) { ret; }\n"
    ".visible .entry add(.param .u64 data) { .reg .b64 p; .reg .b32 a, b;\n"
    "  ld.param.u64 p, [data]; ld.global.u32 a, [step]; ld.global.u32 b, [table+4];\n"
    "  add.u32 a, a, b; red.global.add.u32 [p], a; red.global.add.u32 [step], 100; ret; }\n";

#define RUN_KERNEL(name, ...)                                                                      \
  (test_write_text("k.ptx", ptx),                                                                  \
   RUN_REIN("run", "k.ptx", "--kernel", name, "--grid", "1", "--block", "1", __VA_ARGS__))

static void write_npy(const char *path, int version, const char *dictionary, const void *data,
                      size_t size) {
  char bytes[512] = "\x93NUMPY";
  size_t start = version == 1 ? 10 : 12, length = strlen(dictionary);
  bytes[6] = (char)version;
  bytes[8] = (char)length;
  snprintf(bytes + start, sizeof bytes - start, "%s", dictionary);
  memcpy(bytes + start + length, data, size);
  test_write_file(path, bytes, start + length + size);
}

#define HEADER(type, order, shape)                                                                 \
  "{'descr': '" type "', 'fortran_order': " order ", 'shape': " shape ", }  \n"

static void assert_prints(const test_result *result, const char *text) {
  assert_exits(result, 0, "");
  assert_string_equal(result->out, text);
}

static void every_way_of_saving_an_array_gives_the_same_one(void **state) {
  (void)state;
  const struct {
    int version;
    const char *header;
    int16_t values[6];
  } files[] = {{1, HEADER("<i2", "False", "(2, 3)"), {1, 2, 3, 4, 5, -1}},
               {2, HEADER("<i2", "True", "(2, 3)"), {1, 4, 2, 5, 3, -1}},
               {3, HEADER(">i2", "False", "(2L, 3L)"), {0x100, 0x200, 0x300, 0x400, 0x500, -1}},
               {1,
                "{\"shape\":(2,3),\"fortran_order\":True,\"descr\":\">i2\"}\n",
                {0x100, 0x400, 0x200, 0x500, 0x300, -1}}};
  for (size_t i = 0; i < RN_COUNT(files); i++) {
    write_npy("in.NPY", files[i].version, files[i].header, files[i].values, sizeof files[i].values);
    assert_prints(RUN_KERNEL("keep", "--arg", "inout:in.NPY:out.npy", "--print", "1"),
                  "1 2 3\n4 5 -1\n");
    assert_prints(RUN_KERNEL("keep", "--arg", "inout:out.npy:raw", "--print", "1"),
                  "1 2 3\n4 5 -1\n");
    assert_file_equal("raw", files[0].values, sizeof files[0].values);
  }
}

static void numpy_reads_what_is_written_and_writes_what_is_read(void **state) {
  (void)state;
  const char *python = "/usr/bin/python3";
  if (!test_file_exists(python) || RUN(python, "-c", "import numpy")->status != 0) skip();
  const char *array =
      "import numpy as n; a = (n.arange(24).reshape(2, 3, 4) * (1 + 2j)).astype('>c8').T; ";
  char script[512];
  snprintf(script, sizeof script, "%sn.save('a.npy', a)", array);
  assert_exits(RUN(python, "-c", script), 0, "");
  assert_exits(RUN_KERNEL("keep", "--arg", "inout:a.npy:b.npy"), 0, "");
  assert_exits(RUN_KERNEL("add", "--arg", "out:2x1xu32:c.npy"), 0, "");
  assert_exits(RUN_KERNEL("add", "--arg", "out:4:d.npy"), 0, "");
  snprintf(
      script, sizeof script,
      "%sprint((n.load('b.npy') == a).all(), n.load('c.npy').tolist(), n.load('d.npy').tolist())",
      array);
  assert_prints(RUN(python, "-c", script), "True [[1], [0]] [1, 0, 0, 0]\n");
}

static void a_bad_numpy_file_is_named_and_costs_no_output(void **state) {
  (void)state;
  const struct {
    const char *header, *words;
  } files[] = {{HEADER("<f4", "False", "(3,)"), "8 bytes"},
               {HEADER("<f4", "False", "(4611686018427387904, 4)"), "8 bytes"},
               {HEADER("|O", "False", "(1,)"), "objects"},
               {HEADER("<U2", "False", "(1,)"), "text"},
               {HEADER("<f4", "False", "(2"), "no shape"},
               {"{'descr': [('a', '<f4')], 'shape': (2,)}", "records"}};
  test_write_text("kept", "old");
  for (size_t i = 0; i < RN_COUNT(files); i++) {
    write_npy("bad.npy", 1, files[i].header, "12345678", 8);
    assert_exits(RUN_KERNEL("keep", "--arg", "inout:bad.npy:kept"), 1, files[i].words);
  }
  test_write_text("bad.npy", "just some raw bytes");
  assert_exits(RUN_KERNEL("keep", "--arg", "inout:bad.npy:kept"), 1, "not a NumPy file");
  assert_file_equal("kept", "old", 3);
}

static void floats_print_with_the_digits_that_give_them_back(void **state) {
  (void)state;
  test_write_file("f32", (float[]){0.1F, 100, -0.0F, 16777216, 1e-45F, -1 / 0.0F}, 24);
  assert_prints(RUN_KERNEL("keep", "--arg", "in:f32", "--print", "1:f32"),
                "0.1 100 -0 16777216 1e-45 -inf\n");
  test_write_file("half", (uint16_t[]){0x3c00, 0x2e66, 0x8001, 0x7e00}, 8);
  assert_prints(
      RUN_KERNEL("keep", "--arg", "in:half", "--print", "1:f16", "--print", "1:u16", "--json"),
      "{\"printed\": [[1, 0.1, -6e-08, \"nan\"], [15360, 11878, 32769, 32256]]}\n");
  test_write_file("bf16", (uint16_t[]){0x3f80, 0xc049}, 4);
  assert_prints(RUN_KERNEL("keep", "--arg", "in:bf16", "--print", "1:bf16"), "1 -3.14\n");
  assert_exits(RUN_KERNEL("keep", "--arg", "in:bf16", "--print", "1:f64"), 1, "whole number");
  assert_exits(RUN_KERNEL("keep", "--arg", "in:bf16", "--print", "1"), 2, "1:f32");
  assert_exits(RUN_KERNEL("keep", "--arg", "u64:0", "--print", "1"), 2, "not a buffer");
}

static void globals_are_set_and_printed(void **state) {
  (void)state;
  test_write_file("table", (uint32_t[]){0, 30}, 8);
  assert_prints(RUN_KERNEL("add", "--arg", "out:u32", "--set", "step=i32:5", "--set",
                           "table=in:table", "--print", "1", "--print", "step:u32"),
                "35\n105\n");
  assert_exits(RUN_KERNEL("add", "--arg", "out:u32", "--set", "step=u8:5"), 1, "the global has 4");
  assert_exits(RUN_KERNEL("add", "--arg", "out:u32", "--set", "step=in:table"), 1, "has 8 bytes");
  assert_exits(RUN_KERNEL("add", "--arg", "out:u32", "--set", "stop=u32:5"), 1, "step");
  assert_exits(RUN_KERNEL("add", "--arg", "out:u32", "--set", "step=5"), 2, "NAME=TYPE:NUMBER");
}

static void repeats_are_timed_and_change_no_result(void **state) {
  (void)state;
  test_write_file("word", &(uint32_t){7}, 4);
  const test_result *result = RUN_KERNEL("add", "--arg", "inout:word:word", "--repeat", "5");
  assert_exits(result, 0, "");
  assert_contains(result->out, "5 launches: median ");
  assert_file_equal("word", &(uint32_t){8}, 4);
  result = RUN_KERNEL("add", "--arg", "out:u32", "--repeat", "3", "--json");
  const char *median = strstr(result->out, "\"median\": ");
  assert_true(median && strtod(median + strlen("\"median\": "), NULL) > 0);
  assert_exits(RUN_KERNEL("add", "--arg", "out:u32", "--repeat", "-1"), 2, "whole number");
}

int main(void) {
  test_find_device();
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(every_way_of_saving_an_array_gives_the_same_one),
      SCRATCH_TEST(numpy_reads_what_is_written_and_writes_what_is_read),
      SCRATCH_TEST(a_bad_numpy_file_is_named_and_costs_no_output),
      SCRATCH_TEST(floats_print_with_the_digits_that_give_them_back),
      SCRATCH_TEST(globals_are_set_and_printed),
      SCRATCH_TEST(repeats_are_timed_and_change_no_result),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
