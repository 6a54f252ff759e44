#!/bin/sh
# no_mmx.sh LIBRARY: no function touches an MMX register, which would spoil its thread's x87 results.
set -eu
objdump -d --no-show-raw-insn "$1" | awk '
  />:$/ { name = $2; functions++ }
  /%mm[0-7]/ { print name, $0; found = 1 }
  END { exit found || !functions }'
