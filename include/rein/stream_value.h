/** @file
 * Waiting for a word of memory, and writing one, in a stream's order and with no kernel. With a
 * pinned buffer, the host can hold a stream back and see how far it has come.
 *
 * Both functions need REIN_FEATURE_STREAM_VALUES, return at once, and can be captured, though not
 * into a conditional node's body. The word has `size` bytes, 4 or 8, at an address that is a
 * multiple of that, in device or pinned memory that is not from a driver's pool. Anything else, or
 * a `value` that does not fit the word, is REIN_ERROR_INVALID_VALUE. Other errors are as for
 * rein_fill().
 */
#ifndef REIN_STREAM_VALUE_H
#define REIN_STREAM_VALUE_H

#include "handle.h"

/** When a wait ends. */
typedef int32_t rein_wait_condition;
enum {
  REIN_WAIT_GEQ = 0, /**< `word - value` is not negative, as a signed word. So a count may wrap. */
  REIN_WAIT_EQ = 1,  /**< `word == value`. */
  REIN_WAIT_AND = 2, /**< `word & value` is not 0. */
  REIN_WAIT_NOR = 3, /**< `~(word | value)` is not 0. This takes compute capability 7.0. */
};

/** Makes later work on the stream wait until the word meets the condition.
 *
 * The driver cannot see this order, and may put two streams in one queue. So if a stream is to
 * write the word, queue the write first, and flush that stream if it is batched. If the host is,
 * have it write before it does anything that may wait for the device, such as loading a kernel.
 */
REIN_CHECKED rein_status rein_stream_wait_value(rein_stream stream, rein_buffer buffer,
                                                size_t offset, size_t size,
                                                rein_wait_condition condition, uint64_t value);

/** Queues a write of the word. Whoever sees it also sees what the stream's earlier work wrote. */
REIN_CHECKED rein_status rein_stream_write_value(rein_stream stream, rein_buffer buffer,
                                                 size_t offset, size_t size, uint64_t value);

#endif
