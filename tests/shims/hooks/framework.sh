#!/bin/sh
# framework.sh REIN PYTHON NAME: runs frameworks/with_NAME.py under `rein exec`, with empty caches.
set -eu
if [ ! -x "$2" ]; then
  echo "skipped: there is no $2; 'sh scripts/venv frameworks' installs it"
  [ "${REIN_TEST_FRAMEWORKS:-}" != required ] || exit 1
  exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Taichi would otherwise ask its makers' server for news.
export XDG_CACHE_HOME="$scratch" CUDA_CACHE_PATH="$scratch" TI_SKIP_VERSION_CHECK=ON
"$1" exec -- "$2" "$(dirname "$0")/frameworks/with_$3.py"
