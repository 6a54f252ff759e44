#!/bin/sh
# rows.sh CC: each row of api.def that the software driver implements is called by a test of that
# driver, and each row that is loaded from NVIDIA's driver is used by the front end or the benchmark.
set -eu
cd "$(dirname "$0")/../.."
compiler=$1
failed=0

# require WHAT ROWS FOLDER...: some C file in the folders has each of the names in ROWS.
require() {
  what=$1 rows=$2
  shift 2
  [ "$(echo "$rows" | wc -w)" -gt 100 ] || { echo "api.def gave too few rows" && exit 1; }
  named=$(find "$@" -name '*.[ch]' -exec grep -how 'cu[A-Z][A-Za-z0-9_]*' {} + | sort -u)
  for name in $rows; do
    echo "$named" | grep -qx "$name" || { echo "$name is not $what" && failed=1; }
  done
}

rows() { "$compiler" -E -P -x c "$@" src/driver/api.def; }

require "called by a test in tests/cpu/driver" \
  "$(rows '-DRN_ENTRY(name,...)=name' '-DRN_GPU_ONLY(...)=')" tests/cpu/driver

set -- bench
for folder in src/*/; do
  case $folder in src/cpu/ | src/shims/) ;; *) set -- "$@" "$folder" ;; esac
done
require "used by the front end, so make its row an RN_ENTRY" "$(rows '-DRN_LOADED(name,...)=name')" "$@"
exit $failed
