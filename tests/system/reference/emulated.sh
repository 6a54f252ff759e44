#!/bin/sh
# emulated.sh EMULATOR... REIN: the exact cases of cases.tsv, through another system's `rein run`.
set -eu
folder=$(dirname "$0")
export LC_ALL=C.UTF-8
grep 'exact$' "$folder/cases.tsv" | while read -r name grid block shared _; do
  "$@" run "$folder/$name.ptx" --device cpu --kernel "$name" --grid "$grid" --block "$block" \
    --shared "$shared" --arg "in:$folder/input.bin" --arg "out:16384:résultat.bin" --arg i32:4096 </dev/null
  cmp résultat.bin "$folder/$name.out"
  rm résultat.bin
done
"$@" doctor | grep 'ok  *cpu:0'
