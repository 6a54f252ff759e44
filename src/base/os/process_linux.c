#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/format.h"
#include "base/os/process.h"

const char *rn_os_getenv(const char *name) {
  return secure_getenv(name);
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
  return quota > 0 && period > 0 ? RN_MIN(cores, (quota - 1) / period + 1) : cores;
}

/* Gives `most`, or less if the cgroup at `folder` says so. */
typedef long cgroup_limit(long most, const char *folder);

static long core_limit(long cores, const char *folder) {
  cores = within_quota(cores, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
  return within_quota(cores, read_number(folder, "cpu/cpu.cfs_quota_us", 0),
                      read_number(folder, "cpu/cpu.cfs_period_us", 0));
}

static long memory_limit(long bytes, const char *folder) {
  bytes = within_quota(bytes, read_number(folder, "memory.max", 0), 1);
  return within_quota(bytes, read_number(folder, "memory/memory.limit_in_bytes", 0), 1);
}

/* A limit on any cgroup from the process's own up to the root applies. The files of the first
 * version of cgroups lie in folders below that root. */
static long within_cgroups(long most, cgroup_limit *limit) {
  static const char root[] = "/sys/fs/cgroup";
  char line[PATH_MAX], folder[PATH_MAX];
  rn_format(folder, sizeof folder, "%s/", root);
  FILE *file = fopen("/proc/self/cgroup", "re");
  while (file && fgets(line, sizeof line, file))
    if (strncmp(line, "0::", 3) == 0)
      rn_format(folder, sizeof folder, "%s%.*s/", root, (int)strcspn(line + 3, "\n"), line + 3);
  if (file) fclose(file);

  for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
    *slash = '\0';
    most = limit(most, folder);
  }
  return most;
}

long rn_os_cores(void) {
  cpu_set_t set;
  bool has_mask = sched_getaffinity(getpid(), sizeof set, &set) == 0;
  return within_cgroups(has_mask ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN), core_limit);
}

uint64_t rn_os_memory_limit(uint64_t bytes) {
  return (uint64_t)within_cgroups((long)bytes, memory_limit);
}

/* The code stays loaded because the library is linked with `-z nodelete`. */
void rn_os_attach(void (*in_child)(void)) {
  pthread_atfork(NULL, NULL, in_child);
}
