/* A kernel of four arguments that does next to nothing but count its launches. */
#ifndef BENCH_COUNTER_H
#define BENCH_COUNTER_H

#include "bench.h"

/* count(float a, unsigned *total, const void *unused, int step) adds `step` to `*total`.
 * With a step of 0 it touches no memory. */
typedef struct bench_counter {
  rein_function kernel;
  rein_buffer total, unused;
  rn_cu_function raw_kernel;
  rn_cu_address raw_total;
} bench_counter;

bench_counter bench_counter_create(const bench *on);

/* Launches it `count` times. */
void bench_counter_launch(const bench_counter *counter, rein_stream stream, int step,
                          unsigned count);
void bench_counter_launch_raw(const bench *on, const bench_counter *counter, rn_cu_stream stream,
                              int step, unsigned count);

/* Waits for the device, checks that the steps add up to `expected`, and releases the kernel. */
void bench_counter_finish(const bench *on, bench_counter *counter, uint64_t expected);

#endif
