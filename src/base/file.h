/* Whole-file reads and writes. */
#ifndef RN_BASE_FILE_H
#define RN_BASE_FILE_H

#include <rein/status.h>

#include "base/alloc.h"

/* Reads a file or a pipe to its end. More than `limit` bytes is REIN_ERROR_LIMIT_EXCEEDED. */
rein_status rn_file_read(const char *path, size_t limit, rn_bytes *bytes);

/* Records errno as the failure to `verb` the file. */
rein_status rn_fail_file(const char *verb, const char *path);

#endif
