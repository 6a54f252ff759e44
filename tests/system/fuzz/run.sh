#!/bin/sh
# run.sh FUZZER SECONDS [TARGET]...: fuzz each target, or all of them, for that long. A target's
# corpus, log and findings are kept in a folder of its name beside FUZZER.
set -eu
fuzzer=$(realpath "$1")
seconds=$2
shift 2
targets=${*:-$("$fuzzer")}
status=0
# Older sanitizer runtimes crash under the wide address randomisation of newer kernels.
fixed_addresses="setarch $(uname -m) -R"
$fixed_addresses true 2>/dev/null || fixed_addresses="env"
for target in $targets; do
  folder=$(dirname "$fuzzer")/$target
  mkdir -p "$folder"
  cd "$folder"
  if FUZZ_TARGET=$target ASAN_OPTIONS=allocator_may_return_null=1 $fixed_addresses "$fuzzer" \
    "$folder/corpus" -max_total_time="$seconds" -timeout=30 -max_len=32768 -rss_limit_mb=4096 \
    -artifact_prefix="$folder/$target-" >log 2>&1; then
    echo "$target: no finding. $(tail -n 1 log)"
  else
    tail -n 60 log
    echo "$target: a finding, saved in $folder"
    status=1
  fi
done
exit $status
