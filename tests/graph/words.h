/* Small buffers of 32-bit words, and kernels that change them. */
#ifndef TEST_WORDS_H
#define TEST_WORDS_H

#include <stdatomic.h>

#include "support/device.h"

/* add(word, amount) adds on each thread; scale(word, factor) multiplies; move(to, from) copies. */
rein_function word_kernel(rein_context context, const char *name);

/* `count` words, each `value` by the time that this returns. */
rein_buffer make_words(rein_stream stream, size_t count, uint32_t value);
uint32_t word_at(rein_stream stream, rein_buffer words, size_t index);

/* A new executable of the capture, which it ends. */
rein_executable finish_capture(rein_capture *capture);

/* Instantiates the graph and launches it `times` times. */
void run_graph(rein_graph graph, rein_stream stream, int times);

size_t node_count(rein_graph graph);
uint64_t live_buffers(rein_context context);

/* A host callback that adds 1 to an atomic_int. */
void count_call(void *counter);

#endif
