"""Taichi, which makes its own PTX with LLVM."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cuda, enable_fallback=False, offline_cache=False)
grid = ti.field(ti.i32)
ti.root.pointer(ti.i, 16).dense(ti.i, 8).place(grid)


@ti.kernel
def fill(values: ti.types.ndarray()):
    for i in values:
        grid[16 * i] = values[i]


@ti.kernel
def total_and_active() -> ti.types.vector(2, ti.i32):
    total, active = 0, 0
    for i in grid:
        total += grid[i]
        active += 1
    return ti.Vector([total, active])


fill(np.arange(5, dtype=np.int32))
assert ti.lang.impl.current_cfg().arch == ti.cuda
assert list(total_and_active()) == [10, 5 * 8]
