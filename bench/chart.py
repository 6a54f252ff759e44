#!/usr/bin/env python3
"""Draws the chart of docs/performance.md: rein-bench --json | bench/chart.py > performance.svg"""

import json
import math
import sys
from html import escape

ROWS = (
    "launch, 4 checked arguments",
    "batched, 8 blocks",
    "batched, 128 blocks",
    "graph of 1,000 launches",
    "alloc + release, 1 MiB",
    "upload 4 B",
    "upload 16 MiB",
    "upload 1 GiB",
    "download 16 MiB",
    "download 1 GiB",
    "cold link",
    "cold NVRTC build",
    "warm link",
    "16 header-heavy sources",
    "128 variants",
    "a later source",
)
WIDTH, LABELS, LINE, TOP = 960, 460, 24, 48
PIXELS_PER_DOUBLING = 70


def x_of(speed: float) -> float:
    """The axis is logarithmic, and starts at half the baseline's speed."""
    return LABELS + PIXELS_PER_DOUBLING * math.log2(2 * speed)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(index: int, label: str, speed: float) -> str:
    y, start, end = TOP + LINE * index, min(x_of(1), x_of(speed)), max(x_of(1), x_of(speed))
    colour = "#2a7ab0" if speed >= 1 else "#c05a2a"
    return (
        text(LABELS, y + 13, label, "end")
        + f'<rect x="{start:.0f}" y="{y}" width="{end - start + 1:.0f}" height="17" fill="{colour}"/>'
        + text(end + 6, y + 13, f"{speed:.3g}x")
    )


def main() -> None:
    results = json.load(sys.stdin)
    rows = [row for row in results["rows"] if row["name"].startswith(ROWS) and "bus" not in row["name"]]
    bottom = TOP + LINE * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 26}"')
    print(' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>')
    print(text(WIDTH / 2, 24, f"rein's speed over the raw driver's on {results['device']}", "middle"))
    for speed in (1, 2, 4, 8, 16, 32):
        print(f'<path d="M{x_of(speed):.0f} {TOP - 6}V{bottom}" stroke="#ddd"/>')
        print(text(x_of(speed), bottom + 16, f"{speed}x", "middle"))
    for index, row in enumerate(rows):
        speed = row["ratio"] if row["ratio_is"] == "speed" else 1 / row["ratio"]
        print(bar(index, f"{row['name']} / {row['against']}", speed))
    print("</svg>")


if __name__ == "__main__":
    main()
