/* The harness of the pairs of a bug and its fix. Each .cu file here is an ordinary CUDA program
 * with many pairs, since nvcc is slow:
 *
 *   PAIR(lost_update, "global-races") {      // the check that must report it; or "fault"
 *     int *sum = zeros<int>(1);
 *     add<<<4, 64>>>(sum, bug);              // `bug` is true for the bug, and false for the fix
 *   }
 *
 * `PROGRAM NAME bug` or `PROGRAM NAME fix` runs one, and `PROGRAM` lists them. run.sh wants that
 * check's finding from each bug, with a line of the file, and none at all from its fix. */
#ifndef PAIR_H
#define PAIR_H

#include <cstdio>
#include <cstring>

struct pair {
  const char *name, *check;
  void (*run)(bool bug);
  const pair *next;
};
static const pair *pairs;

#define PAIR(name, check)                                                                          \
  static void run_##name(bool bug);                                                                \
  static const pair pair_##name = {#name, check, run_##name, pairs};                               \
  static const pair *listed_##name = pairs = &pair_##name;                                         \
  static void run_##name(bool bug)

static void *buffers[64];
static int buffer_count;

/* Device memory that the harness frees. */
template <class T> T *unwritten(size_t count) {
  cudaMalloc(&buffers[buffer_count], count * sizeof(T));
  return static_cast<T *>(buffers[buffer_count++]);
}

/* The same, filled before any stream can use it. */
template <class T> T *zeros(size_t count) {
  T *buffer = unwritten<T>(count);
  cudaMemset(buffer, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return buffer;
}

int main(int count, char **arguments) {
  for (const pair *p = pairs; p; p = p->next) {
    if (count < 3) printf("%s %s\n", p->name, p->check);
    if (count < 3 || strcmp(p->name, arguments[1]) != 0) continue;
    p->run(strcmp(arguments[2], "bug") == 0);
    cudaError_t launched = cudaGetLastError(), ran = cudaDeviceSynchronize();
    while (buffer_count)
      cudaFree(buffers[--buffer_count]);
    return launched != cudaSuccess || ran != cudaSuccess;
  }
  return count < 3 ? 0 : 2;
}

#endif
