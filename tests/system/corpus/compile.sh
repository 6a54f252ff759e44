#!/bin/sh
# compile.sh SOURCE BUILD OUTPUT: make PTX of one build of a file in cuda/, unless it is up to date.
# Exits with 77 if this machine has no compiler that suits the build.
set -eu
source=$1 build=$2 output=$3
cd "$(dirname "$0")/cuda"
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

with_nvcc() { nvcc -std=c++17 -arch=compute_80 -ptx -w "$@"; }

with_clang() {
  clang -x cuda -std=c++17 --cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -nocudalib \
    --cuda-path=. -Xclang -target-feature -Xclang +ptx70 -S -w "$@"
}

case $build in
nvcc) set -- with_nvcc ;;
debug) set -- with_nvcc -G ;;
clang) set -- with_clang -O2 ;;
clang-debug) set -- with_clang -O0 -g ;;
*) echo "there is no build called $build" >&2 && exit 2 ;;
esac

if [ -f "$output" ] && [ -z "$(find "$source" corpus.cuh -newer "$output")" ]; then exit 0; fi
mkdir -p "$(dirname "$output")"
trap 'rm -f "$output.$$"' EXIT
if ! "$@" "$source" -o "$output.$$"; then
  "$@" probe.cu -o "$output.$$" || exit 77
  exit 1
fi
mv "$output.$$" "$output"
