#!/bin/sh
# wheel.sh: installs rein with pip into fresh environments, from a git URL and from a wheel, and uses
# it there. rein is built once: the wheel is the one that pip keeps from the first installation.
set -eu
source=$(cd "$(dirname "$0")/../../.." && pwd)
sh "$source/scripts/setup" build python package
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset REIN_COMPILE_WORKER REIN_DEVICE
export PIP_CACHE_DIR="$scratch/pip" PIP_DISABLE_PIP_VERSION_CHECK=1 REIN_CACHE_DIR="$scratch/cache"

git init --quiet --initial-branch=main rein
for part in pyproject.toml CMakeLists.txt LICENSE README.md cmake include src cli; do
  cp -R "$source/$part" rein
done
git -C rein add .
git -C rein -c user.name=test -c user.email=test@localhost commit --quiet --message=rein
cp -R "$source/examples" .

# Under its two names, the driver is one: a context made through one is current in the other.
cat >test_driver.py <<'END'
import ctypes

def test_the_cpu_device_is_the_driver():
    plain, numbered = ctypes.CDLL("libcuda.so"), ctypes.CDLL("libcuda.so.1")
    made, current = ctypes.c_void_p(), ctypes.c_void_p()
    assert plain.cuInit(0) == 0
    assert plain.cuCtxCreate_v2(ctypes.byref(made), 0, 0) == 0
    assert numbered.cuCtxGetCurrent(ctypes.byref(current)) == 0
    assert made.value and current.value == made.value

def test_the_runtime_is_there():
    count = ctypes.c_int()
    assert ctypes.CDLL("libcudart.so.13").cudaGetDeviceCount(ctypes.byref(count)) == 0
    assert count.value == 1
END

# use ENVIRONMENT
use() (
  prefix="$scratch/$1"
  PATH="$prefix/bin:$PATH"
  rein exec -- pytest --quiet test_driver.py
  rein exec -- rein devices 2>&1 | grep -F "$prefix/"
  rein doctor >report
  if grep 'ok  *nvrtc' report; then grep 'ok  *worker' report | grep -F "$prefix/"; fi
  ${CC:-cc} -std=c11 examples/demo.c -o demo -I"$prefix/include" -L"$prefix/lib" -lrein \
    -Wl,-rpath,"$prefix/lib"
  REIN_DEVICE=cpu ./demo examples/kernel.ptx examples/axpy.ptx >/dev/null
  # It needs nothing of the system but its C library.
  find "$prefix/bin/rein" "$prefix/lib/rein" "$prefix"/lib/librein.so* -type f -exec readelf -d {} + \
    2>/dev/null | grep NEEDED >needed
  if grep -E 'zstd|lz4|jansson|stdc' needed; then exit 1; fi
)

python3 -m venv first
first/bin/pip install --quiet pytest "git+file://$scratch/rein@$(git -C rein rev-parse HEAD)"
rm -rf rein
use first

cp "$(find pip -name 'rein-*.whl')" .
rm -rf first
python3 -m venv "second one"
"second one/bin/pip" install --quiet pytest rein-*.whl
use "second one"
if grep 'ok  *nvrtc' report; then
  cmake -S examples/cmake_project -B project -DCMAKE_PREFIX_PATH="$scratch/second one"
  cmake --build project
  ctest --test-dir project --output-on-failure --no-tests=error
fi
ls -l rein-*.whl
"second one/bin/pip" uninstall --quiet --yes rein
[ ! -e "second one/bin/rein" ]
