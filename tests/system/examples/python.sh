#!/bin/sh
# python.sh LIBRARY MODULE,... SCRIPT [WORD]...: runs the script with a Python that has the modules.
export REIN_LIBRARY="$1" PYTHONDONTWRITEBYTECODE=1
modules=$2
shift 2
probe='import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1].split(","))))'
for python in python3 /usr/bin/python3; do
  if "$python" -c "$probe" "$modules" 2>/dev/null; then exec "$python" "$@"; fi
done
echo "skipped: no python3 has $modules"
exit 77
