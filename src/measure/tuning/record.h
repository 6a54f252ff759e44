/* The text in which tuning results are stored: a heading, then a record on each line. A later
 * record overrides an earlier one, so a writer can simply append. docs/tuning.md has the format. */
#ifndef RN_MEASURE_TUNING_RECORD_H
#define RN_MEASURE_TUNING_RECORD_H

#include <rein/tuner.h>

#include "base/key.h"
#include "image/span.h"

#define RN_TUNING_HEADING "rein tuning 1\n"

/* The kinds of record beyond a variant's outcome. */
enum { RN_RECORD_BEST = REIN_VARIANT_HUNG + 1, RN_RECORD_FORGET };

typedef struct rn_record {
  rn_key code;
  const char *problem, *variant;
  int kind;          /* a rein_variant_outcome, or one of those above */
  uint64_t setup;    /* a hash of what else the outcome rests on, such as the shape and tolerance */
  uint64_t search;   /* a hash of the space that was being searched, and how */
  uint64_t spent_ms; /* on that search so far */
  uint64_t ns;       /* the median; for a hang, the timeout */
  uint64_t count;    /* of samples; for a failure, a hash of the arguments' sizes */
  const char *reason;
} rn_record;

void rn_record_write(const rn_record *record, rn_text *text);

/* Makes `*lines` the lines after the heading, however the text was saved. No text at all is no
 * lines. Errors call it `name`. */
rein_status rn_records_open(rn_span text, const char *name, rn_bytes *lines);

/* Reads the next sound record at `*at` in those lines, which it changes. It skips damaged ones,
 * such as the half that a full disk leaves. */
bool rn_record_next(char **at, rn_record *record);

#endif
