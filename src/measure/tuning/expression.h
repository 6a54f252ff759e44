/* Integer expressions in C's syntax, for a tuner's shapes and constraints. */
#ifndef RN_MEASURE_TUNING_EXPRESSION_H
#define RN_MEASURE_TUNING_EXPRESSION_H

#include "image/span.h"

/* What the names in an expression stand for. `find` records why a name has no value. */
typedef struct rn_names {
  rein_status (*find)(const void *user, rn_span name, int64_t *value);
  const void *user;
} rn_names;

/* Evaluates up to `most` expressions, between commas. Bad syntax is REIN_ERROR_INVALID_VALUE, and
 * an overflow or a division by zero REIN_ERROR_OUT_OF_BOUNDS. With `values` NULL, only the syntax
 * and the names are checked. */
rein_status rn_expressions_evaluate(const char *text, const rn_names *names, size_t most,
                                    int64_t *values, size_t *count);

/* How much of `text` is a C identifier. */
size_t rn_identifier_size(const char *text);

/* Whether all of `text` is a decimal or 0x integer, perhaps negative, or `true` or `false`. */
bool rn_read_integer(rn_span text, int64_t *value);

#endif
