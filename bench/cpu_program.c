#include "cpu_program.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "child.h"

#define SORT_TARGET 3

static bool succeeds(const char *const *words) {
  pid_t child;
  int status;
  return posix_spawnp(&child, *words, NULL, NULL, (char *const *)words, environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

/* The command line is built and installed beside this program. */
static void find_rein(char path[PATH_MAX]) {
  char self[PATH_MAX] = "";
  BENCH_CHECK(readlink("/proc/self/exe", self, PATH_MAX - 1) > 0);
  rn_format(path, PATH_MAX, "%.*s/rein", (int)(strrchr(self, '/') - self), self);
}

static void report_sort(const char *path) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes result = {0};
  double seconds[2];
  BENCH_OK(rn_file_read(path, sizeof seconds, &result));
  BENCH_CHECK(result.size == sizeof seconds);
  memcpy(seconds, result.data, sizeof seconds);
  bench_report(
      &(bench_row){"cpu thrust::sort, 1 thread", "std::sort", BENCH_COST, .target = SORT_TARGET},
      BENCH_SECONDS, (bench_figure){seconds[0], 0}, (bench_figure){seconds[1], 0},
      seconds[0] / seconds[1]);
}

void bench_thrust_sort(const char *source) {
  const bench_folder folder = bench_folder_make();
  char rein[PATH_MAX], file[PATH_MAX], program[PATH_MAX], result[PATH_MAX];
  find_rein(rein);
  rn_format(file, sizeof file, "%s/sort.cu", folder.path);
  rn_format(program, sizeof program, "%s/sort", folder.path);
  rn_format(result, sizeof result, "%s/seconds", folder.path);
  BENCH_OK(rn_file_write(file, source, strlen(source)));
  if (succeeds(
          REIN_STRINGS(rein, "exec", "--", "nvcc", "-O2", "-arch=sm_80", file, "-o", program))) {
    BENCH_CHECK(
        succeeds(REIN_STRINGS("env", "REIN_CPU_THREADS=1", rein, "exec", "--", program, result)));
    report_sort(result);
  } else {
    fprintf(stderr, "rein-bench: the row for thrust::sort is left out, as nvcc did not build it\n");
  }
  bench_folder_remove(&folder);
}
