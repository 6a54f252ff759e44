#!/bin/sh
# headers.sh INCLUDE CC CXX: what must compile against the public headers, and what must not.
set -eu
include=$1 cc=$2 cxx=$3

strict() { "$@" -Wall -Wextra -Wpedantic -Wconversion -Wundef -Werror -I"$include" -c -o /dev/null -; }
as_c() { strict "$cc" -x c -std=c11; }
as_cxx() { strict "$cxx" -x c++ -std=c++17; }
fail() {
  echo "$1" >&2
  exit 1
}

for path in "$include"/rein/*.h; do
  header=$(basename "$path")
  for compile in as_c as_cxx; do
    printf '#include <rein/%s>\n#include <rein/%s>\nextern int something;\n' "$header" "$header" |
      $compile || fail "$header does not compile alone ($compile)"
  done
done

included=$(echo '#include <rein/rein.h>' | "$cc" -x c -I"$include" -M -)
for path in "$include"/rein/*.h; do
  case $included in
  *rein/$(basename "$path")*) ;;
  *) fail "rein.h does not include $path" ;;
  esac
done

# No layout may depend on how a compiler pads.
echo '#include <rein/rein.h>' | strict "$cc" -x c -std=c11 -Wpadded || fail "a struct has padding"

# What a foreign function interface cannot call or describe.
if echo '#include <rein/rein.h>' | "$cc" -x c -I"$include" -E - |
  awk '/^# [0-9]/ { ours = /rein\/[a-z_]*\.h"/; next } ours' |
  grep -E '\b(union|inline|static)\b|\.\.\.|: *[0-9]+ *[,;]'; then
  fail "a header has a union, a bit-field, or an inline or variadic function"
fi

program() {
  cat <<END
#include <rein/rein.h>
rein_status use(rein_stream stream, rein_function kernel, const rein_launch_desc *shape,
                rein_buffer buffer, rein_event event, float *host) {
  (void)stream, (void)kernel, (void)shape, (void)buffer, (void)event, (void)host;
  $1;
  return REIN_OK;
}
END
}

# differ GOOD BAD: of two statements that differ in one point, only the first compiles.
differ() {
  for compile in as_c as_cxx; do
    program "$1" | $compile || fail "does not compile ($compile): $1"
    if program "$2" | $compile 2>/dev/null; then fail "compiles ($compile): $2"; fi
  done
}

launch='REIN_TRY(rein_launch(stream, kernel, shape'
differ "$launch, REIN_ARGS(1, buffer)))" "$launch, REIN_ARGS(1, host)))"
differ "$launch, REIN_ARGS(*host)))" "$launch, REIN_ARGS(\"text\")))"
differ "$launch, REIN_ARGS(REIN_STRUCT(event))))" "$launch, REIN_ARGS(event)))"
differ 'REIN_TRY(rein_stream_synchronize(stream))' 'rein_stream_synchronize(stream)'
differ 'rein_stream_release(&stream)' 'rein_stream_try_release(&stream)'
differ 'REIN_TRY(rein_event_record(event, stream))' 'REIN_TRY(rein_event_record(stream, event))'
differ 'rein_buffer_release(&buffer)' 'rein_buffer_release(&event)'
