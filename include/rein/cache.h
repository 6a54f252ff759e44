/** @file
 * The disk cache of compiled and linked code.
 *
 * It lives in $REIN_CACHE_DIR, else $XDG_CACHE_HOME/rein, else ~/.cache/rein. REIN_CACHE=off turns
 * it off, and REIN_CACHE_SIZE, such as 200M, replaces its cap of 1G. Trouble with the cache never
 * fails a compilation.
 */
#ifndef REIN_CACHE_H
#define REIN_CACHE_H

#include "error.h"

/** Set `struct_size` before the call, as REIN_CACHE_STATS_INIT does. */
typedef struct rein_cache_stats {
  uint32_t struct_size;
  uint32_t enabled;
  uint64_t entries, bytes, byte_limit;
  uint64_t hits, misses;                 /**< Of all processes, since the cache was last cleared. */
  uint64_t process_hits, process_misses; /**< Of this process. */
} rein_cache_stats;
#define REIN_CACHE_STATS_INIT                                                                      \
  { sizeof(rein_cache_stats), 0, 0, 0, 0, 0, 0, 0, 0 }

/** The cache's folder, which may not exist yet; "" if the user has no home. */
REIN_CHECKED rein_status rein_cache_folder(char *text, size_t capacity, size_t *length);

/** Set `stats->struct_size` first. Blocks to list the folder; if it cannot be read, fails with
 * REIN_ERROR_OPERATING_SYSTEM.
 */
REIN_CHECKED rein_status rein_cache_get_stats(rein_cache_stats *stats);

/** Deletes every entry and the counts, and no other file. Safe while other processes compile.
 * Blocks; fails with REIN_ERROR_OPERATING_SYSTEM.
 */
REIN_CHECKED rein_status rein_cache_clear(void);

#endif
