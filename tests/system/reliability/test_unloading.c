/* The shared library, opened and closed as a plug-in host would. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "support/suite.h"

#define LIBRARY (TEST_BUILD_DIR "/../librein.so")

/* The function of that name in `library`, rather than the one linked into this test. */
#define OF(library, function) ((__typeof__(&function))symbol_of(library, #function))

static void (*symbol_of(void *library, const char *name))(void) {
  void *address = dlsym(library, name);
  assert_non_null(address);
  void (*symbol)(void);
  memcpy(&symbol, &address, sizeof symbol);
  return symbol;
}

static void linger(void *user) {
  usleep(50 * 1000);
  ++*(_Atomic int *)user;
}

/* It leaves work running, and its thread then ends with rein's hooks still to run. */
static void open_use_and_close(void *calls, unsigned index) {
  (void)index;
  void *library = dlopen(LIBRARY, RTLD_NOW);
  assert_non_null(library);
  rein_device device;
  rein_context context;
  rein_stream stream;
  assert_int_equal(OF(library, rein_device_find)(NULL, &device), REIN_OK);
  assert_int_equal(OF(library, rein_primary_retain)(device, &context), REIN_OK);
  assert_int_equal(OF(library, rein_stream_create)(context, NULL, &stream), REIN_OK);
  assert_int_equal(OF(library, rein_stream_callback)(stream, linger, calls), REIN_OK);
  assert_int_equal(OF(library, rein_stream_release)(&stream), REIN_OK);
  assert_int_equal(dlclose(library), 0);
}

static void work_outlives_dlclose(void **state) {
  (void)state;
  static _Atomic int calls;
  for (int round = 0; round < 3; round++)
    run_threads(1, open_use_and_close, (void *)&calls);
  for (int waits = 0; calls < 3 && waits < 2000; waits++)
    usleep(10 * 1000);
  assert_int_equal(calls, 3);
}

int main(void) {
  test_find_device();
  const struct CMUnitTest tests[] = {cmocka_unit_test(work_outlives_dlclose)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
