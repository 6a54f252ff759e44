#!/bin/sh
# statuses.sh CUDA_H: every status of that header has its name and number in rein/status.h.
set -eu
ours=$(dirname "$0")/../../include/rein/status.h
rows=$(sed -n 's/^ *CUDA_ERROR_\([A-Z0-9_]*\) *= *\([0-9]*\).*/X(\1,_\2,/p' "$1")
[ "$(echo "$rows" | wc -l)" -gt 80 ] || { echo "$1 lists too few statuses" && exit 1; }
failed=0
for row in $rows; do
  grep -qF "${row%_*} ${row##*_}" "$ours" || { echo "rein lacks $row" && failed=1; }
done
exit $failed
