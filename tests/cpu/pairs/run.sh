#!/bin/sh
# run.sh REIN FILE.cu [PAIR]: `rein check` tells each bug of the file from its fix. See pair.h.
set -eu
rein=$1 source=$2 only=${3:-}
command -v nvcc >/dev/null || { echo "skipped: there is no nvcc"; exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$rein" exec -- nvcc -w -std=c++17 -arch=compute_80 -o "$work/program" "$source"
"$rein" exec -- "$work/program" >"$work/pairs"
[ -s "$work/pairs" ]

checked() { REIN_CPU_TIME_LIMIT=20 "$rein" check -- "$work/program" "$@" >"$work/log" 2>&1; }
fail() { echo "FAIL $name: $1"; cat "$work/log"; failed=1; }

failed=0
while read -r name check; do
  [ "${only:-$name}" = "$name" ] || continue
  if checked "$name" bug || ! grep -q "^\[$check\]" "$work/log"; then
    fail "$check does not report the bug"
  elif ! grep -q "${source##*/}:[0-9]" "$work/log"; then
    fail "the report has no line of the source"
  fi
  [ -z "$only" ] || cat "$work/log"
  checked "$name" fix || fail "the fix is reported"
done <"$work/pairs"
exit $failed
