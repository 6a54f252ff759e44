#include "compile/cache/cache_folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include <rein/cache.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/log.h"
#include "base/path.h"
#include "base/process.h"
#include "base/thread.h"
#include "image/span.h"
#include "object/descriptor_output.h"

#define DEFAULT_BYTE_LIMIT RN_GIB
#define KEY_DIGITS 32
#define ENTRY_SUFFIX ".rein"
#define COUNTERS_NAME "counts" ENTRY_SUFFIX
#define COUNTERS_WAIT_MS 200
#define ABANDONED_AFTER_S 3600

static _Atomic uint64_t process_hits, process_misses;

static uint64_t byte_limit(void) {
  static const char units[] = "KMG";
  const char *text = rn_env("REIN_CACHE_SIZE");
  if (!text) return DEFAULT_BYTE_LIMIT;
  char *end;
  uint64_t number = strtoull(text, &end, 10);
  const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
  int shift = unit ? 10 * (int)(unit - units + 1) : 0;
  const char *rest = end + (unit != NULL);
  if (isdigit((unsigned char)*text) && number <= UINT64_MAX >> shift &&
      (!*rest || !strcasecmp(rest, "B") || !strcasecmp(rest, "iB")))
    return number << shift;
  rn_log(REIN_LOG_WARNING, "ignoring REIN_CACHE_SIZE=%s; write a size such as 500M or 2G", text);
  return DEFAULT_BYTE_LIMIT;
}

static bool locate(rn_cache_folder *folder) {
  static const struct {
    const char *variable, *below;
  } places[] = {{"REIN_CACHE_DIR", ""},
                {"XDG_CACHE_HOME", "/rein"},
                {"LOCALAPPDATA", "/rein/cache"},
                {"HOME", "/.cache/rein"}};
  folder->byte_limit = byte_limit();
  for (size_t i = 0; i < RN_COUNT(places); i++) {
    const char *base = rn_env(places[i].variable);
    if (!base || (i > 0 && !rn_path_is_absolute(base))) continue;
    if (snprintf(folder->path, sizeof folder->path, "%s%s", base, places[i].below) <
        (int)sizeof folder->path)
      return true;
    break;
  }
  folder->path[0] = '\0';
  return false;
}

bool rn_cache_folder_find(rn_cache_folder *folder) {
  return locate(folder) && rn_env_flag("REIN_CACHE", true);
}

void rn_cache_entry_path(const rn_cache_folder *folder, rn_key key, char path[PATH_MAX]) {
  rn_format(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 ENTRY_SUFFIX, folder->path, key.high,
            key.low);
}

/* The file of counts that all processes share. `bytes` is an estimate, which only says when to list
 * the folder for eviction. */
typedef struct counters {
  uint64_t hits, misses, bytes;
} counters;

/* The wait is bounded, so that a stopped process cannot hold up the others. */
static int open_counters(const rn_cache_folder *folder, bool create) {
  char path[PATH_MAX];
  rn_format(path, sizeof path, "%s/" COUNTERS_NAME, folder->path);
  int file = rn_file_open(
      path, RN_OPEN_READ | RN_OPEN_WRITE | RN_OPEN_GUARDED | (create ? RN_OPEN_CREATE : 0), 0600);
  for (int waited = 0; file >= 0 && waited < COUNTERS_WAIT_MS; waited++) {
    if (rn_file_try_lock(file) || errno != EWOULDBLOCK) break;
    rn_sleep_ns(RN_NS_PER_MS);
  }
  return file;
}

/* Adds `change`, modulo 2^64, and gives the sums. False if they could not be kept. */
static bool update_counters(const rn_cache_folder *folder, counters change, counters *sums) {
  bool changes = change.hits || change.misses || change.bytes;
  int file = open_counters(folder, changes);
  *sums = (counters){0};
  if (file < 0) return false;
  if (read(file, sums, sizeof *sums) != sizeof *sums) *sums = (counters){0};
  *sums = (counters){sums->hits + change.hits, sums->misses + change.misses,
                     sums->bytes + change.bytes};
  bool kept = !changes ||
              (lseek(file, 0, SEEK_SET) == 0 && write(file, sums, sizeof *sums) == sizeof *sums);
  rn_file_unlock(file);
  close(file);
  return kept;
}

void rn_cache_count_lookup(const rn_cache_folder *folder, bool hit) {
  atomic_fetch_add(hit ? &process_hits : &process_misses, 1);
  counters change = {.hits = hit, .misses = !hit}, sums;
  if (update_counters(folder, change, &sums) || errno != ENOENT) return;
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  if (rn_folder_create(folder->path) == REIN_OK) update_counters(folder, change, &sums);
  rn_error_undivert(&attempt);
}

typedef struct listed_file {
  char name[96];
  uint64_t bytes;
  uint64_t used_ns;
  bool partial;
} listed_file;

typedef struct listing {
  DIR *folder;
  listed_file *files;
  size_t count, capacity;
  uint64_t entries, bytes; /* without partial files */
} listing;

static void listing_free(listing *list) {
  if (list->folder) closedir(list->folder);
  rn_free(list->files);
}

/* The folder may be one that holds other things, which must never be touched. */
static bool is_ours(const char *name, bool *partial) {
  if (strspn(name, "0123456789abcdef") != KEY_DIGITS) return false;
  *partial = rn_span_starts(rn_span_of_string(name + KEY_DIGITS), ENTRY_SUFFIX RN_FILE_PARTIAL);
  return *partial || strcmp(name + KEY_DIGITS, ENTRY_SUFFIX) == 0;
}

static void path_in(const rn_cache_folder *folder, const char *name, char path[PATH_MAX]) {
  rn_format(path, PATH_MAX, "%s/%s", folder->path, name);
}

static rein_status list_folder(const rn_cache_folder *folder, listing *list) {
  list->folder = opendir(folder->path);
  if (!list->folder) return errno == ENOENT ? REIN_OK : rn_fail_file("list", folder->path);
  for (const struct dirent *item; (item = readdir(list->folder));) {
    listed_file file;
    char path[PATH_MAX];
    rn_file_info about;
    if (!is_ours(item->d_name, &file.partial)) continue;
    path_in(folder, item->d_name, path);
    if (!rn_file_describe_link(path, &about)) continue;
    rn_format(file.name, sizeof file.name, "%s", item->d_name);
    file.bytes = about.size;
    file.used_ns = about.modified_ns;
    if (!RN_RESERVE(list->files, list->capacity, list->count + 1)) return rn_fail_memory();
    list->files[list->count++] = file;
    list->entries += !file.partial;
    list->bytes += file.partial ? 0 : file.bytes;
  }
  return REIN_OK;
}

static bool remove_file(const rn_cache_folder *folder, const char *name) {
  char path[PATH_MAX];
  path_in(folder, name, path);
  return unlink(path) == 0 || errno == ENOENT;
}

static int compare_use(const void *left, const void *right) {
  uint64_t a = ((const listed_file *)left)->used_ns, b = ((const listed_file *)right)->used_ns;
  return (a > b) - (a < b);
}

/* It leaves a tenth of the cap free, so that the next store need not list the folder again. */
static void evict(const rn_cache_folder *folder, uint64_t counted_bytes) {
  RN_AT_EXIT(listing_free) listing list = {0};
  if (list_folder(folder, &list) != REIN_OK || list.count == 0) return;
  qsort(list.files, list.count, sizeof *list.files, compare_use);
  uint64_t goal = folder->byte_limit - folder->byte_limit / 10;
  for (size_t i = 0; i < list.count; i++) {
    const listed_file *file = &list.files[i];
    bool is_newest = i + 1 == list.count;
    if (file->partial && time(NULL) - (time_t)(file->used_ns / RN_NS_PER_S) > ABANDONED_AFTER_S)
      remove_file(folder, file->name);
    if (!file->partial && list.bytes > (is_newest ? folder->byte_limit : goal) &&
        remove_file(folder, file->name))
      list.bytes -= file->bytes;
  }
  counters sums;
  update_counters(folder, (counters){.bytes = list.bytes - counted_bytes}, &sums);
}

void rn_cache_count_store(const rn_cache_folder *folder, uint64_t bytes) {
  counters sums;
  bool kept = update_counters(folder, (counters){.bytes = bytes}, &sums);
  bool is_new_file = sums.bytes == bytes;
  if (!kept || is_new_file || sums.bytes > folder->byte_limit) evict(folder, sums.bytes);
}

rein_status rein_cache_folder(char *text, size_t capacity, size_t *length) {
  REIN_TRY(rn_text_output("", text, capacity, length));
  REIN_TRY(rn_process_use());
  rn_cache_folder folder;
  locate(&folder);
  return rn_text_output(folder.path, text, capacity, length);
}

rein_status rein_cache_get_stats(rein_cache_stats *stats) {
  REIN_TRY(RN_DESCRIPTOR_OUTPUT(stats, NULL));
  REIN_TRY(rn_process_use());
  rn_cache_folder folder;
  RN_AT_EXIT(listing_free) listing list = {0};
  counters sums = {0};
  bool enabled = rn_cache_folder_find(&folder);
  REIN_TRY(list_folder(&folder, &list));
  if (list.folder) update_counters(&folder, (counters){0}, &sums);
  rein_cache_stats whole = {.enabled = enabled,
                            .entries = list.entries,
                            .bytes = list.bytes,
                            .byte_limit = folder.byte_limit,
                            .hits = sums.hits,
                            .misses = sums.misses,
                            .process_hits = atomic_load(&process_hits),
                            .process_misses = atomic_load(&process_misses)};
  return RN_DESCRIPTOR_OUTPUT(stats, &whole);
}

rein_status rein_cache_clear(void) {
  REIN_TRY(rn_process_use());
  rn_cache_folder folder;
  RN_AT_EXIT(listing_free) listing list = {0};
  locate(&folder);
  REIN_TRY(list_folder(&folder, &list));
  for (size_t i = 0; list.folder && i <= list.count; i++)
    if (!remove_file(&folder, i < list.count ? list.files[i].name : COUNTERS_NAME))
      return rn_fail_file("delete an entry of", folder.path);
  return REIN_OK;
}
