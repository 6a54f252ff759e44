"""cuda.core's cubins: from NVRTC, from nvJitLink, and from a link with LTO."""

import ctypes

import numpy as np
from cuda.core import (
    Device,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    Linker,
    LinkerOptions,
    Program,
    ProgramOptions,
    launch,
)

CALLER = """
extern __device__ int scale(int);
extern "C" __global__ void fill(int *out) { out[threadIdx.x] = scale(threadIdx.x); }
"""
CALLEE = "__device__ int factor = 7; __device__ int scale(int x) { return factor * x; }"

device = Device()
device.set_current()
stream = device.create_stream()


def compiled(source, kind, **options):
    return Program(source, "c++", ProgramOptions(arch="sm_80", **options)).compile(kind)


def check(code):
    assert bytes(code.code[:4]) == b"\x7fELF"
    buffer = LegacyPinnedMemoryResource().allocate(32 * 4)
    launch(stream, LaunchConfig(grid=1, block=32), code.get_kernel("fill"), buffer)
    stream.sync()
    assert list((ctypes.c_int * 32).from_address(int(buffer.handle))) == list(7 * np.arange(32))


check(compiled(CALLER + CALLEE, "cubin"))
check(compiled(CALLER + CALLEE, "cubin", debug=True))
parts = compiled(CALLER, "ptx", relocatable_device_code=True), compiled(
    CALLEE, "cubin", relocatable_device_code=True
)
check(Linker(*parts, options=LinkerOptions(arch="sm_80")).link("cubin"))
parts = [compiled(source, "ltoir", link_time_optimization=True) for source in (CALLER, CALLEE)]
check(Linker(*parts, options=LinkerOptions(arch="sm_80", link_time_optimization=True)).link("cubin"))
