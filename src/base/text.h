/* A growing string. Zero is empty. Running out of memory sets `failed` and drops later appends, so
 * a writer checks once, at the end. */
#ifndef RN_BASE_TEXT_H
#define RN_BASE_TEXT_H

#include <rein/status.h>

#include "base/format.h"

typedef struct rn_text {
  char *data;
  size_t size, capacity;
  bool failed;
} rn_text;

void rn_text_append(rn_text *text, const char *data, size_t size);

/* Appends `more`, and takes on its failure. */
void rn_text_join(rn_text *text, const rn_text *more);

RN_PRINTF(2) void rn_text_printf(rn_text *text, const char *format, ...);
RN_VPRINTF(2) void rn_text_vprintf(rn_text *text, const char *format, va_list arguments);

/* Never NULL. */
const char *rn_text_string(const rn_text *text);

void rn_text_free(rn_text *text);

/* Fills a public text output (see rein/api.h) from `string`. */
rein_status rn_text_output(const char *string, char *text, size_t capacity, size_t *length);

#endif
