/* Runs each kernel of cases.tsv through `rein run`, and compares with what a GPU wrote. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/command.h"
#include "support/device.h"

#define FOLDER TEST_SOURCE_DIR "/system/reference"
enum { WORDS = 4096, MAX_CASES = 64, FIELD = 32 };

typedef struct reference {
  char name[FIELD], grid[FIELD], block[FIELD], shared[FIELD], comparison[FIELD];
  void *scratch;
} reference;

static uint32_t *read_words(const char *path) {
  size_t size;
  void *words = test_read_file(path, &size);
  assert_int_equal(size, WORDS * sizeof(uint32_t));
  return words;
}

static bool close_as_floats(uint32_t a_bits, uint32_t b_bits) {
  float a, b;
  memcpy(&a, &a_bits, sizeof a);
  memcpy(&b, &b_bits, sizeof b);
  return a == b ||
         (isfinite(a) && isfinite(b) && fabsf(a - b) <= 1e-5F * fmaxf(fabsf(a), fabsf(b)));
}

static void matches_the_gpu(void **state) {
  const reference *r = *state;
  static const char input[] = "in:" FOLDER "/input.bin";
  char path[sizeof FOLDER + 2 * FIELD];
  snprintf(path, sizeof path, "%s/%s.ptx", FOLDER, r->name);
  assert_exits(RUN_REIN("run", path, "--kernel", r->name, "--grid", r->grid, "--block", r->block,
                        "--shared", r->shared, "--arg", input, "--arg", "out:16384:out.bin",
                        "--arg", "i32:4096"),
               0, "");
  snprintf(path, sizeof path, "%s/%s.out", FOLDER, r->name);
  uint32_t *found = read_words("out.bin"), *expected = read_words(path);
  bool exact = strcmp(r->comparison, "exact") == 0;
  for (size_t i = 0; i < WORDS; i++)
    if (found[i] != expected[i] && (exact || !close_as_floats(found[i], expected[i])))
      fail_msg("word %zu is 0x%08x, and the GPU gave 0x%08x", i, found[i], expected[i]);
  free(found);
  free(expected);
}

static int enter(void **state) {
  return test_scratch_enter(&((reference *)*state)->scratch);
}

static int leave(void **state) {
  return test_scratch_leave(&((reference *)*state)->scratch);
}

static bool read_row(FILE *table, reference *r) {
  return fscanf(table, "%31s %31s %31s %31s %31s", r->name, r->grid, r->block, r->shared,
                r->comparison) == 5;
}

int main(void) {
  static reference heading, references[MAX_CASES];
  static struct CMUnitTest tests[MAX_CASES];
  setenv("REIN_DEVICE", "cpu", 0);
  test_find_device();
  FILE *table = fopen(FOLDER "/cases.tsv", "r");
  assert_true(table && read_row(table, &heading));
  size_t count = 0;
  for (reference *r = references; count < MAX_CASES && read_row(table, r); r++)
    tests[count++] = (struct CMUnitTest){r->name, matches_the_gpu, enter, leave, r};
  assert_true(count > 0 && feof(table));
  fclose(table);
  return _cmocka_run_group_tests("reference", tests, count, NULL, NULL);
}
