/* A whole CUDA program on the CPU device, built and run under `rein exec`. */
#ifndef BENCH_CPU_PROGRAM_H
#define BENCH_CPU_PROGRAM_H

/* Reports the row for thrust_sort.cu, whose text is `source`, or says on stderr why it cannot. */
void bench_thrust_sort(const char *source);

#endif
