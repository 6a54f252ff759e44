"""numba-cuda, which links NVVM's output and NVRTC's with nvJitLink."""

import numpy as np
from numba import cuda, float32

triple = cuda.declare_device(
    "triple",
    "float32(float32)",
    link=cuda.CUSource(
        'extern "C" __device__ int triple(float *result, float x) { *result = 3 * x; return 0; }'
    ),
)


@cuda.jit
def sum_of_triples(values, total):
    tile = cuda.shared.array(64, float32)
    tile[cuda.threadIdx.x] = triple(values[cuda.grid(1)])
    cuda.syncthreads()
    cuda.atomic.add(total, 0, tile[63 - cuda.threadIdx.x])


@cuda.jit(debug=True, opt=False)
def halve(values):
    values[0] = triple(values[0]) / 6


total = cuda.to_device(np.zeros(1, np.float32))
sum_of_triples[4, 64](cuda.to_device(np.arange(256, dtype=np.float32)), total)
assert cuda.get_current_device().compute_capability == (8, 0)
assert total.copy_to_host()[0] == 3 * 255 * 128
halve[1, 1](total)
assert total.copy_to_host()[0] == 3 * 255 * 64
