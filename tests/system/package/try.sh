#!/bin/sh
# try.sh WAY SOURCE BUILD LIBDIR: gets rein in that way, and runs a kernel with it.
# shellcheck disable=SC2317 # the ways are called by name
set -eu
way=$1 source=$2 build=$3 libdir=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -R "$source/examples" .
export REIN_DEVICE=cpu
unset REIN_COMPILE_WORKER

need() {
  for program; do
    command -v "$program" >/dev/null || { echo "skipped: there is no $program" && exit 77; }
  done
}

# project CMAKE_OPTION...
project() {
  "$build/rein" doctor | grep -E 'ok +(nvrtc|nvcc)' ||
    { echo "skipped: there is no compiler of CUDA C" && exit 77; }
  cmake -S examples/cmake_project -B project "$@"
  cmake --build project --parallel "$(nproc)"
  ctest --test-dir project --output-on-failure --no-tests=error
}

# demo FLAG...
demo() {
  $CC -std=c11 examples/demo.c -o demo "$@"
  ./demo examples/kernel.ptx examples/axpy.ptx
}

# commands PREFIX
commands() {
  "$1/bin/rein" doctor >report
  grep 'ok  *cpu:0' report
  if grep 'ok  *nvrtc' report; then grep 'ok  *worker' report | grep -F "$1/"; fi
  "$1/bin/rein" exec -- "$1/bin/rein" devices 2>&1 | grep -F "$1/"
  ls "$1"/share/man/man1/rein.1*
}

# shellcheck disable=SC2046 # lists of flags
pkg_config() {
  need pkg-config
  cmake --install "$build" --prefix "$scratch/prefix"
  export PKG_CONFIG_PATH="$scratch/prefix/$libdir/pkgconfig"
  demo $(pkg-config --cflags --libs rein) -Wl,-rpath,"$scratch/prefix/$libdir"
  readelf -d demo | grep 'librein\.so\.[0-9]'
  # The shared library finds its helper, wherever the program is.
  printf '#include <stdio.h>\n#include <rein/rein.h>\nint main(void) { char path[4096];
    return rein_tool_find(REIN_TOOL_COMPILE_WORKER, 0, path, sizeof path, 0) || puts(path) < 0; }' >helper.c
  $CC helper.c -o helper $(pkg-config --cflags --libs rein)
  LD_LIBRARY_PATH="prefix/$libdir" ./helper | grep -F "$scratch/prefix/"
  rm "prefix/$libdir"/librein.so*
  demo $(pkg-config --static --cflags --libs rein)
}

find_package() {
  cmake --install "$build" --prefix "$scratch/first"
  mv first "a prefix"
  commands "$scratch/a prefix"
  echo '#include "a header.h"' >>examples/cmake_project/sum.cu
  echo '__device__ int first;' >"examples/cmake_project/a header.h"
  project -DCMAKE_PREFIX_PATH="$scratch/a prefix"
  if cmake --build project | grep Bundling; then exit 1; fi
  echo '__device__ int second;' >>"examples/cmake_project/a header.h"
  cmake --build project
  grep second project/rein_kernels/test_sum/kernels.h
}

deb() {
  need dpkg-deb dpkg-shlibdeps file
  cpack --config "$build/CPackConfig.cmake" -B "$scratch"
  dpkg-deb --field rein_*.deb Depends | grep libc6 | grep libjansson
  dpkg-deb --extract rein_*.deb root
  commands "$scratch/root/usr"
  project -DCMAKE_PREFIX_PATH="$scratch/root/usr"
}

fetch_content() {
  need git
  git init --quiet --initial-branch=main rein
  for part in CMakeLists.txt LICENSE cmake include src cli; do cp -R "$source/$part" rein; done
  git -C rein add .
  git -C rein -c user.name=test -c user.email=test@localhost commit --quiet --message=rein
  project -DREIN_REPOSITORY="file://$scratch/rein" -DCMAKE_BUILD_TYPE=Debug
  # Only the command needs Jansson, so a project without kernels to build does without it.
  cmake -S rein -B bare -DREIN_BUILD_PROGRAMS=OFF -DJANSSON_LIBRARY=OFF
}

left_out() {
  cmake -S "$source" -B small -DREIN_CPU_DEVICE=OFF -DREIN_COMPRESSION=OFF -DREIN_WERROR=ON \
    -DCMAKE_BUILD_TYPE=None
  cmake --build small --parallel "$(nproc)" --target rein rein_cli
  if readelf -d small/librein.so | grep -E 'zstd|lz4'; then exit 1; fi
  small/rein inspect examples/kernel.ptx | grep saxpy
  small/rein run examples/kernel.ptx --kernel saxpy --grid 1 --block 1 2>&1 | grep REIN_CPU_DEVICE
}

$way
