#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os/process.h"
#include "base/text.h"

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

long rn_os_cores(void) {
  cpu_set_t set;
  bool has_mask = sched_getaffinity(getpid(), sizeof set, &set) == 0;
  return within_cgroups(has_mask ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN));
}
