#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* Where an output's path leads. The helpers that return bool leave the cause in errno. */
typedef struct target {
  char folder[PATH_MAX];
  char path[PATH_MAX];
  char staged[PATH_MAX]; /* the temporary file, or "" */
  int descriptor;        /* the process's own descriptor that the path names, or -1 */
  bool is_stream;        /* it cannot be replaced, only written to */
  bool existed;
  mode_t mode;
} target;

static bool fail_with(int cause) {
  errno = cause;
  return false;
}

static cli_status fail_to_write(const cli_output *output) {
  return cli_fail("cannot write '%s': %s", output->path, strerror(errno));
}

static bool join(char joined[PATH_MAX], const char *folder, const char *name) {
  int length = snprintf(joined, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", name);
  return length < PATH_MAX || fail_with(ENAMETOOLONG);
}

/* Resolves all of `path` but its last name. */
static bool locate(const char *path, target *to) {
  char copy[PATH_MAX], descriptors[PATH_MAX];
  const char *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path;
  if (!*name) return fail_with(slash ? EISDIR : ENOENT);
  if (!join(copy, "", path) || !realpath(dirname(copy), to->folder)) return false;
  bool names_descriptor = name[strspn(name, "0123456789")] == '\0' && strlen(name) < 10 &&
                          realpath("/dev/fd", descriptors) && strcmp(to->folder, descriptors) == 0;
  to->descriptor = names_descriptor ? (int)strtol(name, NULL, 10) : -1;
  return join(to->path, to->folder, name);
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, target *to) {
  char link[PATH_MAX], next[PATH_MAX];
  for (int depth = 0; depth < MAX_LINKS; depth++) {
    if (!locate(path, to)) return false;
    ssize_t length = to->descriptor < 0 ? readlink(to->path, link, sizeof link - 1) : -1;
    if (length < 0) return true;
    link[length] = '\0';
    if (!join(next, link[0] == '/' ? "" : to->folder, link)) return false;
    path = next;
  }
  return fail_with(ELOOP);
}

static mode_t new_file_mode(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

static bool find_target(const char *path, target *to) {
  if (!follow_links(path, to)) return false;
  if (to->descriptor >= 0) {
    int flags = fcntl(to->descriptor, F_GETFL);
    to->is_stream = true;
    return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) || fail_with(EBADF);
  }
  struct stat existing;
  if (stat(to->path, &existing) != 0) {
    to->mode = new_file_mode();
    return errno == ENOENT;
  }
  if (S_ISDIR(existing.st_mode)) return fail_with(EISDIR);
  to->is_stream = !S_ISREG(existing.st_mode);
  to->existed = true;
  to->mode = existing.st_mode & 0777;
  return access(to->path, W_OK) == 0;
}

static cli_status find_targets(const cli_output *outputs, size_t count, target *targets) {
  for (size_t i = 0; i < count; i++) {
    if (!find_target(outputs[i].path, &targets[i])) return fail_to_write(&outputs[i]);
    for (size_t j = 0; j < i; j++)
      if (!targets[i].is_stream && strcmp(targets[i].path, targets[j].path) == 0)
        return cli_usage("the outputs '%s' and '%s' are the same file", outputs[j].path,
                         outputs[i].path);
  }
  return CLI_DONE;
}

static bool write_and_close(int file, const char *data, size_t size) {
  if (file < 0) return false;
  for (size_t done = 0; done < size;) {
    ssize_t written = write(file, data + done, size - done);
    if (written < 0 && errno != EINTR) {
      int cause = errno;
      close(file);
      return fail_with(cause);
    }
    if (written > 0) done += (size_t)written;
  }
  return close(file) == 0;
}

static bool write_stream(const target *to, const cli_output *output) {
  fflush(stdout); /* what a kernel printed comes first */
  int file = to->descriptor >= 0 ? dup(to->descriptor) : open(to->path, O_WRONLY);
  return write_and_close(file, output->data, output->size);
}

static bool stage(target *to, const void *data, size_t size) {
  int file = join(to->staged, to->folder, ".rein-XXXXXX") ? mkstemp(to->staged) : -1;
  if (file < 0) {
    to->staged[0] = '\0';
    return false;
  }
  (void)fchmod(file, to->mode); /* some file systems have no modes */
  return write_and_close(file, data, size);
}

static cli_status dry_run(const cli_output *outputs, size_t count, target *targets) {
  for (size_t i = 0; i < count; i++)
    if (!targets[i].is_stream && !stage(&targets[i], NULL, 0)) return fail_to_write(&outputs[i]);
  return CLI_DONE;
}

static bool swap_with_staged(const target *to) {
#ifdef __APPLE__
  return renamex_np(to->staged, to->path, RENAME_SWAP) == 0;
#else
  return renameat2(AT_FDCWD, to->staged, AT_FDCWD, to->path, RENAME_EXCHANGE) == 0;
#endif
}

/* Where the file system can swap, the old contents wait in the temporary file for an undo. */
static bool put_in_place(target *to) {
  if (to->is_stream || (to->existed && swap_with_staged(to))) return true;
  if (rename(to->staged, to->path) != 0) return false;
  to->staged[0] = '\0';
  return true;
}

static void undo(const target *to) {
  if (to->staged[0])
    swap_with_staged(to);
  else if (!to->is_stream && !to->existed)
    unlink(to->path);
}

static cli_status replace_files(const cli_output *outputs, size_t count, target *targets) {
  for (size_t i = 0; i < count; i++)
    if (!targets[i].is_stream && !stage(&targets[i], outputs[i].data, outputs[i].size))
      return fail_to_write(&outputs[i]);
  size_t placed = 0;
  while (placed < count && put_in_place(&targets[placed]))
    placed++;
  if (placed == count) return CLI_DONE;
  cli_status status = fail_to_write(&outputs[placed]);
  while (placed > 0)
    undo(&targets[--placed]);
  return status;
}

/* Signals wait until no temporary file is left. */
static cli_status with_staging(cli_status (*step)(const cli_output *, size_t, target *),
                               const cli_output *outputs, size_t count, target *targets) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  cli_status status = step(outputs, count, targets);
  for (size_t i = 0; i < count; i++)
    if (targets[i].staged[0]) unlink(targets[i].staged);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return status;
}

cli_status cli_check_outputs(const cli_output *outputs, size_t count) {
  target *targets = calloc(count + 1, sizeof *targets);
  if (!targets) return cli_fail_memory();
  cli_status status = find_targets(outputs, count, targets);
  if (status == CLI_DONE) status = with_staging(dry_run, outputs, count, targets);
  free(targets);
  return status;
}

cli_status cli_write_outputs(const cli_output *outputs, size_t count) {
  target *targets = calloc(count + 1, sizeof *targets);
  if (!targets) return cli_fail_memory();
  cli_status status = find_targets(outputs, count, targets);
  /* Streams go first: one that fails or blocks for ever has then cost no file its contents. */
  for (size_t i = 0; i < count && status == CLI_DONE; i++)
    if (targets[i].is_stream && !write_stream(&targets[i], &outputs[i]))
      status = fail_to_write(&outputs[i]);
  if (status == CLI_DONE) status = with_staging(replace_files, outputs, count, targets);
  free(targets);
  return status;
}
