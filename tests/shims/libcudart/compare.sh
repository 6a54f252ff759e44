#!/bin/sh
# compare.sh REIN NAME gpu|cpu [--record]: a program's output is that in programs/NAME.expected, on
# NVIDIA's runtime with a GPU and on rein's without one. --record writes that file from a GPU.
set -eu
rein=$1 name=$2 device=$3
programs=$(cd "$(dirname "$0")/programs" && pwd)
command -v nvcc >/dev/null || { echo "skipped: there is no nvcc"; exit 77; }
if ! nvcc --version | grep -q 'release 13'; then
  echo "skipped: the programs are written for CUDA 13"
  exit 77
fi

if [ "$device" = cpu ]; then
  run() { "$rein" exec -- "$@"; }
elif "$rein" devices | grep -q '^gpu'; then
  run() { "$@"; }
else
  echo "there is no GPU"
  [ -n "${REIN_REQUIRE_GPU:-}" ] || exit 77
  exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$programs"
case $name in
linked) options="-rdc=true linked.cu linked_part.cu" ;;
streams_per_thread) options="--default-stream per-thread -cudart shared streams.cu" ;;
*) options=$name.cu ;;
esac
[ "$name" != plugin ] || run nvcc -w -DPLUGIN -shared -Xcompiler -fPIC -o "$work/plugin.so" plugin.cu
# shellcheck disable=SC2086 # a list of words
run nvcc -w -o "$work/program" $options
run "$work/program" "$work/plugin.so" >"$work/output" || echo "exit status $?" >>"$work/output"
[ "${4:-}" != --record ] || cp "$work/output" "$name.expected"
diff "$name.expected" "$work/output"
