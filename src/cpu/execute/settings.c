#include "cpu/execute/settings.h"

#include "base/environment.h"
#include "base/text.h"
#include "cpu/ir/model.h"

/* Digits with at most one point, whatever the locale. Absent text is 0. */
static bool read_number(const char *text, double *number) {
  double scale = 0;
  for (*number = 0; text && *text; text++) {
    if (*text == '.' && scale == 0) {
      scale = 1;
      continue;
    }
    if (*text < '0' || *text > '9') return false;
    *number = 10 * *number + (*text - '0');
    scale *= 10;
  }
  if (scale > 0) *number /= scale;
  return *number < 1e9;
}

static bool refuse(const char *name, const char *wanted, char *problem, size_t capacity) {
  rn_format(problem, capacity, "%s is \"%.100s\"; set it to %s", name, rn_env(name), wanted);
  return false;
}

bool rn_read_settings(rn_settings *settings, char *problem, size_t capacity) {
  *settings = (rn_settings){0};
  double threads, seed;
  if (!read_number(rn_env("REIN_CPU_TIME_LIMIT"), &settings->time_limit))
    return refuse("REIN_CPU_TIME_LIMIT", "a number of seconds, such as 2.5", problem, capacity);
  if (!read_number(rn_env("REIN_CPU_THREADS"), &threads) || threads > RN_MAX_WORKERS ||
      threads != (unsigned)threads)
    return refuse("REIN_CPU_THREADS", "a whole number up to 1024", problem, capacity);
  if (!read_number(rn_env("REIN_CPU_SEED"), &seed) || seed != (unsigned)seed)
    return refuse("REIN_CPU_SEED", "a whole number of up to 9 digits", problem, capacity);
  settings->seed = (unsigned)seed;
  if (settings->seed) threads = 1; /* or else the host's timing would be part of the schedule */
  settings->threads = threads > 0 ? (unsigned)threads : rn_cpu_cores();
  return true;
}
