"""tinygrad's CUDA back end: a product, a gradient, and a replay by its JIT."""

import numpy as np
from tinygrad import Tensor, TinyJit

a = np.arange(32 * 32, dtype=np.float32).reshape(32, 32) % 7
x = Tensor(a, device="CUDA")
assert ((x @ x).numpy() == a @ a).all()
assert ((x * x).sum().gradient(x)[0].numpy() == 2 * a).all()


@TinyJit
def step(value):
    return ((value @ x).realize() + 1).sum(axis=0).realize()


for turn in range(4):
    result = step(Tensor(a + turn, device="CUDA").realize())
    assert (result.numpy() == ((a + turn) @ a + 1).sum(axis=0)).all()
