#!/bin/sh
# versions.sh BUILD INCLUDE...: rein's runtime, shared and static, has each call that a toolkit's
# headers declare, up to CUDA 13.5, and runs versions.c. Later folders supply what pip's runtime
# package leaves out.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd) headers=$2
shift
for folder; do
  shift
  set -- "$@" -isystem "$folder"
done
version=$(sed -n 's/^#define CUDART_VERSION *\([0-9]*\).*/\1/p' "$headers/cuda_runtime_api.h")
major=$((version / 1000))
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

nm -D --defined-only "$build/drop-in/libcudart.so.$major" | sed 's/.* //; s/@.*//' | sort >"$work/ours"
for stream in -U -D; do
  cc -E -P "$@" "${stream}CUDA_API_PER_THREAD_DEFAULT_STREAM" "$headers/cuda_runtime_api.h" |
    sed -n 's/^ *extern [^(]* \(cuda[A-Za-z0-9_]*\) *(.*/\1/p'
done | sort -u >"$work/declared"
grep -q cudaMemcpy_ptds "$work/declared"
if [ "$version" -le 13050 ] && comm -13 "$work/ours" "$work/declared" | grep .; then
  echo "are declared, and not exported"
  exit 1
fi

for library in "libcudart.so.$major" "libcudart${major}_static.a"; do
  cc -o "$work/program" "$here/versions.c" "$@" -I"$here/../../../src" -I"$here/../../../include" \
    "$build/drop-in/$library" -ldl -pthread
  REIN_CPU_DEVICES=2 "$build/rein" exec -- "$work/program" 2>"$work/said"
  [ "$(grep -c 'cudaDestroyExternalSemaphore is not supported' "$work/said")" = 1 ]
done

# Where there is no driver, a program that is started without rein exec is told the remedy.
status=0
"$work/program" >/dev/null 2>"$work/said" || status=$?
[ $status != 2 ] || grep -q 'rein exec' "$work/said"
