#include "trace/traced.h"

#include <limits.h>
#include <stdlib.h>

static char program[PATH_MAX];

void play_if_asked(int argc, char **argv, const scene *scenes) {
  assert_non_null(realpath(argv[0], program));
  for (; argc == 2 && scenes->name; scenes++) {
    if (strcmp(argv[1], scenes->name) != 0) continue;
    test_device on = {0};
    assert_ok(rein_device_find(NULL, &on.device));
    assert_ok(rein_primary_retain(on.device, &on.context));
    assert_ok(rein_stream_create(on.context, REIN_STREAM(.label = "main"), &on.stream));
    on.driver = test_driver(on.device);
    scenes->play(&on);
    exit(0);
  }
  test_find_device();
}

const test_result *run_scene(const char *name, const char *setting, const char *another) {
  /* A scene's blocks all store one word, which on several threads TSan would report. */
  return RUN("env", "CMOCKA_TEST_ABORT=1", "REIN_CPU_THREADS=1", setting,
             another ? another : setting, program, name);
}

json_t *read_trace(const char *path) {
  json_error_t error;
  json_auto_t *trace = json_load_file(path, 0, &error);
  if (!trace) fail_msg("%s:%d: %s", path, error.line, error.text);
  return json_incref(json_object_get(trace, "traceEvents"));
}

json_t *trace_of(const char *name, const char *setting) {
  assert_exits(run_scene(name, "REIN_TRACE=t.json", setting), 0, "");
  return read_trace("t.json");
}

static const char *text_at(const json_t *event, const char *key) {
  return json_string_value(json_object_get(event, key));
}

static bool matches(const json_t *event, const char *category, const char *words) {
  return strcmp(text_at(event, "cat"), category) == 0 && strstr(text_at(event, "name"), words);
}

size_t count_events(const json_t *events, const char *category, const char *words) {
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(events); i++)
    count += matches(json_array_get(events, i), category, words);
  return count;
}

const json_t *find_event(const json_t *events, const char *category, const char *words) {
  for (size_t i = json_array_size(events); i--;)
    if (matches(json_array_get(events, i), category, words)) return json_array_get(events, i);
  fail_msg("no %s event has \"%s\" in its name", category, words);
  return NULL;
}

double number_at(const json_t *event, const char *key) {
  assert_true(json_is_number(json_object_get(event, key)));
  return json_number_value(json_object_get(event, key));
}

const char *arguments_of(const json_t *event) {
  static char text[512];
  text[json_dumpb(json_object_get(event, "args"), text, sizeof text - 1, JSON_COMPACT)] = '\0';
  return text;
}

const char *row_of(const json_t *events, const json_t *event) {
  for (size_t i = json_array_size(events); i--;) {
    const json_t *each = json_array_get(events, i);
    if (matches(each, "__metadata", "") && number_at(each, "tid") == number_at(event, "tid"))
      return text_at(json_object_get(each, "args"), "name");
  }
  return "";
}

void play_work(const test_device *on) {
  HOLD(rein_function, store, new_kernel(on->context, "store"));
  HOLD(rein_buffer, words, new_zeroed(on->stream, 4000));
  REIN_SCOPED(rein_stream, batched);
  REIN_SCOPED(rein_capture, capture);
  REIN_SCOPED(rein_graph, graph);
  REIN_SCOPED(rein_executable, executable);
  assert_ok(rein_upload(on->stream, words, 0, "1234567", 8));
  for (int i = 0; i < 4; i++) {
    if (i == 2) assert_ok(rein_capture_begin(on->stream, &capture));
    assert_ok(rein_launch(on->stream, store, ONE_THREAD, REIN_ARGS(words, i)));
  }
  assert_ok(rein_capture_end(&capture, &graph));
  assert_ok(rein_graph_instantiate(graph, &executable));
  assert_ok(rein_executable_launch(executable, on->stream));
  assert_int_equal(read_word(on->stream, words, 0), 3);

  assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  assert_ok(rein_stream_set_label(batched, "second \"stream\""));
  for (int i = 1; i <= 200; i++) {
    assert_ok(rein_launch(batched, store, REIN_LAUNCH(.grid = REIN_DIM(2, 3), .block = REIN_DIM(4)),
                          REIN_ARGS(words, i)));
    if (i % 10 == 0) assert_ok(rein_stream_synchronize(batched));
  }
}
