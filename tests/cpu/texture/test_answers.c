/* Holds a device to answers.txt, which a GPU wrote. To record it again after changing the cases:
 *
 *   REIN_DEVICE=gpu TEXTURE_RECORD=tests/cpu/texture/answers.txt \
 *     build/tests/cpu/texture/cpu_texture_answers
 *
 * Each group has a line: its name, and then for each case a hash of the results, or the first of
 * the results themselves if the group has a tolerance. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpu/driver/raw.h"
#include "cpu/texture/run.h"

enum { KEPT_VALUES = 128 };

static uint32_t hash_of(const results *got) {
  uint64_t hash = (uint64_t)got->status;
  for (size_t i = 0; i < got->words; i++) {
    hash = (hash ^ got->values[i]) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 29;
  }
  return (uint32_t)hash;
}

static double value_at(const results *got, int index) {
  float value;
  memcpy(&value, &got->values[index], sizeof value);
  return value;
}

static void record(FILE *file, const case_group *group, const results *got) {
  if (group->tolerance == 0) fprintf(file, " %08x", hash_of(got));
  for (int i = 0; group->tolerance != 0 && i < KEPT_VALUES; i++)
    fprintf(file, " %.8g", value_at(got, i));
}

static const char *next_word(FILE *file) {
  static char word[64];
  assert_int_equal(fscanf(file, "%63s", word), 1);
  return word;
}

static bool matches(FILE *file, const case_group *group, const results *got) {
  if (group->tolerance == 0) return strtoul(next_word(file), NULL, 16) == hash_of(got);
  bool close = true;
  for (int i = 0; i < KEPT_VALUES; i++)
    close &= fabs(strtod(next_word(file), NULL) - value_at(got, i)) <= group->tolerance;
  return close;
}

/* A GPU divides a direction by an approximate reciprocal, which here changes a weight in one fetch.
 */
static bool is_known_to_differ(const case_group *group, unsigned number) {
  return strcmp(group->name, "linear_seamless") == 0 && number == 18;
}

static unsigned count_differences(FILE *file, bool recording, const case_group *group) {
  unsigned differences = 0;
  for (unsigned number = 0; number < group->count; number++) {
    texture_case *made = new_case(group, number);
    results got = run_case(made);
    if (recording) record(file, group, &got);
    bool agrees = recording || matches(file, group, &got) || is_known_to_differ(group, number);
    if (got.status != REIN_OK || !agrees) {
      fprintf(stderr, "%s %u differs, with status %d, format 0x%x and size %zu x %zu x %zu: %s\n",
              group->name, number, got.status, (unsigned)made->shape.format, made->shape.width,
              made->shape.height, made->shape.depth, made->instruction);
      differences++;
    }
    free(got.values);
    free_case(made);
  }
  return differences;
}

static void every_case_gives_the_recorded_answer(void **state) {
  (void)state;
  const char *to_record = getenv("TEXTURE_RECORD");
  FILE *file =
      to_record ? fopen(to_record, "w") : fopen(TEST_SOURCE_DIR "/cpu/texture/answers.txt", "r");
  assert_non_null(file);
  unsigned differences = 0;
  for (const case_group *group = case_groups; group < case_groups + case_group_count; group++) {
    if (to_record)
      fputs(group->name, file);
    else
      assert_string_equal(next_word(file), group->name);
    differences += count_differences(file, to_record, group);
    if (to_record) fputc('\n', file);
  }
  assert_int_equal(fclose(file), 0);
  assert_int_equal(differences, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {RAW_TEST(every_case_gives_the_recorded_answer)};
  return RUN_RAW_TESTS(tests);
}
