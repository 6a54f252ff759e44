/* What the tests of memory's features share: a kernel over rows of words, and small helpers. */
#ifndef TEST_MEMORY_ROWS_H
#define TEST_MEMORY_ROWS_H

#include <string.h>

#include "base/macros.h"
#include "support/device.h"

/* The kernel adds MARK(x, y) to word x of row y. */
#define MARK(x, y) (1000U * (unsigned)(y) + (unsigned)(x) + 1)
rein_function new_marker(rein_context context);
void mark_rows(rein_stream stream, rein_function marker, rein_buffer buffer, size_t pitch,
               unsigned words, unsigned rows);

rein_buffer new_cleared(rein_stream stream, size_t size, const rein_buffer_desc *desc);
uint32_t word_at(rein_stream stream, rein_buffer buffer, size_t offset);
rein_pool_stats device_stats(rein_context context);

/* A kernel of tests/memory/texture/FILE. */
rein_function load_kernel(rein_context context, const char *file, const char *name);

/* An entry point of NVIDIA's driver that rein has no use for. */
typedef void (*any_function)(void);
any_function nvidia_entry(const char *name);

#endif
