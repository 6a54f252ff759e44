/* rein and the process around it. Each test's first use of rein is in a new process. */
#include <fenv.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/command.h"
#include "support/suite.h"

static const test_device *start(void) {
  void *state;
  test_device_setup(&state);
  return state;
}

static uint64_t blocked_signals(const char *status_path) {
  char *status = test_read_file(status_path, NULL);
  const char *line = strstr(status, "SigBlk:");
  uint64_t mask = line ? strtoull(line + strlen("SigBlk:"), NULL, 16) : 0;
  free(status);
  return mask;
}

static void check_threads(void) {
  const uint64_t usual = 1U << (SIGINT - 1) | 1U << (SIGTERM - 1) | 1U << (SIGUSR1 - 1);
  uint64_t before = blocked_signals("/proc/self/status");
  glob_t threads;
  assert_int_equal(glob("/proc/self/task/*/status", 0, NULL, &threads), 0);
  assert_int_equal(threads.gl_pathc, 1);
  globfree(&threads);
  const test_device *on = start();
  assert_context_works(on->context);
  assert_int_equal(blocked_signals("/proc/self/status"), before);
  if (on->device.kind == REIN_GPU) return; /* the driver's threads are its own affair */
  size_t deaf = 0;
  assert_int_equal(glob("/proc/self/task/*/status", 0, NULL, &threads), 0);
  for (size_t i = 0; i < threads.gl_pathc; i++)
    deaf += (blocked_signals(threads.gl_pathv[i]) & usual) == usual;
  assert_true(deaf + 1 >= threads.gl_pathc);
  globfree(&threads);
}

static void check_rounding(void) {
  fesetround(FE_UPWARD);
  const test_device *on = start();
  HOLD(rein_function, add, new_kernel(on->context, "add_floats"));
  HOLD(rein_buffer, out, new_zeroed(on->stream, 4));
  assert_ok(rein_launch(on->stream, add, ONE_THREAD, REIN_ARGS(out, 1.0F, 0x1p-30F)));
  assert_int_equal(read_word(on->stream, out, 0), 0x3f800000);
  assert_int_equal(rein_arg_f16(1 + 0x1p-20).value, 0x3c00);
  assert_int_equal(fegetround(), FE_UPWARD);
}

static void fail_a_release(void) {
  const test_device *on = start();
  rein_stream stream = new_stream(on->context), copy = stream;
  assert_ok(rein_stream_release(&stream));
  assert_fails(rein_stream_release(&copy), REIN_ERROR_STALE_HANDLE, "stream");
}

static rein_buffer released_at_exit;

static rein_stream released_by_destructor;

__attribute__((destructor)) static void release_in_static_destructor(void) {
  if (released_by_destructor.id && rein_stream_release(&released_by_destructor) != REIN_OK)
    _exit(EXIT_FAILURE);
}

static void release_at_exit(void) {
  if (rein_buffer_release(&released_at_exit) != REIN_OK) _exit(EXIT_FAILURE);
}

/* The handler is registered first, so it runs after the driver's own. */
static void exit_with_live_objects(void) {
  assert_int_equal(atexit(release_at_exit), 0);
  const test_device *on = start();
  released_at_exit = new_zeroed(on->stream, 4096);
  released_by_destructor = new_stream(on->context);
  fill_words(released_by_destructor, new_buffer(released_by_destructor, 4, REIN_MEMORY_DEVICE), 1);
  rein_function nothing = new_kernel(on->context, "nothing");
  for (int i = 0; i < 100; i++)
    assert_ok(rein_launch(on->stream, nothing, ONE_THREAD, REIN_NO_ARGS));
}

static pthread_key_t buffer_key;

/* The first round of destructors ends rein's own state for the thread, so this waits for the
 * second.
 */
static void release_with_thread(void *slot) {
  static _Thread_local bool has_waited;
  if (has_waited)
    assert_ok(rein_buffer_release(slot));
  else
    pthread_setspecific(buffer_key, slot);
  has_waited = true;
}

static void leave_buffer_to_destructor(void *user, unsigned index) {
  static rein_buffer slots[4];
  const test_device *on = user;
  slots[index] = new_zeroed(on->stream, 64);
  for (uint32_t i = 0; i < 200; i++)
    fill_words(on->stream, slots[index], i);
  pthread_setspecific(buffer_key, &slots[index]);
}

static void release_in_thread_destructors(void) {
  const test_device *on = start();
  size_t before, after;
  assert_ok(rein_live_handles(&before, NULL, 0, NULL));
  assert_int_equal(pthread_key_create(&buffer_key, release_with_thread), 0);
  for (int round = 0; round < 3; round++)
    run_threads(4, leave_buffer_to_destructor, (void *)on);
  assert_ok(rein_live_handles(&after, NULL, 0, NULL));
  assert_int_equal(after, before);
  assert_context_works(on->context);
}

static void act_as_forked_child(test_device on, rein_buffer buffer) {
  rein_device device;
  rein_context context;
  rein_stream stream;
  uint32_t word;
  assert_fails(rein_device_find("cpu", &device), REIN_ERROR_FORKED, "fork");
  assert_fails(rein_primary_retain(on.device, &context), REIN_ERROR_FORKED, "fork");
  assert_fails(rein_stream_create(on.context, NULL, &stream), REIN_ERROR_FORKED, "fork");
  assert_fails(rein_download(on.stream, &word, buffer, 0, 4), REIN_ERROR_FORKED, "fork");
  assert_ok(rein_buffer_release(&buffer));
  assert_ok(rein_stream_release(&on.stream));
  assert_ok(rein_context_release(&on.context));
  assert_int_equal(buffer.id | on.stream.id | on.context.id, 0);
}

static void assert_child_succeeds(pid_t child) {
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void fork_after_use(void) {
  const test_device *on = start();
  HOLD(rein_buffer, buffer, new_zeroed(on->stream, 4));
  test_gate *gate = test_gate_shut(on->stream);
  fill_words(on->stream, buffer, 4);
  pid_t child = fork();
  if (child == 0) {
    act_as_forked_child(*on, buffer);
    _exit(EXIT_SUCCESS);
  }
  assert_child_succeeds(child);
  test_gate_open(gate);
  assert_int_equal(read_word(on->stream, buffer, 0), 4);
}

static void fork_before_use(void) {
  pid_t child = fork();
  if (child == 0) {
    assert_context_works(start()->context);
    _exit(EXIT_SUCCESS);
  }
  assert_child_succeeds(child);
}

#define ROLE(function)                                                                             \
  { #function, function }
static const struct {
  const char *name;
  void (*act)(void);
} roles[] = {ROLE(check_threads),
             ROLE(check_rounding),
             ROLE(fail_a_release),
             ROLE(exit_with_live_objects),
             ROLE(fork_after_use),
             ROLE(fork_before_use),
             ROLE(release_in_thread_destructors)};

static int act(const char *name) {
  setenv("CMOCKA_TEST_ABORT", "1", 1); /* or else cmocka explains no failure outside a test */
  for (size_t i = 0; i < RN_COUNT(roles); i++) {
    if (strcmp(name, roles[i].name) != 0) continue;
    roles[i].act();
    return EXIT_SUCCESS;
  }
  return EXIT_FAILURE;
}

static const test_result *play(const char *role) {
  const test_result *result = RUN("/proc/self/exe", role);
  assert_exits(result, 0, "");
  return result;
}

static void threads_start_on_first_need_with_signals_blocked(void **state) {
  (void)state;
  play("check_threads");
}

static void the_callers_rounding_mode_changes_no_result(void **state) {
  (void)state;
  play("check_rounding");
}

static void nothing_is_printed_unless_rein_log_asks(void **state) {
  (void)state;
  setenv("REIN_LOG", "error", 1);
  const test_result *result = play("fail_a_release");
  assert_contains(result->err, "stream");
  assert_string_equal(result->out, "");
  unsetenv("REIN_LOG");
  result = play("fail_a_release");
  assert_string_equal(result->err, "");
  assert_string_equal(result->out, "");
}

static void a_process_may_exit_with_objects_and_work_outstanding(void **state) {
  (void)state;
  assert_string_equal(play("exit_with_live_objects")->err, "");
}

static void a_thread_local_destructor_may_release(void **state) {
  (void)state;
  assert_string_equal(play("release_in_thread_destructors")->err, "");
}

static void a_forked_child_is_told_so_and_harms_nothing(void **state) {
  (void)state;
  play("fork_after_use");
}

static void a_child_forked_before_first_use_works(void **state) {
  (void)state;
  play("fork_before_use");
}

int main(int argc, char **argv) {
  if (argc > 1) return act(argv[1]);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_start_on_first_need_with_signals_blocked),
      cmocka_unit_test(the_callers_rounding_mode_changes_no_result),
      cmocka_unit_test(nothing_is_printed_unless_rein_log_asks),
      cmocka_unit_test(a_process_may_exit_with_objects_and_work_outstanding),
      cmocka_unit_test(a_thread_local_destructor_may_release),
      cmocka_unit_test(a_forked_child_is_told_so_and_harms_nothing),
      cmocka_unit_test(a_child_forked_before_first_use_works),
  };
  return RUN_IDLE_TESTS(tests);
}
