#!/bin/sh
# cuda_core.sh REIN PYTHON: runs with_cuda_core.py on the drop-in, if that Python has cuda.core.
if ! "$2" -c 'from cuda.bindings import nvrtc; import cuda.core; nvrtc.nvrtcVersion()' 2>/dev/null; then
  echo "skipped: $2 lacks cuda.core or NVRTC; 'sh scripts/venv' installs them"
  exit 77
fi
exec "$1" exec -- "$2" -B "$(dirname "$0")/with_cuda_core.py"
