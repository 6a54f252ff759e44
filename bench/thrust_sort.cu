// thrust_sort FILE: writes there the median seconds of thrust::sort and of std::sort, as doubles.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

#include <thrust/device_vector.h>
#include <thrust/sort.h>

template <typename Work> static double seconds_of(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char **argv) {
  enum { ROUNDS = 5 };
  std::vector<unsigned> input(1 << 20), got(input.size());
  std::generate(input.begin(), input.end(), std::mt19937());
  double ours[ROUNDS], theirs[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    thrust::device_vector<unsigned> keys(input.begin(), input.end());
    std::vector<unsigned> expected = input;
    ours[round] = seconds_of([&] { thrust::sort(keys.begin(), keys.end()); });
    theirs[round] = seconds_of([&] { std::sort(expected.begin(), expected.end()); });
    thrust::copy(keys.begin(), keys.end(), got.begin());
    if (got != expected) return 1;
  }
  std::sort(ours, ours + ROUNDS);
  std::sort(theirs, theirs + ROUNDS);
  const double medians[2] = {ours[ROUNDS / 2], theirs[ROUNDS / 2]};
  FILE *file = argc == 2 ? fopen(argv[1], "wb") : nullptr;
  return !file || fwrite(medians, sizeof medians, 1, file) != 1 || fclose(file) != 0;
}
