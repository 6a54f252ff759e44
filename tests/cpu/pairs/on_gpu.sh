#!/bin/sh
# on_gpu.sh [FILE.cu...]: what compute-sanitizer's four tools find of the bugs, on a GPU. Each line
# has a pair, rein's check, and the tools that report it.
set -eu

if [ "${1:-}" = --one ]; then
  program=$2 name=$3 row="$3 $4"
  for tool in memcheck racecheck initcheck synccheck; do
    leaks=$([ "$tool" != memcheck ] || echo --leak-check=full)
    log=$program.$name.$tool status=0
    # shellcheck disable=SC2086 # one word or none
    timeout -k 2 20 compute-sanitizer --tool "$tool" $leaks --error-exitcode 99 \
      "$program" "$name" bug >"$log" 2>&1 </dev/null || status=$?
    case $status in
    99) row="$row $tool" ;;
    124 | 137) row="$row ($tool timed out)" ;;
    *) grep -q SUMMARY "$log" || row="$row ($tool did not run)" ;;
    esac
  done
  echo "$row"
  exit
fi

[ $# != 0 ] || set -- "$(dirname "$0")"/*.cu
work=${KEEP_IN:-$(mktemp -d)}
[ -n "${KEEP_IN:-}" ] || trap 'rm -rf "$work"' EXIT
for source; do
  nvcc -w -std=c++17 -arch=native -lineinfo -o "$work/$(basename "$source" .cu)" "$source" &
done
wait
for source; do
  program=$work/$(basename "$source" .cu)
  "$program" | sed "s|^|$program |"
done | xargs -L 1 -P "$(nproc)" sh "$0" --one
