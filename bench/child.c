#include "child.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/device/backend.h"

#define FOLDER_VARIABLE "REIN_BENCH_FOLDER"
#define TASK_VARIABLE "REIN_BENCH_TASK"
#define RESULT "%s/seconds"

bench_folder bench_folder_make(void) {
  bench_folder folder;
  const char *temporary = getenv("TMPDIR");
  rn_format(folder.path, sizeof folder.path, "%s/rein-bench-XXXXXX",
            temporary && *temporary ? temporary : "/tmp");
  BENCH_CHECK(mkdtemp(folder.path) != NULL);
  return folder;
}

static int remove_item(const char *item, const struct stat *about, int type, struct FTW *place) {
  (void)about, (void)type, (void)place;
  return remove(item);
}

void bench_folder_remove(const bench_folder *folder) {
  nftw(folder->path, remove_item, 8, FTW_DEPTH | FTW_PHYS);
}

static void run_child(const bench *on, bench_task task) {
  rn_device *device;
  BENCH_OK(rn_device_get(on->device, &device));
  char settings[4][PATH_MAX], program[PATH_MAX] = "";
  rn_format(settings[0], PATH_MAX, FOLDER_VARIABLE "=%s", task.folder->path);
  rn_format(settings[1], PATH_MAX, TASK_VARIABLE "=%zu", task.number);
  rn_format(settings[2], PATH_MAX, "REIN_CACHE_DIR=%s/rein", task.folder->path);
  rn_format(settings[3], PATH_MAX, "CUDA_CACHE_PATH=%s/driver", task.folder->path);
  BENCH_CHECK(readlink("/proc/self/exe", program, PATH_MAX - 1) > 0);
  const char *const *words =
      REIN_STRINGS("env", settings[0], settings[1], settings[2], settings[3],
                   task.caches ? "REIN_CACHE=on" : "REIN_CACHE=off",
                   task.caches ? "CUDA_CACHE_DISABLE=0" : "CUDA_CACHE_DISABLE=1", program,
                   "--device", device->name, task.group, on->quick ? "--quick" : NULL);
  posix_spawn_file_actions_t quiet;
  pid_t child;
  int status;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  BENCH_CHECK(posix_spawnp(&child, *words, &quiet, NULL, (char *const *)words, environ) == 0);
  BENCH_CHECK(waitpid(child, &status, 0) == child && status == 0);
  posix_spawn_file_actions_destroy(&quiet);
}

double bench_time_in_child(const bench *on, bench_task task) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes result = {0};
  char path[PATH_MAX];
  double seconds;
  run_child(on, task);
  rn_format(path, sizeof path, RESULT, task.folder->path);
  BENCH_OK(rn_file_read(path, sizeof seconds, &result));
  memcpy(&seconds, result.data, sizeof seconds);
  return seconds;
}

double bench_time_in_children(const bench *on, bench_task task) {
  double a = bench_time_in_child(on, task);
  if (on->quick) return a;
  double b = bench_time_in_child(on, task), c = bench_time_in_child(on, task);
  return RN_MAX(RN_MIN(a, b), RN_MIN(RN_MAX(a, b), c));
}

bool bench_serve_parent(const bench *on,
                        double (*run)(const bench *on, const char *folder, size_t number)) {
  const char *folder = getenv(FOLDER_VARIABLE), *task = getenv(TASK_VARIABLE);
  char path[PATH_MAX];
  if (!folder || !task) return false;
  double seconds = run(on, folder, strtoul(task, NULL, 10));
  rn_format(path, sizeof path, RESULT, folder);
  BENCH_OK(rn_file_write(path, &seconds, sizeof seconds));
  return true;
}

void bench_report_speedup(const char *name, const char *against, double target, double ours,
                          double theirs) {
  bench_report(&(bench_row){name, against, BENCH_SPEEDUP, .target = target}, BENCH_SECONDS,
               (bench_figure){ours, 0}, (bench_figure){theirs, 0}, theirs / ours);
}
