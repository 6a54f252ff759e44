/* Recording the calling thread's failure. It takes no lock and runs no callback, so it is safe
 * with locks held. */
#ifndef RN_BASE_ERROR_H
#define RN_BASE_ERROR_H

#include <string.h>

#include <rein/error.h>

#include "base/macros.h"

/* Records a failure and evaluates to `status`, which must have no side effects. The message names
 * the object, the cause and the remedy; it starts in lower case and has no final full stop. The
 * arguments may point into the current record. */
#define RN_FAIL(status, ...) (rn_error_set(status, __VA_ARGS__), (rein_status)(status))

#define rn_fail_memory() RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the host is out of memory")

#define RN_REQUIRE(pointer)                                                                        \
  do {                                                                                             \
    if (RN_UNLIKELY(!(pointer)))                                                                   \
      return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`%s` is NULL", #pointer);                          \
  } while (0)

/* Requires an output and zeroes it, so that every later failure leaves it zero. */
#define RN_OUTPUT(pointer)                                                                         \
  do {                                                                                             \
    RN_REQUIRE(pointer);                                                                           \
    memset(pointer, 0, sizeof *(pointer));                                                         \
  } while (0)

/* Writes an optional output. */
#define RN_SET(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

RN_COLD RN_PRINTF(2) void rn_error_set(rein_status status, const char *format, ...);

/* These add to the failure just recorded. */
void rn_error_set_driver_call(const char *name);
void rn_error_set_log(const char *log);
RN_PRINTF(1) void rn_error_prefix(const char *format, ...);
RN_PRINTF(1) void rn_error_append(const char *format, ...);

/* Replaces its message, and keeps its status and its log. */
RN_PRINTF(1) void rn_error_reword(const char *format, ...);

/* A place for failures to go in place of the thread's own record. */
typedef struct rn_error_slot {
  rein_error record;
  char *whole_log; /* only when `record.log` is too small */
  struct rn_error_slot *outer;
} rn_error_slot;

/* Between these two, the thread's failures go to `slot`: for attempts that have a fallback, and for
 * workers whose failure another thread reports. Then adopt or discard the slot. */
void rn_error_divert(rn_error_slot *slot);
void rn_error_undivert(rn_error_slot *slot);

/* Makes the slot's failure the calling thread's and returns its status. */
rein_status rn_error_adopt(rn_error_slot *slot);
void rn_error_discard(rn_error_slot *slot);

/* Declares a slot that takes the thread's failures to the end of the scope, and then drops them. */
#define RN_DIVERTED(name)                                                                          \
  RN_AT_EXIT(rn_error_ignore) rn_error_slot name;                                                  \
  rn_error_divert(&name)
void rn_error_ignore(rn_error_slot *slot);

#endif
