#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/thread.h"
#include "support/command.h"
#include "toolkit/toolkit.h"
#include "trace/traced.h"

static void play_ranges(const test_device *on) {
  HOLD(rein_function, scale, new_kernel(on->context, "scale"));
  assert_true(rein_profiler_attached());
  rein_profiler_pop();
  rein_profiler_push("\"},\\ %s \n\x01 \xc3\xa9 \xff\xed\xa0\x80");
  assert_ok(rein_launch(on->stream, scale, ONE_THREAD, REIN_ARGS(rein_arg_address(0), 0)));
  assert_ok(rein_stream_synchronize(on->stream));
  rein_profiler_mark(NULL);
  rein_profiler_pop();
}

static void play_compiles(const test_device *on) {
  for (int i = 0; i < 2; i++) {
    REIN_SCOPED(rein_module, module);
    assert_ok(rein_module_load_source(on->context, "__global__ void k() {}", NULL, &module));
  }
}

static void play_until_killed(const test_device *on) {
  play_work(on);
  rn_sleep_ns(600 * RN_NS_PER_MS);
  assert_ok(rein_stream_synchronize(on->stream));
  raise(SIGKILL);
}

static void play_fork_and_exec(const test_device *on) {
  (void)on;
  rein_profiler_mark("parent");
  if (fork() == 0) {
    rein_profiler_mark("child");
    exit(0);
  }
  wait(NULL);
  if (fork() == 0) execl("/proc/self/exe", "/proc/self/exe", "ranges", NULL);
  wait(NULL);
}

static void mark_often(void *user, unsigned index) {
  (void)user, (void)index;
  for (int i = 0; i < 10000; i++)
    rein_profiler_mark("busy");
}

static void play_threads(const test_device *on) {
  (void)on;
  run_threads(4, mark_often, NULL);
}

static void play_on_a_full_disk(const test_device *on) {
  signal(SIGXFSZ, SIG_IGN);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){600000, 600000}), 0);
  play_threads(on);
}

static const scene scenes[] = {{"work", play_work},           {"ranges", play_ranges},
                               {"compiles", play_compiles},   {"killed", play_until_killed},
                               {"fork", play_fork_and_exec},  {"threads", play_threads},
                               {"full", play_on_a_full_disk}, {0}};

static void all_work_is_there_on_its_stream(void **state) {
  (void)state;
  json_auto_t *events = trace_of("work", NULL);
  if (count_events(events, "note", "from events")) skip();
  const json_t *last = find_event(events, "kernel", "store");
  assert_int_equal(count_events(events, "kernel", "store"), 204);
  assert_int_equal(count_events(events, "note", ""), 0);
  assert_contains(arguments_of(last), "\"grid\":[2,3,1],\"block\":[4,1,1]");
  assert_contains(row_of(events, last), ": second \"stream\"");
  assert_contains(row_of(events, find_event(events, "copy", "upload")), ": main");
  assert_contains(arguments_of(find_event(events, "copy", "upload")), "\"bytes\":8");
  assert_contains(arguments_of(find_event(events, "copy", "download")), "\"bytes\":4");
  assert_contains(arguments_of(find_event(events, "copy", "fill")), "\"bytes\":4000");
  assert_true(count_events(events, "wait", "stream") >= 20);
  assert_true(count_events(events, "pool", "device pool") > 0);
}

static void ranges_hold_their_work_and_their_text(void **state) {
  (void)state;
  json_auto_t *events = trace_of("ranges", NULL);
  const json_t *begin = find_event(events, "range", "\"},\\ %s \n\x01 \xc3\xa9 \xef\xbf\xbd");
  const json_t *end = find_event(events, "range", ""), *kernel = find_event(events, "kernel", "");
  const double clock_error_us = 500;
  assert_int_equal(count_events(events, "range", ""), 2);
  assert_int_equal(count_events(events, "mark", ""), 1);
  assert_string_equal(json_string_value(json_object_get(kernel, "name")), "scale");
  assert_true(number_at(kernel, "dur") > 0);
  assert_true(number_at(begin, "ts") < number_at(kernel, "ts") + clock_error_us);
  assert_true(number_at(kernel, "ts") + number_at(kernel, "dur") <
              number_at(end, "ts") + clock_error_us);
}

static void compiles_and_cache_hits_differ(void **state) {
  (void)state;
  if (rn_tool_find(RN_TOOL_NVRTC, 0, NULL, &(rn_tool){0}) != REIN_OK) skip();
  json_auto_t *events = trace_of("compiles", "REIN_CACHE_DIR=cache");
  assert_int_equal(count_events(events, "compile", "compile"), 1);
  assert_int_equal(count_events(events, "compile", "load"), 2);
  assert_contains(arguments_of(find_event(events, "compile", "cache hit")), "source.cu");
}

static void a_killed_program_leaves_a_whole_trace(void **state) {
  (void)state;
  test_write_text("t.json", "older");
  assert_exits(run_scene("killed", "REIN_TRACE=t.json", NULL), 128 + SIGKILL, "");
  json_auto_t *events = read_trace("t.json");
  assert_true(count_events(events, "kernel", "store") >= 202);
}

static void assert_one_other_trace(const char *pattern, size_t count) {
  glob_t found;
  size_t ranges = 0;
  assert_int_equal(glob(pattern, 0, NULL, &found), 0);
  assert_int_equal(found.gl_pathc, count);
  for (size_t i = 0; i < count; i++) {
    json_auto_t *events = read_trace(found.gl_pathv[i]);
    ranges += count_events(events, "range", "");
  }
  globfree(&found);
  assert_int_equal(ranges, 2);
}

static void each_process_has_a_file_of_its_own(void **state) {
  (void)state;
  json_auto_t *events = trace_of("fork", NULL);
  assert_int_equal(count_events(events, "mark", ""), 1);
  assert_one_other_trace("t.json.*.json", 1);
  assert_int_equal(mkdir("%s %p", 0700), 0);
  assert_exits(run_scene("fork", "REIN_TRACE=%s %p", NULL), 0, "");
  assert_one_other_trace("%s %p/rein-*.json", 2);
}

static void threads_lose_nothing_and_a_full_disk_only_the_end(void **state) {
  (void)state;
  json_auto_t *all = trace_of("threads", NULL), *some = trace_of("full", NULL);
  assert_int_equal(count_events(all, "mark", "busy"), 40000);
  assert_in_range(count_events(some, "mark", "busy"), 1000, 10000);
}

static void a_pipe_gets_the_same(void **state) {
  (void)state;
  const test_result *result =
      RUN("sh", "-c", "REIN_TRACE=/dev/stdout /proc/$PPID/exe ranges | cat >piped.json");
  assert_exits(result, 0, "");
  json_auto_t *events = read_trace("piped.json");
  assert_int_equal(count_events(events, "kernel", "scale"), 1);
}

static void a_trace_that_cannot_be_written_is_an_error(void **state) {
  (void)state;
  assert_exits(RUN("env", "REIN_TRACE=missing/t.json", TEST_REIN, "run",
                   (TEST_SOURCE_DIR "/support/kernels.ptx"), "--kernel=nothing", "--grid=1",
                   "--block=1"),
               1, "REIN_TRACE: cannot write \"missing/t.json\"");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(all_work_is_there_on_its_stream),
      SCRATCH_TEST(ranges_hold_their_work_and_their_text),
      SCRATCH_TEST(compiles_and_cache_hits_differ),
      SCRATCH_TEST(a_killed_program_leaves_a_whole_trace),
      SCRATCH_TEST(each_process_has_a_file_of_its_own),
      SCRATCH_TEST(threads_lose_nothing_and_a_full_disk_only_the_end),
      SCRATCH_TEST(a_pipe_gets_the_same),
      SCRATCH_TEST(a_trace_that_cannot_be_written_is_an_error),
  };
  play_if_asked(argc, argv, scenes);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
