/* The disk cache's folder: where it is, its counts, and keeping it under its cap. */
#ifndef RN_COMPILE_CACHE_CACHE_FOLDER_H
#define RN_COMPILE_CACHE_CACHE_FOLDER_H

#include <limits.h>

#include "base/key.h"

typedef struct rn_cache_folder {
  char path[PATH_MAX - 128]; /* leaves room for a file's name */
  uint64_t byte_limit;
} rn_cache_folder;

/* From the environment, at each call. False if the cache is off or has no place. */
bool rn_cache_folder_find(rn_cache_folder *folder);

void rn_cache_entry_path(const rn_cache_folder *folder, rn_key key, char path[PATH_MAX]);

void rn_cache_count_lookup(const rn_cache_folder *folder, bool hit);

/* Evicts the least recently used entries if these bytes take the folder past its cap. */
void rn_cache_count_store(const rn_cache_folder *folder, uint64_t bytes);

#endif
