#include "base/process.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hazard.h"
#include "base/text.h"

bool rn_is_forked_child;

const char *rn_env(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

bool rn_env_flag(const char *name, bool fallback) {
  static const char *const words[] = {"0", "1", "off", "on", "false", "true", "no", "yes"};
  const char *value = rn_env(name);
  for (size_t i = 0; value && i < RN_COUNT(words); i++)
    if (strcasecmp(value, words[i]) == 0) return i % 2 == 1;
  return fallback;
}

uint64_t rn_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* The `index`th number on the file's first line; 0 for "max" or a missing file. */
static long read_number(const char *folder, const char *name, int index) {
  char path[PATH_MAX], line[64] = "";
  rn_format(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  char *cursor = fgets(line, sizeof line, file);
  fclose(file);
  long number = 0;
  for (int i = 0; cursor && i <= index; i++)
    number = strtol(cursor, &cursor, 10);
  return number;
}

static long within_quota(long cores, long quota, long period) {
  return quota > 0 && period > 0 ? RN_MIN(cores, (quota + period - 1) / period) : cores;
}

/* A quota on any cgroup from the process's own up to the root applies. */
static long within_cgroups(long cores) {
  static const char root[] = "/sys/fs/cgroup", version_1[] = "/sys/fs/cgroup/cpu";
  char line[PATH_MAX], folder[PATH_MAX];
  rn_format(folder, sizeof folder, "%s/", root);
  FILE *file = fopen("/proc/self/cgroup", "re");
  while (file && fgets(line, sizeof line, file))
    if (strncmp(line, "0::", 3) == 0)
      rn_format(folder, sizeof folder, "%s%.*s/", root, (int)strcspn(line + 3, "\n"), line + 3);
  if (file) fclose(file);

  for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
    *slash = '\0';
    cores =
        within_quota(cores, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
  }
  return within_quota(cores, read_number(version_1, "cpu.cfs_quota_us", 0),
                      read_number(version_1, "cpu.cfs_period_us", 0));
}

static unsigned allowance;

static void measure_allowance(void) {
  cpu_set_t set;
  bool has_mask = sched_getaffinity(getpid(), sizeof set, &set) == 0;
  long cores = within_cgroups(has_mask ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN));
  allowance = (unsigned)RN_MAX(cores, 1);
}

unsigned rn_cpu_allowance(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, measure_allowance);
  return allowance;
}

static void note_fork(void) {
  rn_is_forked_child = true;
}

static void start(void) {
  rn_hazards_start();
  pthread_atfork(NULL, NULL, note_fork);
}

rein_status rn_process_use(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (rn_process_forked())
    return RN_FAIL(REIN_ERROR_FORKED,
                   "this process forked after it first used rein, and CUDA does not survive a "
                   "fork; fork before the first call, or exec in the child");
  pthread_once(&once, start);
  return REIN_OK;
}
