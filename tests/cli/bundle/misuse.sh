#!/bin/sh
# misuse.sh CC INCLUDE BUNDLE: with default flags, a wrong launch compiles in neither C11 nor C++17.
set -eu
cc=$1 include=$2 bundle=$3
command -v "$cc" >/dev/null || { echo "skipped: there is no $cc" && exit 77; }

# compiles FLAGS CALL
compiles() {
  # shellcheck disable=SC2086 # a list of flags
  printf '#include "signatures.h"
    rein_status f(signatures *k, rein_stream s, rein_launch_desc *l, rein_buffer x, float *host,
                  signatures_Scene scene, signatures_Span span) { return %s; }' "$2" |
    "$cc" $1 -I"$include" -I"$bundle" -fsyntax-only -
}

for language in '-x c -std=c11' '-x c++ -std=c++17'; do
  # shellcheck disable=SC2086
  "$cc" $language -Wall -Wextra -Wpedantic -Werror -I"$include" -fsyntax-only "$bundle/signatures.c"
  compiles "$language" 'signatures_scale(k, s, l, 2, x, 1) | signatures_scene(k, s, l, scene)'
  while read -r call; do
    if compiles "$language" "signatures_$call" 2>/dev/null; then
      echo "$call compiles with $language" && exit 1
    fi
  done <<'END'
scale(k, s, l, 2, x)
scale(k, s, l, 2, x, 1, 1)
scale(k, s, l, 2, 0, 1)
scale(k, s, l, 2, host, 1)
scale(k, s, l, 2, x, host)
scale(k, s, l, 2, x, x)
scale(&span, s, l, 2, x, 1)
scene(k, s, l, span)
scene(k, s, l, &scene)
tick(k, s, l, 1)
END
done
