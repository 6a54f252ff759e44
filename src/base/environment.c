#include "base/environment.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/os/process.h"

static const char *const read_by_queued_work[] = {
    "REIN_CPU_CHECK", "REIN_CPU_KEEP_GOING", "REIN_CPU_REPORT",     "REIN_CPU_SUPPRESSIONS",
    "REIN_CPU_SEED",  "REIN_CPU_THREADS",    "REIN_CPU_TIME_LIMIT", "REIN_LOG"};
#define SNAPSHOT_COUNT RN_COUNT(read_by_queued_work)

struct rn_env_snapshot {
  const char *values[SNAPSHOT_COUNT]; /* NULL, or in `text` */
  char text[];
};

_Thread_local const rn_env_snapshot *rn_thread_env;

const char *rn_env(const char *name) {
  for (size_t i = 0; rn_thread_env && i < SNAPSHOT_COUNT; i++)
    if (strcmp(name, read_by_queued_work[i]) == 0) return rn_thread_env->values[i];
  const char *value = rn_os_getenv(name);
  return value && *value ? value : NULL;
}

bool rn_env_flag(const char *name, bool fallback) {
  static const char *const words[] = {"0", "1", "off", "on", "false", "true", "no", "yes"};
  const char *value = rn_env(name);
  for (size_t i = 0; value && i < RN_COUNT(words); i++)
    if (strcasecmp(value, words[i]) == 0) return i % 2 == 1;
  return fallback;
}

rn_env_snapshot *rn_env_take_snapshot(void) {
  const char *values[SNAPSHOT_COUNT];
  size_t sizes[SNAPSHOT_COUNT], total = 0;
  for (size_t i = 0; i < SNAPSHOT_COUNT; i++) {
    values[i] = rn_env(read_by_queued_work[i]);
    total += sizes[i] = values[i] ? strlen(values[i]) + 1 : 0;
  }
  rn_env_snapshot *snapshot = rn_alloc(sizeof *snapshot + total);
  for (size_t i = 0, at = 0; snapshot && i < SNAPSHOT_COUNT; at += sizes[i++])
    if (values[i]) snapshot->values[i] = memcpy(snapshot->text + at, values[i], sizes[i]);
  return snapshot;
}
