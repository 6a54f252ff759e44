#include "support/suite.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

rein_module new_module(rein_context context) {
  char *ptx = test_read_file(TEST_SOURCE_DIR "/support/kernels.ptx", NULL);
  rein_module module = test_load_ptx(context, ptx);
  free(ptx);
  return module;
}

rein_function new_kernel(rein_context context, const char *name) {
  HOLD(rein_module, module, new_module(context));
  rein_function function;
  assert_ok(rein_module_function(module, name, &function));
  return function;
}

rein_context new_private_context(rein_device device) {
  rein_context context;
  assert_ok(rein_context_create(device, 0, &context));
  return context;
}

rein_stream new_stream(rein_context context) {
  rein_stream stream;
  assert_ok(rein_stream_create(context, NULL, &stream));
  return stream;
}

rein_event new_event(rein_context context, rein_event_flags flags) {
  rein_event event;
  assert_ok(rein_event_create(context, flags, &event));
  return event;
}

rein_buffer new_buffer(rein_stream stream, size_t size, rein_memory_kind kind) {
  rein_buffer buffer;
  assert_ok(rein_buffer_create(stream, size, REIN_BUFFER(.kind = kind), &buffer));
  return buffer;
}

rein_buffer new_zeroed(rein_stream stream, size_t size) {
  rein_buffer buffer = new_buffer(stream, size, REIN_MEMORY_DEVICE);
  assert_ok(rein_fill(stream, buffer, 0, &(char){0}, 1, size));
  return buffer;
}

uint32_t read_word(rein_stream stream, rein_buffer buffer, size_t index) {
  uint32_t word;
  assert_ok(rein_download(stream, &word, buffer, index * sizeof word, sizeof word));
  return word;
}

void fill_words(rein_stream stream, rein_buffer buffer, uint32_t word) {
  size_t size;
  assert_ok(rein_buffer_size(buffer, &size));
  assert_ok(rein_fill(stream, buffer, 0, &word, sizeof word, size));
}

void *host_of(rein_buffer buffer) {
  void *host;
  assert_ok(rein_buffer_host(buffer, &host));
  return host;
}

void *raw_context(rein_context context) {
  void *raw;
  assert_ok(rein_context_raw(context, &raw));
  assert_non_null(raw);
  return raw;
}

rn_cu_device raw_device(rein_device device) {
  int32_t raw;
  assert_ok(rein_device_raw(device, &raw));
  return raw;
}

int32_t device_attribute(rein_device device, rein_device_attribute_id id) {
  int32_t value;
  assert_ok(rein_device_attribute(device, id, &value));
  return value;
}

bool stream_done(rein_stream stream) {
  bool done;
  assert_ok(rein_stream_query(stream, &done));
  return done;
}

bool primary_active(rein_device device) {
  bool active;
  assert_ok(rein_primary_state(device, &active, NULL));
  return active;
}

void *current_context(const rn_driver *driver) {
  rn_cu_context current;
  assert_int_equal(driver->cuCtxGetCurrent(&current), REIN_OK);
  return current;
}

void assert_context_works(rein_context context) {
  HOLD(rein_stream, stream, new_stream(context));
  HOLD(rein_function, store, new_kernel(context, "store"));
  HOLD(rein_buffer, out, new_zeroed(stream, 4));
  assert_ok(rein_launch(stream, store, ONE_THREAD, REIN_ARGS(out, 1234)));
  assert_int_equal(read_word(stream, out, 0), 1234);
}

typedef struct runner {
  pthread_t thread;
  atomic_uint *absent; /* threads that have yet to start */
  void (*body)(void *user, unsigned index);
  void *user;
  unsigned index;
} runner;

static void *run_body(void *user) {
  const runner *self = user;
  for (--*self->absent; *self->absent > 0;)
    sched_yield();
  self->body(self->user, self->index);
  return NULL;
}

void run_threads(unsigned count, void (*body)(void *user, unsigned index), void *user) {
  runner runners[16];
  atomic_uint absent = count;
  assert_in_range(count, 1, RN_COUNT(runners));
  for (unsigned i = 0; i < count; i++) {
    runners[i] = (runner){.absent = &absent, .body = body, .user = user, .index = i};
    assert_int_equal(pthread_create(&runners[i].thread, NULL, run_body, &runners[i]), 0);
  }
  for (unsigned i = 0; i < count; i++)
    pthread_join(runners[i].thread, NULL);
}

void check_message_number(long long number, const char *file, int line) {
  char digits[24];
  snprintf(digits, sizeof digits, "%lld", number);
  check_contains(rein_last_error()->message, digits, file, line);
}

int idle_setup(void **state) {
  static test_device on;
  on.device = test_find_device();
  on.driver = test_driver(on.device);
  *state = &on;
  return 0;
}

int idle_teardown(void **state) {
  const test_device *on = *state;
  assert_false(primary_active(on->device));
  assert_ok(rein_primary_set_flags(on->device, 0));
  return 0;
}

void prepare_idle_tests(void) {
  test_find_device();
  cmocka_set_test_filter(getenv("TEST_FILTER"));
}
