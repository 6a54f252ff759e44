/* The program that the compile rows build, and the ways to build it. */
#ifndef BENCH_COMPILE_WORK_H
#define BENCH_COMPILE_WORK_H

#include "base/alloc.h"
#include "base/text.h"
#include "bench.h"

/* Each calls into the one before it. The last has the kernel `mix(unsigned *x)`. */
#define BENCH_UNITS 16

void bench_unit_source(const bench *on, unsigned unit, rn_text *source);

/* What the kernel makes of one element. */
uint32_t bench_mix_expected(const bench *on, uint32_t x);

/* The units, as CUDA C or as PTX. */
typedef struct bench_units {
  char names[BENCH_UNITS][16];
  rn_bytes texts[BENCH_UNITS];
} bench_units;

/* Each builds the program, saves it as `output`, and returns the seconds that building took. */
typedef double bench_builder(const bench *on, const bench_units *units, const char *output);
bench_builder bench_link_with_rein, bench_link_with_rein_and_driver, bench_link_with_driver;
bench_builder bench_compile_with_rein, bench_compile_with_nvrtc,
    bench_compile_with_nvrtc_on_threads;

#endif
