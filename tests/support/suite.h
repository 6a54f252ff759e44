/* Short ways to make and read objects, for the tests that must pass on every device. */
#ifndef TEST_SUPPORT_SUITE_H
#define TEST_SUPPORT_SUITE_H

#include <string.h>

#include "base/macros.h"
#include "support/device.h"

/* Each gives a new handle. Modules and kernels are those of kernels.ptx. */
rein_module new_module(rein_context context);
rein_function new_kernel(rein_context context, const char *name);
rein_context new_private_context(rein_device device);
rein_stream new_stream(rein_context context);
rein_event new_event(rein_context context, rein_event_flags flags);
rein_buffer new_buffer(rein_stream stream, size_t size, rein_memory_kind kind);
rein_buffer new_zeroed(rein_stream stream, size_t size);

uint32_t read_word(rein_stream stream, rein_buffer buffer, size_t index);
void fill_words(rein_stream stream, rein_buffer buffer, uint32_t word);
void *host_of(rein_buffer buffer);
void *raw_context(rein_context context);
rn_cu_device raw_device(rein_device device);
int32_t device_attribute(rein_device device, rein_device_attribute_id id);
bool stream_done(rein_stream stream);
bool primary_active(rein_device device);

/* The calling thread's current context, as the driver sees it. */
void *current_context(const rn_driver *driver);

/* Loads, launches and checks a kernel. */
void assert_context_works(rein_context context);

/* Runs `count` copies of `body` at once, each on a new thread, and waits for them. An assertion
 * that fails there ends the program. */
void run_threads(unsigned count, void (*body)(void *user, unsigned index), void *user);

/* The latest error's message contains `words`. */
#define assert_message(words) assert_contains(rein_last_error()->message, words)

/* The same for a number in decimal. */
#define assert_message_number(number) check_message_number((long long)(number), __FILE__, __LINE__)
void check_message_number(long long number, const char *file, int line);

/* For programs whose tests start with the primary context inactive. `*state` is a test_device with
 * no context or stream, and the test must leave the context inactive. */
#define IDLE_TEST(test) cmocka_unit_test_setup_teardown(test, idle_setup, idle_teardown)
#define RUN_IDLE_TESTS(tests) (prepare_idle_tests(), cmocka_run_group_tests(tests, NULL, NULL))
int idle_setup(void **state);
int idle_teardown(void **state);
void prepare_idle_tests(void);

#endif
