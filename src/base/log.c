#include "base/log.h"

#include <stdio.h>
#include <strings.h>

#include "base/environment.h"
#include "base/format.h"
#include "base/process.h"
#include "base/thread.h"

typedef struct listener {
  rein_log_level level;
  rein_log_callback callback;
  void *user;
} listener;

static const char *const level_names[] = {"off", "error", "warning", "info", "debug"};
static rn_mutex lock = RN_MUTEX_INIT;
static listener installed;

static rein_log_level stderr_level(void) {
  const char *name = rn_env("REIN_LOG");
  if (!name) return REIN_LOG_OFF;
  for (size_t i = 0; i < RN_COUNT(level_names); i++)
    if (strcasecmp(name, level_names[i]) == 0) return (rein_log_level)i;
  return REIN_LOG_INFO; /* whoever wrote REIN_LOG=1 wants a log */
}

void rein_log_set_callback(rein_log_level level, rein_log_callback callback, void *user) {
  if (rn_process_forked()) return;
  RN_LOCKED(&lock);
  installed = (listener){callback ? level : REIN_LOG_OFF, callback, user};
}

static listener current_listener(void) {
  /* In a forked child, a thread that no longer exists may hold the lock. */
  if (rn_process_forked()) return (listener){0};
  RN_LOCKED(&lock);
  return installed;
}

void rn_log(rein_log_level level, const char *format, ...) {
  listener target = current_listener();
  bool to_stderr = level <= stderr_level();
  if (!to_stderr && level > target.level) return;

  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(message, sizeof message, format, arguments);
  va_end(arguments);
  if (to_stderr) fprintf(stderr, "rein %s: %s\n", level_names[level], message);
  if (level > target.level || !target.callback) return;

  /* The callback may call rein, and must not disturb the failure being reported. */
  RN_DIVERTED(ignored);
  target.callback(level, message, target.user);
}

void rn_quiet_end(rn_error_slot *slot) {
  rn_error_undivert(slot);
  if (RN_LIKELY(slot->record.status == REIN_OK)) return;
  rn_log(REIN_LOG_ERROR, "during clean-up: %s", slot->record.message);
  rn_error_discard(slot);
}
