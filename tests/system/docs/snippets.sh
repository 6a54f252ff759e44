#!/bin/sh
# snippets.sh SOURCE BUILD CC CXX: every C and C++ snippet of the manual compiles, a whole program
# also runs, and every function that the text names exists.
set -eu
source=$1 build=$2 cc=$3 cxx=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
set -- "$source/README.md" "$source"/docs/*.md

awk '/^```/ && out { close(out); out = ""; next }
     /^```c(pp)?$/ { out = ++count "." substr($0, 4); print "#line", FNR + 1, "\"" FILENAME "\"" >out; next }
     out { print >out }' "$@"

compile() { "$@" -Wall -Werror -I"$source/include" -I"$source/tests/system/docs"; }
for snippet in *.c *.cpp; do
  if grep -q 'int main' "$snippet"; then
    compile "$cc" -std=c11 "$snippet" -L"$build" -lrein -Wl,-rpath,"$build" -o program
    result=$(./program 2>&1) || true
    case $result in "2 4 6" | NVRTC*) ;; *) echo "$result" && exit 1 ;; esac
  elif grep -q RN_ "$snippet"; then
    compile "$cc" -std=c11 -D_GNU_SOURCE -I"$source/src" -include runtime/work.h -fsyntax-only "$snippet"
  else
    { echo 'rein_status snippet(void) {' && cat "$snippet" && echo 'return REIN_OK; }'; } >"whole.$snippet"
    case $snippet in *.c) language="$cc -std=c11" ;; *) language="$cxx -std=c++17" ;; esac
    # shellcheck disable=SC2086 # a compiler and its option
    compile $language -include assumed.h -fsyntax-only "whole.$snippet"
  fi
done

"$cc" -E -P -I"$source/include" "$source/include/rein/rein.h" | grep -oE 'rein_[a-z0-9_]+' >known
printf '%s\n' rein_embed rein_add_kernels >>known
# shellcheck disable=SC2016 # Markdown's own quotes
if grep -ohE '`rein_[a-z0-9_]*[a-z0-9][`(]' "$@" | tr -d '`(' | grep -vxFf known; then
  echo "the manual names those, but the headers do not" && exit 1
fi
