/* A kernel of four arguments that does next to nothing but count its launches. */
#ifndef BENCH_COUNTER_H
#define BENCH_COUNTER_H

#include "bench.h"

/* count(float a, unsigned *total, const void *unused, int step) adds `step` to `*total`. */
typedef struct bench_counter {
  rein_function kernel;
  rein_buffer total, unused;
  rn_cu_function raw_kernel;
  rn_cu_address raw_total;
} bench_counter;

bench_counter bench_counter_create(const bench *on);

/* Launches it `count` times, with a step of 1. */
void bench_counter_launch(const bench_counter *counter, rein_stream stream, unsigned count);
void bench_counter_launch_raw(const bench *on, const bench_counter *counter, rn_cu_stream stream,
                              unsigned count);

/* Waits for the device, checks that `launches` were counted, and releases the kernel. */
void bench_counter_finish(const bench *on, bench_counter *counter, uint64_t launches);

#endif
