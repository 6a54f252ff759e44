#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/tuning/store.h"
#include "runtime/device/backend.h"
#include "support/command.h"
#include "support/device.h"

#define FORMAT_1 TEST_SOURCE_DIR "/measure/tuning/format_1.tuning"

static rein_status add(const char *path, uint64_t code, uint64_t ns, bool replaces) {
  RN_AT_EXIT(rn_text_free) rn_text line = {0};
  const rn_record record = {{code, 0}, "p", "A=1", REIN_VARIANT_TIMED, .ns = ns, .reason = ""};
  rn_record_write(&record, &line);
  return rn_store_add(path, &line, replaces ? &record : NULL);
}

/* The sum of the records' times. */
static uint64_t total_of(const char *path) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes lines = {0};
  uint64_t total = 0;
  rn_record record;
  assert_ok(rn_store_read(path, &lines));
  for (char *at = lines.data; rn_record_next(&at, &record);)
    total += record.ns;
  return total;
}

/* That file is never to be changed. */
static void format_1_reads_whole(void **state) {
  (void)state;
  RN_AT_EXIT(rn_bytes_free) rn_bytes lines = {0};
  RN_AT_EXIT(rn_text_free) rn_text seen = {0};
  rn_record record;
  assert_ok(rn_store_read(FORMAT_1, &lines));
  for (char *at = lines.data; rn_record_next(&at, &record);)
    rn_text_printf(&seen, "%s|%s|%d|%.8s;", record.problem, record.variant, record.kind,
                   record.reason);
  assert_string_equal(seen.data, "N=4 é\t%||9|;N=4 é\t%|MODE=0|1|;N=4 é\t%|MODE=1|2|;"
                                 "N=4 é\t%|MODE=2|3|argument;N=4 é\t%|MODE=3|4|\"k.cu\" d;"
                                 "N=4 é\t%|MODE=0|1|;N=4 é\t%|MODE=0|8|;");
}

/* Nor is this one, so its keys must go on being those of that code, shape and device. */
static void shipped_results_are_still_found(void **state) {
  (void)state;
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_tuner, tuner);
  const rein_source code = {.text = TEST_PTX_HEADER ".visible .entry k() { ret; }\n"};
  rein_search_result result = REIN_SEARCH_RESULT_INIT;
  rn_device *device;
  size_t size;
  char *shipped = test_read_file(TEST_SOURCE_DIR "/measure/tuning/shipped.tuning", &size);
  assert_ok(rn_device_get((rein_device){REIN_CPU, 0}, &device));
  device->multiprocessors = 16;
  assert_ok(rein_primary_retain(device->id, &context));
  assert_ok(rein_stream_create(context, NULL, &stream));
  assert_ok(rein_tuner_create(
      context,
      REIN_TUNER(.source = &code, .kernel = "k", .params = REIN_STRINGS("BLOCK=32"), .grid = "1",
                 .block = "BLOCK", .file = "none", .imported = shipped, .imported_size = size),
      &tuner));
  free(shipped);
  assert_ok(rein_tuner_search(tuner, stream, "N=1", REIN_NO_ARGS, NULL, &result));
  assert_int_equal(result.timed, 0);
}

static void a_file_as_an_editor_saves_it_reads_and_grows(void **state) {
  (void)state;
  size_t size;
  char *plain = test_read_file(FORMAT_1, &size);
  const struct {
    const char *mark;
    bool is_wide;
  } forms[] = {{"", false}, {"\xef\xbb\xbf", false}, {"\xff\xfe", true}};
  for (size_t form = 0; form < RN_COUNT(forms); form++) {
    RN_AT_EXIT(rn_text_free) rn_text saved = {0};
    rn_text_printf(&saved, "%s", forms[form].mark);
    for (size_t i = 0; i + 1 < size; i++) {
      if (plain[i] == '\n') rn_text_append(&saved, "\r", 1 + forms[form].is_wide);
      rn_text_append(&saved, (char[]){plain[i], 0}, 1 + forms[form].is_wide);
    }
    test_write_file("saved", saved.data, saved.size);
    assert_int_equal(total_of("saved"), total_of(FORMAT_1));
    assert_ok(add("saved", 1, 5, false));
    assert_int_equal(total_of("saved"), total_of(FORMAT_1) + 5);
  }
  free(plain);
}

static void damage_costs_only_its_own_line(void **state) {
  (void)state;
  size_t size;
  assert_ok(add("file", 1, 1, false));
  assert_ok(add("file", 1, 20, false));
  assert_ok(add("file", 1, 300, false));
  char *text = test_read_file("file", &size);
  strstr(text, "\t20\t")[1] = '9';
  test_write_file("file", text, size - 5);
  free(text);
  assert_ok(add("file", 1, 4000, false));
  assert_int_equal(total_of("file"), 4001);
}

static void a_later_format_is_left_alone(void **state) {
  (void)state;
  test_write_text("file", "rein tuning 12\n");
  assert_fails(add("file", 1, 1, false), REIN_ERROR_NOT_SUPPORTED,
               "\"rein tuning 12\"; update rein");
  assert_file_equal("file", "rein tuning 12\n", 15);
}

/* One of them keeps replacing the whole file, as an export does. */
static void writers_in_many_processes_lose_nothing(void **state) {
  (void)state;
  enum { WRITERS = 6, RECORDS = 100 };
  for (uint64_t writer = 0; writer < WRITERS; writer++) {
    if (fork() != 0) continue;
    for (int i = 0; i < RECORDS; i++)
      if (add("file", writer, 1, writer == 0) != REIN_OK) _exit(1);
    _exit(0);
  }
  for (int status; wait(&status) > 0;)
    assert_int_equal(status, 0);
  assert_int_equal(total_of("file"), (WRITERS - 1) * RECORDS + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(format_1_reads_whole),
      SCRATCH_TEST(a_file_as_an_editor_saves_it_reads_and_grows),
      SCRATCH_TEST(damage_costs_only_its_own_line),
      SCRATCH_TEST(a_later_format_is_left_alone),
      SCRATCH_TEST(writers_in_many_processes_lose_nothing),
      SCRATCH_TEST(shipped_results_are_still_found),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
