#ifndef RN_BASE_LOG_H
#define RN_BASE_LOG_H

#include <rein/error.h>

#include "base/macros.h"

/* Runs the user's callback, so call it with no lock held. */
RN_PRINTF(2) void rn_log(rein_log_level level, const char *format, ...);

#endif
