/* The tuner's choices, from the files that `rein tune --export` writes. */
#ifndef CLI_BUNDLE_CHOICES_H
#define CLI_BUNDLE_CHOICES_H

#include "pool.h"
#include "report.h"

/* Adds "NAME=VALUE" to `choices` for each parameter of the best variants in `text`, for the problem
 * `key` or, if that is NULL, for all. It fails if two of them disagree. Errors call it `path`. */
cli_status bundle_read_choices(char *text, const char *path, const char *key, bundle_list *choices);

/* `name` with the chosen values for its template arguments. Those parameters are added to `used`.
 */
const char *bundle_apply_choices(const char *name, const bundle_list *choices, bundle_list *used);

#endif
