"""PyCUDA, which runs nvcc --cubin and makes the driver's oldest calls."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import SourceModule

module = SourceModule("__global__ void square(int *v) { v[threadIdx.x] *= v[threadIdx.x]; }")
values = np.arange(32, dtype=np.int32)
module.get_function("square")(driver.InOut(values), block=(32, 1, 1))
assert (values == np.arange(32) ** 2).all()

array = gpuarray.to_gpu(np.arange(1000, dtype=np.float32))
assert gpuarray.sum(2 * array).get() == 999 * 1000
