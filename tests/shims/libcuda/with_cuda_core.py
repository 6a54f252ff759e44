"""NVIDIA's cuda.core and cuda-bindings compile, launch and time a kernel, knowing nothing of rein."""

import array

from cuda.bindings import driver
from cuda.core import Device, EventOptions, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """
template <class T> __global__ void squares(T *out, unsigned long long count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = T(i) * i;
}
"""
COUNT = 1000

device = Device()
device.set_current()
assert "CPU" in device.name, device.name
stream = device.create_stream()
program = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}"))
kernel = program.compile("ptx", name_expressions=("squares<float>",)).get_kernel("squares<float>")

buffer = device.allocate(4 * COUNT, stream=stream)
timed = EventOptions(timing_enabled=True)
start = stream.record(options=timed)
launch(stream, LaunchConfig(grid=4, block=256), kernel, buffer, COUNT)
stop = stream.record(options=timed)
stop.sync()
assert stop - start > 0

values = array.array("f", bytes(4 * COUNT))
assert driver.cuMemcpyDtoH(values, int(buffer.handle), 4 * COUNT) == (driver.CUresult.CUDA_SUCCESS,)
assert list(values) == [i * i for i in range(COUNT)]
assert driver.cuCheckpointProcessGetState(0)[0] == driver.CUresult.CUDA_ERROR_NOT_SUPPORTED
print(f"{device.name}: {stop - start:.3f} ms")
