#!/usr/bin/env python3
"""Tunes 128 variants of examples/product.cu with `rein tune` and with Kernel Tuner, both cold.

rein's time is that of the whole command, and it checks every variant's result. Kernel Tuner's is
that of its one call, with its defaults, which check none. Then both picks and their nearest rivals
are timed again, at length and in one way, to see how good the picks are.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parent.parent / "examples" / "product.cu"
SPACE = {"BX": [16, 32], "BY": [8, 16], "TX": [1, 2, 4, 8], "TY": [1, 2, 4, 8], "DEPTH": [8, 16]}
RIVALS = 4

Variant = tuple[int, ...]


def run_rein(rein: str, n: int, words: list[str]) -> Any:
    arguments = ["in:a.npy", "in:b.npy", f"out:{n}x{n}xf32", f"i32:{n}"]
    command = [rein, words[0], str(SOURCE), "--device=gpu", "--kernel=product", "--json", *words[1:]]
    command += [f"--arg={argument}" for argument in arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def tune_with_rein(rein: str, n: int) -> list[Variant]:
    """The variants, fastest first."""
    params = [f"--param={name}={','.join(map(str, values))}" for name, values in SPACE.items()]
    shape = [f"--grid=cdiv({n}, BX * TX), cdiv({n}, BY * TY)", "--block=BX, BY"]
    found = run_rein(rein, n, ["tune", *params, *shape])
    assert found["timed"] == 128
    return [tuple(each["params"][name] for name in SPACE) for each in found["variants"]]


def tune_with_peer(n: int, backend: str) -> tuple[list[Variant], float]:
    """The same, and the seconds that its call took."""
    numpy, kernel_tuner = importlib.import_module("numpy"), importlib.import_module("kernel_tuner")
    a, b = numpy.load("a.npy"), numpy.load("b.npy")
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "product",
        SOURCE.read_text(),
        (n, n),
        [a, b, numpy.zeros_like(a), numpy.int32(n)],
        SPACE,
        block_size_names=["BX", "BY"],
        grid_div_x=["BX", "TX"],
        grid_div_y=["BY", "TY"],
        lang=backend,
        quiet=True,
    )
    seconds = time.perf_counter() - start
    results.sort(key=lambda each: float(each["time"]))
    return [tuple(each[name] for name in SPACE) for each in results], seconds


def time_at_length(rein: str, n: int, variant: Variant) -> float:
    bx, by, tx, ty, _ = variant
    macros = [f"-D{name}={value}" for name, value in zip(SPACE, variant, strict=True)]
    shape = [f"--grid={-(-n // (bx * tx))},{-(-n // (by * ty))}", f"--block={bx},{by}"]
    return float(run_rein(rein, n, ["run", *macros, *shape, "--repeat=50"])["time_ms"]["median"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rein", default="build/rein")
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--backend", default="nvcuda", help="Kernel Tuner's")
    options = parser.parse_args()
    rein, n = os.path.abspath(options.rein), options.size
    numpy = importlib.import_module("numpy")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(REIN_CACHE_DIR=folder, CUPY_CACHE_DIR=folder, CUDA_CACHE_DISABLE="1")
        for seed, name in enumerate(["a.npy", "b.npy"]):
            numpy.save(name, numpy.random.default_rng(seed).standard_normal((n, n), numpy.float32))
        start = time.perf_counter()
        ours = tune_with_rein(rein, n)
        our_seconds = time.perf_counter() - start
        theirs, their_seconds = tune_with_peer(n, options.backend)
        times = {each: time_at_length(rein, n, each) for each in {*ours[:RIVALS], *theirs[:RIVALS]}}
    best = min(times.values())
    print(f"{n} x {n}; the fastest of {len(times)} variants timed at length takes {best:.4f} ms")
    for name, seconds, pick in ("rein", our_seconds, ours[0]), ("peer", their_seconds, theirs[0]):
        print(f"{name}: {seconds:.2f} s, picks {pick}, {100 * (times[pick] / best - 1):.2f}% slower")
    print(f"rein is {their_seconds / our_seconds:.2f} times as fast")


if __name__ == "__main__":
    main()
