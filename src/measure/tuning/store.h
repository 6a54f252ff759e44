/* Files of tuning records, which threads and processes share. */
#ifndef RN_MEASURE_TUNING_STORE_H
#define RN_MEASURE_TUNING_STORE_H

#include <limits.h>

#include "measure/tuning/record.h"

/* Where the results of that code go by default. False if the cache is off. */
bool rn_store_default_path(rn_key code, char path[PATH_MAX]);

/* As rn_records_open(). A file that does not exist has no lines. */
rein_status rn_store_read(const char *path, rn_bytes *lines);

/* Adds written records to the file, and creates it if need be. With `replaced`, it first takes out
 * those with that one's code and problem, or with any problem if its own is NULL. */
rein_status rn_store_add(const char *path, const rn_text *records, const rn_record *replaced);

#endif
