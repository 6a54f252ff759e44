/* A file of findings that the user knows of. Each line is CHECK:PATTERN; docs/checking.md has the
 * rules. */
#ifndef RN_CPU_SANITIZE_SUPPRESSIONS_H
#define RN_CPU_SANITIZE_SUPPRESSIONS_H

#include "base/string_list.h"
#include "cpu/sanitize/account.h"

/* Adds a check and then a pattern to `rules` for each line. It records no error, but returns false
 * with the reason in `problem`. */
bool rn_suppressions_parse(const char *text, size_t size, rn_strings *rules, char *problem,
                           size_t capacity);

bool rn_suppressions_match(const rn_strings *rules, const rn_account *account);

#endif
