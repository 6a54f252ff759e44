#!/usr/bin/env python3
"""check_structure.py BUILD [FOLDER]: check the library's object files, or those of src/FOLDER.

No files may call each other in a circle, and a header declares the functions of one file.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

DECLARATION = re.compile(r"^(?!static|typedef|#)\w[^(){};=]*?\b(rn_\w+)\(", re.MULTILINE)
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)

# For each file, the files that it uses and the names that it takes from each.
Uses = dict[str, dict[str, list[str]]]


def read_symbols(build: Path) -> tuple[dict[str, str], Uses]:
    """Gives the file that defines each name, and what each file uses."""
    folder = build / "src/CMakeFiles/rein_objects.dir"
    sources = [str(path.relative_to(folder))[:-2] for path in sorted(folder.rglob("*.c.o"))]
    # A build folder keeps the objects of sources that have since been moved.
    objects = [f"{source}.o" for source in sources if Path("src", source).exists()]
    if not objects:
        sys.exit(f"{build} has no objects of the library: build it first")
    listing = subprocess.check_output(["nm", "-gAP", *objects], cwd=folder, text=True)
    rows = [line.split()[:3] for line in listing.splitlines()]
    homes = {name: file[:-3] for file, name, kind in rows if kind != "U"}
    uses: Uses = defaultdict(lambda: defaultdict(list))
    for file, name, kind in rows:
        if kind == "U" and name in homes:
            uses[file[:-3]][homes[name]].append(name)
    return homes, uses


def find_cycles(uses: Uses) -> Iterator[str]:
    """Each circle that is found loses its thinnest edge, so that the search moves on."""
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as error:
            files = error.args[1][::-1]
        edges = list(zip(files, files[1:]))
        yield "a cycle:" + "".join(
            f"\n  src/{user} uses {' '.join(uses[user][used])}" for user, used in edges
        )
        user, used = min(edges, key=lambda edge: len(uses[edge[0]][edge[1]]))
        del uses[user][used]


def find_shared_headers(homes: dict[str, str]) -> Iterator[str]:
    for header in sorted(Path("src").rglob("*.h")):
        names = DECLARATION.findall(COMMENT.sub("", header.read_text()))
        files = sorted({homes[name] for name in names if name in homes})
        if len(files) > 1:
            yield f"{header} declares the functions of {', '.join(files)}"


def main(build: str, folder: str = "") -> int:
    homes, uses = read_symbols(Path(build))
    findings = [*find_cycles(uses), *find_shared_headers(homes)]
    findings = [finding for finding in findings if f"src/{folder}" in finding]
    for finding in findings:
        print(finding)
    return 1 if findings else 0


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
