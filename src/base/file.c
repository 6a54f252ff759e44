#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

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
  struct stat about;
  if (fstat(file, &about) != 0) return rn_fail_file("read", path);
  size_t expected = S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
  if (expected > limit) return fail_too_large(path, limit);

  for (size_t capacity = 0;;) {
    /* Room for the NUL, and for the read that finds the end. */
    if (!RN_RESERVE(bytes->data, capacity, RN_MAX(expected, bytes->size) + 2))
      return rn_fail_memory();
    ssize_t got =
        read(file, bytes->data + bytes->size, RN_MIN(capacity - bytes->size - 1, 64 * RN_MIB));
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
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return rn_fail_file("open", path);
  rein_status status = read_to_end(file, path, limit, bytes);
  close(file);
  if (status != REIN_OK) rn_bytes_free(bytes);
  return status;
}

/* Closes `file` in any case. On failure errno has the cause. */
static bool write_and_close(int file, const char *data, size_t size) {
  while (size) {
    ssize_t put = write(file, data, size);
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
static int create_partial(const char *path, mode_t mode, char partial[PATH_MAX]) {
  static atomic_uint serial;
  for (int attempt = 0; attempt < 100; attempt++) {
    if (snprintf(partial, PATH_MAX, "%s" RN_FILE_PARTIAL "%ld-%u", path, (long)getpid(),
                 atomic_fetch_add(&serial, 1)) >= PATH_MAX) {
      errno = ENAMETOOLONG;
      break;
    }
    int file = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file >= 0 || errno != EEXIST) return file;
  }
  return -1;
}

static rein_status replace(const char *path, const void *data, size_t size, mode_t mode,
                           bool ignore_umask) {
  char partial[PATH_MAX];
  int file = create_partial(path, mode, partial);
  if (file < 0) return rn_fail_file("write", path);
  if (ignore_umask) (void)fchmod(file, mode);
  if (write_and_close(file, data, size) && rename(partial, path) == 0) return REIN_OK;
  rein_status status = rn_fail_file("write", path);
  unlink(partial);
  return status;
}

rein_status rn_file_write(const char *path, const void *data, size_t size) {
  struct stat about;
  char resolved[PATH_MAX];
  if (stat(path, &about) != 0) return replace(path, data, size, 0666, false);
  if (S_ISREG(about.st_mode) && realpath(path, resolved))
    return replace(resolved, data, size, about.st_mode & 0777, true);
  int file = open(path, O_WRONLY | O_CLOEXEC);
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
  for (size_t end = 1; end <= size; end++) {
    if (path[end] != '/' && path[end] != '\0') continue;
    memcpy(parent, path, end);
    parent[end] = '\0';
    if (access(parent, F_OK) != 0 && mkdir(parent, 0700) != 0 && errno != EEXIST)
      return rn_fail_file("create", parent);
  }
  return REIN_OK;
}

bool rn_file_exists(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}
