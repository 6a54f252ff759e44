#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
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
