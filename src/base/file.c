#include "base/file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/error.h"
#include "base/file_system.h"
#include "base/path.h"
#include "base/process.h"

/* Windows counts a transfer in 32 bits. */
#define LARGEST_TRANSFER (64 * RN_MIB)

rein_status rn_fail_file(const char *verb, const char *path) {
  int cause = errno;
  rein_status status = cause == ENOENT ? REIN_ERROR_FILE_NOT_FOUND : REIN_ERROR_OPERATING_SYSTEM;
  return RN_FAIL(status, "cannot %s \"%s\": %s", verb, path, strerror(cause));
}

static rein_status fail_too_large(const char *path, size_t limit) {
  return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "\"%s\" is larger than the limit of %zu bytes", path,
                 limit);
}

static rein_status read_to_end(int file, const char *path, size_t limit, rn_bytes *bytes) {
  rn_file_info about;
  if (!rn_file_describe_open(file, &about)) return rn_fail_file("read", path);
  size_t expected = about.is_regular ? about.size : 0;
  if (expected > limit) return fail_too_large(path, limit);

  for (size_t capacity = 0;;) {
    /* Room for the NUL, and for the read that finds the end. */
    if (!RN_RESERVE(bytes->data, capacity, RN_MAX(expected, bytes->size) + 2))
      return rn_fail_memory();
    ssize_t got = read(file, bytes->data + bytes->size,
                       (unsigned)RN_MIN(capacity - bytes->size - 1, LARGEST_TRANSFER));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return rn_fail_file("read", path);
    if (got > 0) bytes->size += (size_t)got;
    if (bytes->size > limit) return fail_too_large(path, limit);
  }
  bytes->data[bytes->size] = '\0';
  return REIN_OK;
}

rein_status rn_file_read(const char *path, size_t limit, rn_bytes *bytes) {
  *bytes = (rn_bytes){0};
  int file = rn_file_open(path, RN_OPEN_READ, 0);
  if (file < 0) return rn_fail_file("open", path);
  rein_status status = read_to_end(file, path, limit, bytes);
  close(file);
  if (status != REIN_OK) rn_bytes_free(bytes);
  return status;
}

/* Closes `file` in any case. On failure errno has the cause. */
static bool write_and_close(int file, const char *data, size_t size) {
  while (size) {
    ssize_t put = write(file, data, (unsigned)RN_MIN(size, LARGEST_TRANSFER));
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) break;
    data += put;
    size -= (size_t)put;
  }
  int cause = errno;
  if (close(file) != 0) return false;
  errno = cause;
  return size == 0;
}

/* Processes in different containers can share a folder and an id, hence the retries. */
static int create_partial(const char *path, unsigned mode, char partial[PATH_MAX]) {
  static atomic_uint serial;
  for (int attempt = 0; attempt < 100; attempt++) {
    if (snprintf(partial, PATH_MAX, "%s" RN_FILE_PARTIAL "%u-%u", path, rn_process_id(),
                 atomic_fetch_add(&serial, 1)) >= PATH_MAX) {
      errno = ENAMETOOLONG;
      break;
    }
    int file = rn_file_open(partial, RN_OPEN_WRITE | RN_OPEN_NEW, mode);
    if (file >= 0 || errno != EEXIST) return file;
  }
  return -1;
}

static rein_status replace(const char *path, const void *data, size_t size, unsigned mode,
                           bool ignore_umask) {
  char partial[PATH_MAX];
  int file = create_partial(path, mode, partial);
  if (file < 0) return rn_fail_file("write", path);
  if (ignore_umask) rn_file_set_permissions(file, mode);
  if (write_and_close(file, data, size) && rn_file_rename(partial, path)) return REIN_OK;
  rein_status status = rn_fail_file("write", path);
  unlink(partial);
  return status;
}

rein_status rn_file_write(const char *path, const void *data, size_t size) {
  rn_file_info about;
  char resolved[PATH_MAX];
  if (!rn_file_describe(path, &about)) return replace(path, data, size, 0666, false);
  if (about.is_regular && rn_path_resolve(path, resolved))
    return replace(resolved, data, size, about.permissions, true);
  int file = rn_file_open(path, RN_OPEN_WRITE, 0);
  return file >= 0 && write_and_close(file, data, size) ? REIN_OK : rn_fail_file("write", path);
}

rein_status rn_file_write_private(const char *path, const void *data, size_t size) {
  return replace(path, data, size, 0600, false);
}

rein_status rn_folder_create(const char *path) {
  char parent[PATH_MAX];
  size_t size = strlen(path);
  errno = ENAMETOOLONG;
  if (size >= sizeof parent) return rn_fail_file("create", path);
  /* This starts from the last folder that exists, since the start of a path may be no folder: C: or
   * \\host. */
  size_t end = size;
  memcpy(parent, path, size + 1);
  while (end > 0 && access(parent, F_OK) != 0) {
    while (--end > 0 && !rn_path_is_separator(parent[end])) {
    }
    parent[end] = '\0';
  }
  while (end++ < size) {
    if (end < size && !rn_path_is_separator(path[end])) continue;
    memcpy(parent, path, end);
    parent[end] = '\0';
    if (!rn_folder_make(parent) && errno != EEXIST) return rn_fail_file("create", parent);
  }
  return REIN_OK;
}

bool rn_file_exists(const char *path) {
  rn_file_info about;
  return rn_file_describe(path, &about) && about.is_regular;
}

static bool is_older(const rn_file_info *about, uint64_t since_ns) {
  bool counts_seconds = about->changed_ns % RN_NS_PER_S == 0; /* or pairs of seconds, as on FAT */
  return about->changed_ns + (counts_seconds ? 2 * RN_NS_PER_S : RN_FILE_CLOCK_LAG_NS) < since_ns;
}

/* A folder or a link on the way can be swapped too. A folder whose two times agree has only gained
 * or lost an item, which happens all the time. */
bool rn_file_is_unchanged(const char *path, uint64_t since_ns, const char *checked) {
  char part[PATH_MAX];
  rn_file_info about;
  size_t size = strlen(path), end = 0;
  while (end < size && path[end] == checked[end])
    end++;
  for (; end <= size; end++) {
    if (end == 0 || (end < size && !rn_path_is_separator(path[end]))) continue;
    rn_format(part, sizeof part, "%.*s", (int)end, path);
    if (!rn_file_describe_link(part, &about)) return false;
    if (!is_older(&about, since_ns) && !(about.is_folder && about.changed_ns == about.modified_ns))
      return false;
  }
  return rn_file_describe(path, &about) && is_older(&about, since_ns);
}
