#include "base/error.h"

#include "base/alloc.h"
#include "base/format.h"
#include "base/thread_exit.h"

/* Thread-local rather than allocated, so that running out of memory can still be reported. */
static _Thread_local rn_error_slot own;
static _Thread_local rn_error_slot *diverted;
static _Thread_local rn_exit_hook exit_hook;

static rn_error_slot *current(void) {
  return diverted ? diverted : &own;
}

static void discard_own(void) {
  rn_error_discard(&own);
}

static void keep_whole_log(char *log) {
  rn_error_discard(current());
  current()->whole_log = log;
  if (log && !diverted) rn_at_thread_exit(&exit_hook, discard_own);
}

const rein_error *rein_last_error(void) {
  return &current()->record;
}

const char *rein_last_error_log(void) {
  const rn_error_slot *slot = current();
  return slot->whole_log ? slot->whole_log : slot->record.log;
}

void rn_error_set(rein_status status, const char *format, ...) {
  rein_error *record = &current()->record;
  char message[sizeof record->message];
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(message, sizeof message, format, arguments);
  va_end(arguments);

  record->status = status;
  memcpy(record->message, message, strlen(message) + 1);
  record->driver_call[0] = record->log[0] = '\0';
  rn_error_discard(current());
}

void rn_error_set_driver_call(const char *name) {
  rein_error *record = &current()->record;
  rn_format(record->driver_call, sizeof record->driver_call, "%s", name);
}

void rn_error_set_log(const char *log) {
  rein_error *record = &current()->record;
  rn_format(record->log, sizeof record->log, "%s", log);
  keep_whole_log(strlen(log) >= sizeof record->log ? rn_strdup(log) : NULL);
}

RN_VPRINTF(2) static void extend_message(bool in_front, const char *format, va_list arguments) {
  rein_error *record = &current()->record;
  char added[sizeof record->message], old[sizeof record->message];
  rn_vformat(added, sizeof added, format, arguments);
  memcpy(old, record->message, strlen(record->message) + 1);
  rn_format(record->message, sizeof old, "%s%s", in_front ? added : old, in_front ? old : added);
}

void rn_error_prefix(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  extend_message(true, format, arguments);
  va_end(arguments);
}

void rn_error_append(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  extend_message(false, format, arguments);
  va_end(arguments);
}

void rn_error_reword(const char *format, ...) {
  rein_error *record = &current()->record;
  char message[sizeof record->message];
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(record->message, message, strlen(message) + 1);
}

void rn_error_divert(rn_error_slot *slot) {
  slot->record.status = REIN_OK;
  slot->record.message[0] = slot->record.driver_call[0] = slot->record.log[0] = '\0';
  slot->whole_log = NULL;
  slot->outer = diverted;
  diverted = slot;
}

void rn_error_undivert(rn_error_slot *slot) {
  diverted = slot->outer;
}

rein_status rn_error_adopt(rn_error_slot *slot) {
  if (slot->record.status == REIN_OK) return REIN_OK;
  current()->record = slot->record;
  keep_whole_log(slot->whole_log);
  slot->whole_log = NULL;
  return slot->record.status;
}

void rn_error_discard(rn_error_slot *slot) {
  rn_free(slot->whole_log);
  slot->whole_log = NULL;
}

void rn_error_ignore(rn_error_slot *slot) {
  rn_error_undivert(slot);
  rn_error_discard(slot);
}
