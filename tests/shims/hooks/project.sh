#!/bin/sh
# project.sh REIN cmake|make: builds and tests a CUDA project that knows nothing of rein.
set -eu
if ! nvcc --list-gpu-code 2>/dev/null | grep -qx sm_90; then
  echo "skipped: there is no nvcc of CUDA 12 or later on PATH"
  exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")"/project/* "$scratch"
cd "$scratch"
mv sample.cmake CMakeLists.txt # under that name, rein's own build would take it in
unset CFLAGS CXXFLAGS MAKEFLAGS
case $2 in
cmake) "$1" exec -- sh -c 'cmake -B build && cmake --build build && ctest --test-dir build -V' ;;
make) eval "$("$1" env)" && make check ;;
*) exit 2 ;;
esac
