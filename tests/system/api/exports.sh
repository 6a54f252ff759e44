#!/bin/sh
# exports.sh INCLUDE CC LIBRARY: the library exports what the headers declare and nothing else,
# stays loaded once it is loaded, and links none of NVIDIA's libraries.
set -eu
include=$1 cc=$2 library=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo '#include <rein/rein.h>' | "$cc" -x c -I"$include" -E -P - | tr '\n;' ' \n' |
  grep 'visibility' | grep -oE 'rein_[a-z0-9_]+ *\(' | tr -d ' (' | sort -u >"$scratch/declared"
nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' | sed 's/@@REIN_0$//' |
  sort -u >"$scratch/exported"
grep -qx rein_launch "$scratch/declared"
diff -u "$scratch/declared" "$scratch/exported"

readelf -d "$library" >"$scratch/dynamic"
grep NODELETE "$scratch/dynamic"
if grep -E 'NEEDED.*lib(cuda|nv)' "$scratch/dynamic"; then exit 1; fi
