#!/bin/sh
# install.sh SOURCE BUILD CC LIBDIR: the demo builds and runs against an installed copy.
set -eu
source=$1 build=$2 cc=$3 libdir=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix="$scratch/a prefix"
export REIN_DEVICE=cpu

cmake --install "$build" --prefix "$prefix"
"$prefix/bin/rein" devices | grep cpu:0

build_and_run() {
  "$cc" -std=c11 -I"$prefix/include" "$source/examples/demo.c" -o "$scratch/demo" "$@"
  "$scratch/demo" "$source/examples/kernel.ptx" "$source/examples/axpy.ptx"
}
build_and_run -L"$prefix/$libdir" -Wl,-rpath,"$prefix/$libdir" -lrein
build_and_run "$prefix/$libdir/librein.a" -lzstd -llz4 -lm -ldl -pthread
