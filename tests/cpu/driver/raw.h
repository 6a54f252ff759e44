/* Tests that call a driver's table directly: the one that $REIN_DEVICE names. */
#ifndef TEST_RAW_H
#define TEST_RAW_H

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "driver/driver.h"
#include "support/check.h"

extern const rn_driver *cu;
extern rn_cu_context primary; /* current, in a RAW_TEST */
extern rn_cu_stream stream;   /* a blocking stream, new for each RAW_TEST */

/* A wrong answer fails the test at its end, so that one run shows every difference. */
#define answers(call, status) raw_expect(cu->call, REIN_ERROR_##status, #call, __LINE__)
#define succeeds(call) raw_expect(cu->call, REIN_OK, #call, __LINE__)
#define expect_equal(got, want) raw_expect((long long)(got), (long long)(want), #got, __LINE__)
void raw_expect(long long got, long long want, const char *what, int line);

/* Skips the rest of a test on a driver that is too old for `entry`. */
#define SKIP_WITHOUT(entry)                                                                        \
  if (!cu->entry) skip()

#define RAW_TEST(test) cmocka_unit_test_setup_teardown(test, raw_setup, raw_teardown)
#define TEST_WITHOUT_CONTEXT(test) cmocka_unit_test_teardown(test, raw_verdict)
int raw_setup(void **state);
int raw_teardown(void **state);
int raw_verdict(void **state);

/* The first holds the primary context throughout. */
#define RUN_RAW_TESTS(tests) raw_run(tests, sizeof(tests) / sizeof *(tests), true)
#define RUN_TESTS_WITHOUT_CONTEXT(tests) raw_run(tests, sizeof(tests) / sizeof *(tests), false)
int raw_run(const struct CMUnitTest *tests, size_t count, bool hold_context);

/* Holds up a stream until open_gate(), or for ten seconds, which fails the test. */
void shut_gate(rn_cu_stream held);
void open_gate(void);

/* Whether `*value` comes to equal `want` within ten seconds. */
bool becomes(const atomic_int *value, int want);

/* A host function that adds 1 to an atomic_int. */
void count_call(void *counter);

void run_on_another_thread(void (*run)(void *), void *argument);

int device_attribute(int attribute); /* of device 0 */
int function_attribute(rn_cu_function function, int attribute);

rn_cu_stream new_stream(unsigned flags);
rn_cu_event new_event(unsigned flags);
rn_cu_address new_words(size_t count); /* zeroed */
unsigned read_word(rn_cu_address address);

#define CONFIG(grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, on)                \
  (&(rn_cu_launch_config){                                                                         \
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, on, NULL, 0})

#define PTX_HEADER ".version 7.0\n.target sm_52\n.address_size 64\n"

/* add(unsigned *word, unsigned amount) adds atomically on each thread; spin(unsigned *word) waits
 * for a word that is not 0; `table` is a variable of three words. */
extern const char kernels_ptx[];
rn_cu_function load_kernel(const char *name, rn_cu_module *module);
rein_status launch_add(rn_cu_function add, rn_cu_stream on, rn_cu_address word, unsigned amount);

/* A file of PTX with store(unsigned *word, unsigned value). */
#define STORE_PTX_PATH TEST_SOURCE_DIR "/support/kernels.ptx"

#endif
