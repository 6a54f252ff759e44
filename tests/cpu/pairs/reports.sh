#!/bin/sh
# reports.sh REIN: what `rein check` prints, its options and its exit status.
set -eu
rein=$1
command -v nvcc >/dev/null || { echo "skipped: there is no nvcc"; exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cat >k.cu <<'END'
__device__ __forceinline__ void put(int *to) { *to = threadIdx.x; }
__device__ __forceinline__ void put_next(int *to) { put(to + 1); }
extern "C" __global__ void other(int *out) { put_next(out); }
extern "C" __global__ void k(int *out) {
  __shared__ int tile[32], next[32];
  tile[threadIdx.x] = next[threadIdx.x] = 0;
  __syncthreads();
  put_next(tile + threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x] + next[31 - threadIdx.x];
}
#ifdef HOST
int main() {
  int *out;
  cudaMalloc(&out, 128);
  for (int i = 0; i < 3; i++) k<<<1, 32>>>(out);
  cudaDeviceSynchronize();
}
#endif
END
"$rein" exec -- nvcc -DHOST -o program k.cu
"$rein" exec -- nvcc -cubin -arch=sm_80 k.cu

# expect STATUS ARGUMENT...
expect() {
  wanted=$1 status=0
  shift
  "$rein" check "$@" >out 2>log || status=$?
  [ $status = "$wanted" ] || { echo "rein check $*: $status, not $wanted"; cat log; exit 1; }
}
says() { tr '\n' '~' <log | grep -qE -- "$1" || { echo "wanted /$1/ in:"; cat log; exit 1; }; }
chain='at [^~]*k.cu:1~ *from [^~]*k.cu:2~ *from [^~]*k.cu:8~'

expect 1 -- sh -c './program; ./program; true'
says "\[bounds\].*offset 128 of the 128-byte shared array .tile.*thread \(31,0,0\).*$chain"
says 'Seen 6 times.*\[leaks\] leak of 128 bytes.*2 findings; 2 processes'
! [ -x /usr/bin/addr2line ] || says 'k.cu:15, in main'
expect 3 -- sh -c './program; exit 3'
expect 0 --checks uninitialized ./program
expect 1 --checks typo ./program
says 'REIN_CPU_CHECK is "typo"'
expect 1 --stop ./program
says 'k.cu:1\) inlined at k.cu:2, k.cu:8: out-of-bounds.*1 finding;'

for code in k.cu k.cubin; do
  expect 1 -- "$rein" run $code --device cpu --kernel k --grid 1 --block 32 --arg out:32xi32
  says "$chain"
done

printf '\357\273\277bounds:k.cu:8\r\nleaks:program\r\nleaks:main\r\n' >known
expect 0 --suppressions known -- sh -c "cd / && '$work/program'"
says '0 findings, and 2 suppressed'
echo 'bound:k' >known
expect 1 --suppressions known ./program
says 'line 1 does not start'

expect 1 --json ./program
command -v python3 >/dev/null || exit 0
python3 -c '
import json
first = json.load(open("out"))["findings"][0]
assert (first["check"], first["name"], first["offset"], first["count"]) == ("bounds", "tile", 128, 3)
assert [line["line"] for line in first["accesses"][0]["source"]] == [1, 2, 8]'
