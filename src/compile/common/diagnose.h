/* Turning a compiler's log into an error that names the input, the line and the remedy. */
#ifndef RN_COMPILE_COMMON_DIAGNOSE_H
#define RN_COMPILE_COMMON_DIAGNOSE_H

#include "base/text.h"
#include "image/unit.h"

/* Appends `log` as whole lines. Unless `name` is NULL, it replaces the assembler's "application ptx
 * input". */
void rn_log_append(rn_text *to, rn_span log, const char *name);

/* The first line of `log` that reports an error, or else its first. */
rn_span rn_log_first_error(rn_span log);

/* Records that `reader` ("the driver") refused the unit with `status`, and returns the most
 * specific status. */
rein_status rn_fail_unit(rein_status status, const rn_unit *unit, const char *reader, rn_span log);

/* Whether `log` names a symbol that `unit` needs and that `defined`, which may be NULL, lacks. If
 * so, that is now the thread's failure. */
bool rn_explain_undefined(const rn_unit *unit, const rn_interface *defined, rn_span log);

/* Gives the failure just recorded this log, and returns its status. */
rein_status rn_error_attach_log(rn_span log, const char *name);

/* Adds a symbol to the failure just recorded, with its C++ name if it has one. */
void rn_error_append_symbol(const char *symbol);

#endif
