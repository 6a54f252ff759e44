/* A fixture with a context of its own whose pools and staging are on, and a watch on its driver
 * calls. */
#ifndef TEST_POOLED_H
#define TEST_POOLED_H

#include "base/macros.h"
#include "support/device.h"

typedef struct pooled {
  rein_device device;
  rein_context context;
  rein_stream stream, other;
  rn_driver *driver; /* the context's own copy of the table, which a test may change */
} pooled;

#define POOLED_TEST(test) cmocka_unit_test_setup_teardown(test, pooled_setup, pooled_teardown)
int pooled_setup(void **state);
int pooled_teardown(void **state);

/* How many calls that allocate, or that record or query an event or stream, the context has made.
 */
unsigned costly_driver_calls(void);

rein_buffer new_pooled(rein_stream stream, size_t size);
rein_buffer new_pinned(rein_stream stream, size_t size);
rein_pool_stats stats_of(const pooled *on, rein_memory_kind kind);

/* Without taking it in the sense of rein_buffer_raw(). */
uint64_t peek_address(rein_buffer buffer);

/* These work on the whole buffer. */
void fill_with(rein_stream stream, rein_buffer buffer, uint8_t byte);
void assert_filled_with(rein_stream stream, rein_buffer buffer, uint8_t byte);

#endif
