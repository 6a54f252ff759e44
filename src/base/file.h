/* Whole-file reads and writes. */
#ifndef RN_BASE_FILE_H
#define RN_BASE_FILE_H

#include <rein/status.h>

#include "base/alloc.h"
#include "base/macros.h"

/* Reads a file or a pipe to its end. More than `limit` bytes is REIN_ERROR_LIMIT_EXCEEDED. */
rein_status rn_file_read(const char *path, size_t limit, rn_bytes *bytes);

/* Writes a file whole or not at all, keeping the permissions of one that it replaces. A link is
 * followed, and a device or a pipe is written in place. */
rein_status rn_file_write(const char *path, const void *data, size_t size);

/* The same for a file of rein's own: only its owner may read it, and no link is followed. */
rein_status rn_file_write_private(const char *path, const void *data, size_t size);

/* While a file is written, its name has this and a number after it. */
#define RN_FILE_PARTIAL ".partial-"

/* Makes a folder and any missing parents, for their owner alone. */
rein_status rn_folder_create(const char *path);

/* Whether `path` leads to a regular file. */
bool rn_file_exists(const char *path);

/* File systems stamp files with a clock that may be this far behind rn_file_clock_ns(). */
#define RN_FILE_CLOCK_LAG_NS (20 * RN_NS_PER_MS)

/* Whether `path` has led to the same bytes ever since that reading of rn_file_clock_ns(). What
 * changed just before the reading counts as changed. The folders that it shares with `checked`,
 * a path that has passed, are not looked at again. */
bool rn_file_is_unchanged(const char *path, uint64_t since_ns, const char *checked);

/* Records errno as the failure to `verb` the file. */
rein_status rn_fail_file(const char *verb, const char *path);

#endif
