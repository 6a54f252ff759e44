/* The tuner's three little languages: expressions, parameters and its file. */
#include <jansson.h>

#include "measure/tuning/expression.h"
#include "measure/tuning/record.h"
#include "measure/tuning/space.h"
#include "measure/tuning/values.h"
#include "target.h"
#include "trace/json_string.h"

enum { MOST_LINES = 16 };

static rein_status length_of_name(const void *user, rn_span name, int64_t *value) {
  (void)user;
  *value = (int64_t)name.size;
  return REIN_OK;
}

static void evaluate(const char *text) {
  const rn_names names = {length_of_name, NULL};
  int64_t values[3];
  size_t count;
  bool is_sound = fuzz_succeeded(rn_expressions_evaluate(text, &names, 3, NULL, &count));
  rein_status status = rn_expressions_evaluate(text, &names, 3, values, &count);
  FUZZ_REQUIRE(is_sound ? status != REIN_ERROR_INVALID_VALUE : status != REIN_OK);
}

static void name_variants(const char *const *params) {
  RN_AT_EXIT(rn_space_free) rn_space space = {0};
  if (!fuzz_succeeded(rn_space_read(params, &space))) return;
  for (uint64_t number = 0, found; number < space.size; number = 3 * number + 1) {
    rn_point point;
    rn_space_point(&space, number, &point);
    FUZZ_REQUIRE(rn_space_find(&space, point.name, &found) && found == number);
  }
}

static void write_as_json(const char *text) {
  RN_AT_EXIT(rn_text_free) rn_text json = {0};
  rn_json_append_string(&json, text);
  json_auto_t *read = json_loads(json.data, JSON_DECODE_ANY, NULL);
  json_auto_t *given = json_string(text);
  FUZZ_REQUIRE(read && (!given || json_equal(read, given)));
}

void fuzz_expression(rn_span input) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes copy = {0};
  const char *lines[MOST_LINES + 2] = {0};
  FUZZ_REQUIRE(rn_span_copy(input, &copy) == REIN_OK);
  write_as_json(copy.data);
  char *rest = copy.data;
  for (size_t i = 0; i < MOST_LINES && (lines[i] = strsep(&rest, "\n")); i++) {
    evaluate(lines[i]);
    rn_format_pointed_to(lines[i]);
    name_variants(lines + (i > 0 ? i - 1 : 0));
    name_variants(lines + i);
  }
}

static bool rewrite(rn_span text, rn_text *again) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes lines = {0};
  if (!fuzz_succeeded(rn_records_open(text, "it", &lines))) return false;
  rn_text_printf(again, RN_TUNING_HEADING);
  rn_record record;
  for (char *at = lines.data; rn_record_next(&at, &record);)
    rn_record_write(&record, again);
  return true;
}

/* A mutant seldom has a right checksum, so each line gets one. */
static void sign_lines(rn_span input, rn_text *text) {
  rn_text_printf(text, RN_TUNING_HEADING);
  for (size_t start = 0, end = 0; end < input.size; end++) {
    if (input.data[end] != '\n') continue;
    size_t size = end - start > 8 ? end - start - 8 : 0;
    rn_key key = {0};
    rn_key_add(&key, input.data + start, size);
    rn_text_append(text, input.data + start, size);
    rn_text_printf(text, "%08x\n", (uint32_t)key.low);
    start = end + 1;
  }
}

void fuzz_tuning_file(rn_span input) {
  RN_AT_EXIT(rn_text_free) rn_text as_given = {0};
  RN_AT_EXIT(rn_text_free) rn_text signed_text = {0};
  RN_AT_EXIT(rn_text_free) rn_text once = {0};
  RN_AT_EXIT(rn_text_free) rn_text twice = {0};
  rewrite(input, &as_given);
  sign_lines(input, &signed_text);
  if (!rewrite((rn_span){signed_text.data, signed_text.size}, &once)) return;
  FUZZ_REQUIRE(rewrite((rn_span){once.data, once.size}, &twice) && !strcmp(once.data, twice.data));
}
