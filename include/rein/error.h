/** @file
 * The detail of a failure, passing failures up, and the log.
 */
#ifndef REIN_ERROR_H
#define REIN_ERROR_H

#include "status.h"

/** A failure. It holds no pointers, so assignment copies it whole. Every string ends in a NUL. */
typedef struct rein_error {
  rein_status status;
  char driver_call[60]; /**< The driver function that failed, or "". */
  char message[1024];   /**< The object, the cause and, where there is one, the remedy. */
  char log[8192];       /**< The start of the compiler's or linker's log, or "". */
} rein_error;

/** The calling thread's latest failure; never NULL. Calls that succeed leave it alone, and so does
 * the clean-up of REIN_SCOPED. The record belongs to the thread, so a Go caller locks its
 * goroutine to one with runtime.LockOSThread().
 */
REIN_API const rein_error *rein_last_error(void);

/** The whole of that failure's log, however long. Valid until the thread's next failure. */
REIN_API const char *rein_last_error_log(void);

/** Returns the status of `call` from the enclosing function unless it is REIN_OK. */
#define REIN_TRY(call)                                                                             \
  do {                                                                                             \
    rein_status rein_tried_ = (call);                                                              \
    if (rein_tried_ != REIN_OK) return rein_tried_;                                                \
  } while (0)

/** Jumps to `label` unless `call` gives REIN_OK; the status is in rein_last_error(). For functions
 * that return something else. The jump must not pass a REIN_SCOPED: declare those first.
 */
#define REIN_TRY_GOTO(call, label)                                                                 \
  do {                                                                                             \
    if ((call) != REIN_OK) goto label;                                                             \
  } while (0)

/** How much to log. Each level includes those before it. */
typedef int32_t rein_log_level;
enum { REIN_LOG_OFF, REIN_LOG_ERROR, REIN_LOG_WARNING, REIN_LOG_INFO, REIN_LOG_DEBUG };

/** Receives one message, on any thread, with none of rein's locks held. */
typedef void (*rein_log_callback)(rein_log_level level, const char *message, void *user);

/** Sends messages up to `level` to `callback`, in place of any earlier one; NULL stops that. A
 * message under way on another thread may still reach the earlier callback. Independently,
 * REIN_LOG=error, warning, info or debug prints them on stderr.
 */
REIN_API void rein_log_set_callback(rein_log_level level, rein_log_callback callback, void *user);

#endif
