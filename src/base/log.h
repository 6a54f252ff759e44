/* Messages for the user's log callback, and for stderr if $REIN_LOG asks for them. */
#ifndef RN_BASE_LOG_H
#define RN_BASE_LOG_H

#include "base/error.h"

/* Runs the user's callback, so call it with no lock held. */
RN_PRINTF(2) void rn_log(rein_log_level level, const char *format, ...);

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
