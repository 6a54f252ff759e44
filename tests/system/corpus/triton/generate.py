"""Compiles this file's Triton kernels for sm_80, each to NAME.ptx beside it. Needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def unit(words):
    """In [-1, 1), with no rounding."""
    return (words >> 8).to(tl.float32) * (1.0 / 8388608)


@triton.jit
def small(words):
    """Whole numbers from -4 to 3, whose products add up exactly in any type."""
    return words >> 29


@triton.jit
def bits(values):
    return values.to(tl.float32).to(tl.int32, bitcast=True)


@triton.jit
def tile(rows: tl.constexpr, columns: tl.constexpr, stride: tl.constexpr):
    return tl.arange(0, rows)[:, None] * stride + tl.arange(0, columns)[None, :]


@triton.jit
def elementwise(source, out, n):
    i = tl.program_id(0) * 512 + tl.arange(0, 512)
    a = tl.load(source + i, mask=i < n - 77, other=5, eviction_policy="evict_last")
    b = tl.load(source + n - 1 - i, cache_modifier=".cg")
    narrow = (a.to(tl.int8) * b.to(tl.int16)).to(tl.int32)
    mixed = tl.where(a < b, a // (b % 1000 | 1), tl.umulhi(a.to(tl.uint32), b.to(tl.uint32)))
    tl.store(out + i, mixed + narrow + tl.randint(7, i), mask=i % 9 != 0)


@triton.jit
def casts(source, out, n):
    i = tl.arange(0, 512)
    a = unit(tl.load(source + i)) * 64
    tl.store(out + i, bits(a.to(tl.float16) * a.to(tl.float16)))
    tl.store(out + 512 + i, bits(a.to(tl.bfloat16) + a.to(tl.bfloat16)))
    tl.store(out + 1024 + i, bits(a.to(tl.float8e5)))
    tl.store(out + 1536 + i, bits(a.to(tl.float16, fp_downcast_rounding="rtz")))
    tl.store(out + 2048 + i, bits(tl.clamp(a, -9.0, 9.0).to(tl.float64) / 3))
    tl.store(out + 2560 + i, tl.floor(a).to(tl.int32))


@triton.jit
def softmax(source, out, n):
    column = tl.arange(0, 512)
    i = tl.program_id(0) * 512 + column
    a = tl.where(column < 500, unit(tl.load(source + i)) * 4, -float("inf"))
    powers = tl.exp(a - tl.max(a, 0))
    tl.store(out + i, bits(powers / tl.sum(powers, 0) * 500))


@triton.jit
def layer_norm(source, out, n):
    i = tl.program_id(0) * 1024 + tile(8, 128, 128)
    a = unit(tl.load(source + i))
    centred = a - tl.sum(a, 1)[:, None] / 128
    normal = centred * tl.rsqrt(tl.sum(centred * centred, 1)[:, None] / 128 + 1e-5)
    tl.store(out + i, bits(normal * tl.sigmoid(normal) + tl.erf(a) + tl.sin(a)))


@triton.jit
def product(source, n, operand: tl.constexpr, total: tl.constexpr, precision: tl.constexpr):
    result = tl.zeros((32, 32), total)
    for k in range(0, n // 64, 32):
        a = small(tl.load(source + k + tile(32, 32, 64))).to(operand)
        b = small(tl.load(source + 2048 + k * 32 + tile(32, 32, 32))).to(operand)
        result = tl.dot(a, b, result, input_precision=precision, out_dtype=total)
    return result.to(tl.int32)


@triton.jit
def matmul_types(source, out, n):
    out += tile(32, 32, 32)
    tl.store(out, product(source, n, tl.float16, tl.float16, None))
    tl.store(out + 1024, product(source, n, tl.bfloat16, tl.float32, None))
    tl.store(out + 2048, product(source, n, tl.float32, tl.float32, "tf32"))
    tl.store(out + 3072, product(source, n, tl.float64, tl.float64, None))


@triton.jit
def matmul_pipelined(source, out, n):
    """Operands that go straight from memory into tl.dot arrive through cp.async."""
    data = source.to(tl.pointer_type(tl.int8))
    result = tl.zeros((64, 64), tl.int32)
    for k in range(0, n // 32, 32):
        a = tl.load(data + k + tile(64, 32, 128), mask=tl.arange(0, 64)[:, None] < 60, other=0)
        b = tl.load(data + 8192 + k * 64 + tile(32, 64, 64))
        result = tl.dot(a, b, result, out_dtype=tl.int32)
    tl.store(out + tile(64, 64, 64), result)


@triton.jit
def attention(source, out, n):
    rows = tl.program_id(0) * 1024 + tile(32, 32, 32)
    query = unit(tl.load(source + rows)).to(tl.float16)
    most = tl.full((32,), -float("inf"), tl.float32)
    weight = tl.zeros((32,), tl.float32)
    result = tl.zeros((32, 32), tl.float32)
    for start in range(0, n, 1024):
        words = tl.load(source + start + tile(32, 32, 32))
        scores = tl.dot(query, tl.trans(unit(words << 8).to(tl.float16)))
        new_most = tl.maximum(most, tl.max(scores, 1))
        powers = tl.exp2(scores - new_most[:, None])
        fade = tl.exp2(most - new_most)
        weight = weight * fade + tl.sum(powers, 1)
        result = tl.dot(powers.to(tl.float16), unit(words).to(tl.float16), result * fade[:, None])
        most = new_most
    tl.store(out + rows, bits(result / weight[:, None]))


@triton.jit
def compose(scale_f, offset_f, scale_g, offset_g):
    return scale_f * scale_g, offset_f * scale_g + offset_g


@triton.jit
def scans(source, out, n):
    i = tile(8, 128, 128)
    a = tl.load(source + i)
    tl.store(out + i, tl.cumsum(a, 0) ^ tl.cumsum(a, 1, reverse=True))
    tl.store(out + 1024 + i, tl.associative_scan((a | 1, a), 1, compose)[1])
    tl.store(out + 2048 + tl.arange(0, 8), tl.argmax(a, 1) + tl.xor_sum(a, 1))


@triton.jit
def sorting(source, out, n):
    i = tl.arange(0, 256)
    a = tl.load(source + i)
    tl.store(out + i, tl.sort(a, descending=True))
    tl.store(out + 256 + i, tl.gather(tl.flip(a, 0), a & 255, 0))
    tl.store(out + 512 + tl.arange(0, 32), tl.histogram(a & 31, 32))


@triton.jit
def atomics(source, out, n):
    i = tl.arange(0, 128)
    a = tl.load(source + tl.program_id(0) * 128 + i)
    tl.atomic_add(out + (a & 63), a, mask=a > 0)
    tl.atomic_max(out.to(tl.pointer_type(tl.float32)) + 64 + (a & 15), unit(a))
    tl.atomic_add(out.to(tl.pointer_type(tl.float16)) + 256 + i, small(a).to(tl.float16))
    while tl.atomic_cas(out + 255, 0, 1) == 1:
        pass
    tl.store(out + 256 + i, tl.load(out + 256 + i, volatile=True) + a)
    tl.debug_barrier()
    tl.atomic_xchg(out + 255, 0)


KERNELS = [
    elementwise,
    casts,
    softmax,
    layer_norm,
    matmul_types,
    matmul_pipelined,
    attention,
    scans,
    sorting,
    atomics,
]


def without_folders(ptx):
    """Drops this machine's paths, which .debug_info spells in bytes, and the comments."""
    ptx = re.sub(r"\t\.section\t\.debug_(abbrev|info)\s*\{.*?\}\n", "", ptx, flags=re.DOTALL)
    ptx = re.sub(r'(\.file\s+\d+ ")[^"]*/', r"\1", ptx)
    return re.sub(r"\s*//.*", "", ptx).lstrip()


def main():
    signature = {"source": "*i32", "out": "*i32", "n": "i32"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(3)}
    folder = Path(__file__).resolve().parent
    for kernel in KERNELS:
        source = ASTSource(kernel, signature, attrs=aligned)
        compiled = triton.compile(source, GPUTarget("cuda", 80, 32), {"enable_fp_fusion": True})
        ptx = without_folders(compiled.asm["ptx"])
        (folder / f"{kernel.__name__}.ptx").write_text(ptx)
        print(f"{kernel.__name__}: {compiled.metadata.shared} bytes of shared memory")


if __name__ == "__main__":
    main()
