/* A list of keys and values in one text: each is a string with its NUL. Two lists join end to end,
 * which makes them easy to store and to send. */
#ifndef RN_BASE_PAIRS_H
#define RN_BASE_PAIRS_H

#include "base/text.h"

void rn_pairs_add(rn_text *pairs, const char *key, const char *value);

/* Takes the pair at `*offset`, which starts at 0. False at the end, or where the list is cut. */
bool rn_pairs_next(const rn_text *pairs, size_t *offset, const char **key, const char **value);

/* The first value of `key`, or NULL. */
const char *rn_pairs_get(const rn_text *pairs, const char *key);

#endif
