#!/usr/bin/env python3
"""Runs rein-bench on the GPU, and times the same operations in CuPy and cuda.core where installed.

The peers' times include the Python interpreter, as their users' do.
"""

import argparse
import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MIB = 1 << 20
SOURCE = """
extern "C" __global__ void count(float a, unsigned *total, const void *unused, int step) {
  atomicAdd(total, step);
}"""

Rows = dict[str, float]


def seconds(operation: Callable[[], object], finish: Callable[[], object], count: int) -> float:
    """The median time of one operation over several rounds, after one to warm up."""
    rounds = []
    for _ in range(16 if count > 1 else 4):
        start = time.perf_counter()
        for _ in range(count):
            operation()
        rounds.append((time.perf_counter() - start) / count)
        finish()
    return statistics.median(rounds[1:])


def measure_cupy() -> Rows:
    cupy, numpy = importlib.import_module("cupy"), importlib.import_module("numpy")
    kernel = cupy.RawKernel(SOURCE, "count")
    total = cupy.zeros(1, cupy.uint32)
    arguments = (numpy.float32(2), total, total, numpy.int32(1))
    wait = cupy.cuda.get_current_stream().synchronize
    rows = {
        "launch, 4 checked arguments": seconds(lambda: kernel((1,), (1,), arguments), wait, 250),
        "alloc + release, 1 MiB": seconds(lambda: cupy.cuda.alloc(MIB), wait, 500),
        "pinned alloc + release, 4 MiB": seconds(
            lambda: cupy.cuda.alloc_pinned_memory(4 * MIB), wait, 500
        ),
    }
    host, device = numpy.ones(1024 * MIB, numpy.uint8), cupy.empty(1024 * MIB, cupy.uint8)
    rows["upload 1 GiB"] = seconds(lambda: (device.set(host), wait()), wait, 1)
    rows["download 1 GiB"] = seconds(lambda: device.get(out=host), wait, 1)
    return rows


def measure_cuda_core() -> Rows:
    core, numpy = importlib.import_module("cuda.core"), importlib.import_module("numpy")
    device = core.Device()
    device.set_current()
    stream = device.create_stream()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    kernel = core.Program(SOURCE, "c++", options).compile("cubin").get_kernel("count")
    total = device.allocate(4, stream=stream)
    shape = core.LaunchConfig(grid=1, block=1)
    arguments = (numpy.float32(2), total, total, numpy.int32(1))
    return {
        "launch, 4 checked arguments": seconds(
            lambda: core.launch(stream, shape, kernel, *arguments), stream.sync, 250
        ),
        "alloc + release, 1 MiB": seconds(
            lambda: device.allocate(MIB, stream=stream).close(stream), stream.sync, 500
        ),
    }


PEERS = {"CuPy": measure_cupy, "cuda.core": measure_cuda_core}


def rein_results(program: Path, saved: Path | None) -> Any:
    if saved:
        return json.loads(saved.read_text(encoding="utf-8-sig"))
    command = [str(program.resolve()), "--device", "gpu", "--json", "launch", "memory", "transfer"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=Path("build/rein-bench"), help="the program")
    parser.add_argument("--results", type=Path, help="its --json output, if it has just been run")
    arguments = parser.parse_args()
    try:
        results = rein_results(arguments.bench, arguments.results)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"no results from rein-bench: {error}", file=sys.stderr)
        return 1

    ours = {row["name"]: row["rein"] for row in results["rows"]}
    print(results["device"])
    for peer, measure in PEERS.items():
        try:
            rows = measure()
        except ImportError as error:
            print(f"{peer}: skipped, {error}")
            continue
        for name, theirs in rows.items():
            versus = f", {theirs / ours[name]:.3g} times rein's" if name in ours else ""
            print(f"{peer}: {name}: {theirs * 1e6:.4g} us{versus}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
