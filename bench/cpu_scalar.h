/* What the benchmark's kernels compute, as one would write it for a single core. */
#ifndef BENCH_CPU_SCALAR_H
#define BENCH_CPU_SCALAR_H

#include <stddef.h>
#include <stdint.h>

/* `n` is a multiple of 1024. */
typedef void scalar_fn(const uint32_t *restrict in, void *restrict result, size_t n);

scalar_fn scalar_saxpy, scalar_collatz, scalar_block_reduce, scalar_tiled_matmul, scalar_histogram,
    scalar_bitonic_sort, scalar_warp_scan, scalar_float_math, scalar_tensor_product;

#endif
