#!/bin/sh
# run.sh LACKING NEEDS COMMAND...: runs an example, and skips the test if it failed for want of
# something. Asking only after a failure spares a passing test a second start of the driver.
lacking=$1 needs=$2
shift 2
"$@"
status=$?
case $status in
0) exit 0 ;;
127) status=77 ;; # a program or a shared library is not installed
esac
"$lacking" "$needs" || exit
exit $status
