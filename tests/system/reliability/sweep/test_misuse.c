/* Every public function, with each mistake in each argument and in each state of the process. */
#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/reliability/sweep/calls.h"

#define MISTAKE_ROW(name, status) {#name, status},
static const struct {
  const char *name;
  rein_status status;
} mistakes[] = {MISTAKES(MISTAKE_ROW)};

static bool is_listed(const char *name, size_t length) {
  for (const call *which = calls; which->name; which++)
    if (strlen(which->name) == length && strncmp(which->name, name, length) == 0) return true;
  return false;
}

/* How many functions that return a status the header declares. */
static size_t check_header(const char *path) {
  char *header = test_read_file(path, NULL);
  size_t count = 0;
  for (const char *at = header; (at = strstr(at, " rein_status"));) {
    at += strlen(" rein_status");
    at += strspn(at, " \n");
    size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (strncmp(at, "rein_", 5) != 0 || at[length] != '(') continue;
    count++;
    if (!is_listed(at, length)) complain("calls.def lacks %.*s", (int)length, at);
  }
  free(header);
  return count;
}

static void every_function_is_listed(void **state) {
  (void)state;
  glob_t headers;
  size_t count = 0;
  assert_int_equal(glob(TEST_SOURCE_DIR "/../include/rein/*.h", 0, NULL, &headers), 0);
  for (size_t i = 0; i < headers.gl_pathc; i++)
    count += check_header(headers.gl_pathv[i]);
  globfree(&headers);
  assert_true(count > 100);
}

static void complain_of(const dry_run *known, const char *circumstance, rein_status status) {
  complain("%s, with %s, gives %s: %s", known->call->name, circumstance, rein_status_name(status),
           status ? rein_last_error()->message : "");
}

static bool is_release(const dry_run *known) {
  return strstr(known->call->name, "_release") != NULL;
}

static _Thread_local const char *entry_reached;

static void note_entry(const char *entry) {
  if (strcmp(entry, "cuCtxGetId") != 0) entry_reached = entry;
}

static rein_status make_watched(const dry_run *known, mistake made, unsigned argument) {
  entry_reached = NULL;
  before_driver_call = note_entry;
  rein_status status = call_make(known->call, made, argument);
  before_driver_call = NULL;
  return status;
}

/* Once a context is lost, a release succeeds, and another call says why unless it needs no device.
 */
static bool suits_lost_context(const dry_run *known, rein_status status, rein_status cause) {
  if (status == cause) return !is_release(known) || strstr(known->call->name, "_try_");
  return status == known->status && (is_release(known) || !entry_reached);
}

static bool suits_mistake(const dry_run *known, mistake made, rein_status status) {
  rein_status wanted = mistakes[made].status;
  if (made == MISTAKE_BEFORE_RESET) return suits_lost_context(known, status, wanted);
  if (wanted == AS_WITHOUT) return status == known->status;
  return wanted == ANY_FAILURE ? status != REIN_OK : status == wanted;
}

static void try_mistake(const dry_run *known, mistake made, unsigned argument) {
  if (made == MISTAKE_BEFORE_RESET) {
    sample_id aged = known->arguments[argument].sample;
    if (aged == SAMPLE_image || aged == SAMPLE_library) return; /* they have no context */
    sample_in(WORLD_PAST, known->arguments[argument].sample);
    assert_ok(rein_primary_reset(CPU));
  }
  call_prepare(known);
  rein_status status = make_watched(known, made, argument);
  if (!suits_mistake(known, made, status)) complain_of(known, mistakes[made].name, status);
  call_finish();
}

static void for_each_call(void (*try)(const dry_run *known)) {
  for (const call *which = calls; which->name; which++) {
    dry_run known = call_dry_run(which);
    try(&known);
    bool active;
    assert_ok(rein_primary_state(CPU, &active, NULL));
    if (active) fail_msg("%s leaks the context", which->name);
  }
}

static void try_each_mistake(const dry_run *known) {
  if (known->status != known->call->status && known->status != REIN_ERROR_NO_COMPILER)
    complain_of(known, "good arguments", call_make(known->call, MISTAKE_NONE, 0));
  call_finish();
  for (unsigned i = 0; i < known->argument_count; i++)
    for (mistake made = 0; made < MISTAKE_COUNT; made++)
      if (known->arguments[i].mistakes & 1U << made) try_mistake(known, made, i);
}

static void a_bad_argument_is_an_error(void **state) {
  (void)state;
  for_each_call(try_each_mistake);
}

static bool takes_handle(const dry_run *known) {
  for (unsigned i = 0; i < known->argument_count; i++)
    if (known->arguments[i].mistakes & MISTAKE_BIT(FORGED_HANDLE)) return true;
  return false;
}

static void try_after(const dry_run *known, rein_status cause) {
  rein_status status = make_watched(known, MISTAKE_NONE, 0);
  if (!suits_lost_context(known, status, cause))
    complain_of(known, rein_status_name(cause), status);
  call_finish();
}

static void try_after_foreign_reset(const dry_run *known) {
  if (!takes_handle(known)) return;
  call_prepare(known);
  assert_ok(wrapped_driver()->cuDevicePrimaryCtxReset(0));
  try_after(known, REIN_ERROR_CONTEXT_IS_DESTROYED);
}

static void a_reset_by_another_library_is_an_error(void **state) {
  (void)state;
  for_each_call(try_after_foreign_reset);
}

static void try_after_fault(const dry_run *known) {
  if (!takes_handle(known)) return;
  call_prepare(known);
  assert_ok(rein_launch(THE(stream), THE(function), ONE_THREAD, REIN_ARGS(rein_arg_address(0), 1)));
  assert_fails(rein_stream_synchronize(THE(stream)), REIN_ERROR_ILLEGAL_ADDRESS, "add");
  try_after(known, REIN_ERROR_ILLEGAL_ADDRESS);
}

static void a_kernels_fault_is_reported_by_later_calls(void **state) {
  (void)state;
  for_each_call(try_after_fault);
}

static void make_in_callback(void *user) {
  const dry_run *known = user;
  rein_status status = make_watched(known, MISTAKE_NONE, 0);
  bool may_be_refused = !is_release(known) || strstr(known->call->name, "_try_");
  if (status != known->status && !(may_be_refused && status == REIN_ERROR_NOT_PERMITTED))
    complain_of(known, "a callback around it", status);
  if (entry_reached) complain("%s calls %s in a callback", known->call->name, entry_reached);
}

static void try_in_callback(const dry_run *known) {
  call_prepare(known);
  rein_stream stream = *(rein_stream *)sample_in(WORLD_OTHER, SAMPLE_stream);
  assert_ok(rein_stream_callback(stream, make_in_callback, (void *)known));
  assert_ok(rein_stream_synchronize(stream));
  call_finish();
}

static void no_call_reaches_the_driver_from_a_host_callback(void **state) {
  (void)state;
  for_each_call(try_in_callback);
}

static void try_in_child(const dry_run *known) {
  call_prepare(known);
  pid_t child = fork();
  if (child == 0) {
    complaints = 0;
    rein_status status = make_watched(known, MISTAKE_NONE, 0);
    bool is_pure = strstr(known->call->name, "rein_target_") != NULL;
    if (entry_reached || status != (is_release(known) || is_pure ? REIN_OK : REIN_ERROR_FORKED))
      complain_of(known, "a fork before it", status);
    _exit(complaints > 0);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  if (status != 0) complain("%s fails in a child", known->call->name);
  call_finish();
}

static void a_forked_child_is_told_so_by_every_call(void **state) {
  (void)state;
  for_each_call(try_in_child);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CALLS_TEST(every_function_is_listed),
      CALLS_TEST(a_bad_argument_is_an_error),
      CALLS_TEST(a_reset_by_another_library_is_an_error),
      CALLS_TEST(a_kernels_fault_is_reported_by_later_calls),
      CALLS_TEST(no_call_reaches_the_driver_from_a_host_callback),
      CALLS_TEST(a_forked_child_is_told_so_by_every_call),
  };
  cmocka_set_test_filter(getenv("TEST_FILTER"));
  return cmocka_run_group_tests(tests, NULL, NULL);
}
