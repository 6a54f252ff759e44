#include "measure/tuning/store.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/host.h"
#include "base/thread.h"
#include "compile/cache/cache_folder.h"

#define SIZE_LIMIT RN_GIB
#define LOCK_PATIENCE_NS (10 * RN_NS_PER_S)

bool rn_store_default_path(rn_key code, char path[PATH_MAX]) {
  rn_cache_folder folder;
  if (!rn_cache_folder_find(&folder)) return false;
  rn_format(path, PATH_MAX, "%s/tuning/%016" PRIx64 "%016" PRIx64 ".tuning", folder.path, code.high,
            code.low);
  return true;
}

/* It needs no lock: the worst that a reader can see is a last line that is not whole yet. */
rein_status rn_store_read(const char *path, rn_bytes *lines) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes text = {0};
  rn_file_info about;
  if (rn_file_describe(path, &about)) REIN_TRY(rn_file_read(path, SIZE_LIMIT, &text));
  return rn_records_open((rn_span){text.data ? text.data : "", text.size}, path, lines);
}

static void close_file(const int *file) {
  if (*file >= 0) close(*file);
}

/* A file that was replaced during the wait is no longer the one to lock. Where the file system has
 * no locks, it goes on without. */
static rein_status open_locked(const char *path, int *file) {
  for (uint64_t began = rn_now_ns();; rn_sleep_ns(RN_NS_PER_MS)) {
    rn_file_info opened, named;
    close_file(file);
    *file = rn_file_open(path, RN_OPEN_READ | RN_OPEN_WRITE | RN_OPEN_CREATE, 0666);
    if (*file < 0 || !rn_file_describe_open(*file, &opened)) return rn_fail_file("write", path);
    if (!opened.is_regular)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE, "\"%s\" is not a regular file", path);
    if ((rn_file_try_lock(*file) || errno != EWOULDBLOCK) && rn_file_describe(path, &named) &&
        named.serial == opened.serial)
      return REIN_OK;
    if (rn_now_ns() - began > LOCK_PATIENCE_NS)
      return RN_FAIL(REIN_ERROR_OPERATING_SYSTEM, "another process keeps \"%s\" locked", path);
  }
}

static bool starts_plainly(int file) {
  char start[sizeof RN_TUNING_HEADING - 1];
  return read(file, start, sizeof start) == sizeof start &&
         memcmp(start, RN_TUNING_HEADING, sizeof start) == 0;
}

/* A line that an earlier writer left unfinished must not take the first new one with it. */
static rein_status append(int file, const char *path, const rn_text *records) {
  char last;
  bool written = lseek(file, -1, SEEK_END) >= 0 && read(file, &last, 1) == 1 &&
                 (last == '\n' || write(file, "\n", 1) == 1);
  errno = written ? ENOSPC : errno; /* which a short write does not set */
  written =
      written && write(file, records->data, (unsigned)records->size) == (ssize_t)records->size;
  return written ? REIN_OK : rn_fail_file("write", path);
}

static bool is_replaced(const rn_record *record, const rn_record *replaced) {
  return rn_key_equal(record->code, replaced->code) &&
         (!replaced->problem || strcmp(record->problem, replaced->problem) == 0);
}

static rein_status rewrite(int *file, const char *path, const rn_text *records,
                           const rn_record *replaced) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes lines = {0};
  RN_AT_EXIT(rn_text_free) rn_text whole = {0};
  REIN_TRY(rn_store_read(path, &lines));
  rn_text_printf(&whole, RN_TUNING_HEADING);
  rn_record record;
  for (char *at = lines.data; rn_record_next(&at, &record);)
    if (!replaced || !is_replaced(&record, replaced)) rn_record_write(&record, &whole);
  rn_text_join(&whole, records);
  if (whole.failed) return rn_fail_memory();
#ifdef _WIN32 /* where an open file cannot be replaced */
  close(*file);
  *file = -1;
#else
  (void)file;
#endif
  return rn_file_write(path, whole.data, whole.size);
}

rein_status rn_store_add(const char *path, const rn_text *records, const rn_record *replaced) {
  RN_AT_EXIT(close_file) int file = -1;
  if (records->failed) return rn_fail_memory();
  REIN_TRY(open_locked(path, &file));
  return !replaced && starts_plainly(file) ? append(file, path, records)
                                           : rewrite(&file, path, records, replaced);
}
