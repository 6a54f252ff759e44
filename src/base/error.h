/* Recording the calling thread's failure. Safe with locks held: only rn_quiet_end() logs. */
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

/* Ends a diversion and logs its failure, if any: for clean-up. Call it with no lock held. */
void rn_quiet_end(rn_error_slot *slot);

/* Runs a statement whose failure is logged rather than recorded. */
#define RN_QUIETLY(...)                                                                            \
  do {                                                                                             \
    rn_error_slot quiet_;                                                                          \
    rn_error_divert(&quiet_);                                                                      \
    __VA_ARGS__;                                                                                   \
    rn_quiet_end(&quiet_);                                                                         \
  } while (0)

#endif
