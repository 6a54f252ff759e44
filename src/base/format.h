#ifndef RN_BASE_FORMAT_H
#define RN_BASE_FORMAT_H

#include <stdarg.h>

#include "base/macros.h"

/* snprintf that never leaves half a UTF-8 character at the end. */
RN_PRINTF(3) void rn_format(char *text, size_t capacity, const char *format, ...);
RN_VPRINTF(3) void rn_vformat(char *text, size_t capacity, const char *format, va_list arguments);

#endif
