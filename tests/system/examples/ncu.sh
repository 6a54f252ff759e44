#!/bin/sh
# ncu.sh PROFILE PTX: Nsight Compute's NVTX filter picks the launch of 2 blocks, and no other.
command -v ncu >/dev/null || exit 127
report=$(ncu --clock-control none --metrics launch__grid_size --nvtx --nvtx-include measured/ "$@" 2>&1)
status=$?
echo "$report"
case $report in
*ERR_NVGPUCTRPERM* | *"Failed to initialize the profiler"* | *"resource was unavailable"*) exit 77 ;;
*"(1, 1, 1)x(1, 1, 1)"*) exit 1 ;;
*"with a profiler"*"(2, 1, 1)x(1, 1, 1)"*) exit $status ;;
*) exit 1 ;;
esac
