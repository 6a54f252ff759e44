#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/host.h"
#include "base/path.h"

#define SCRATCH_PREFIX "rein-scratch-"
#define WAIT_FOR_DESCRIPTOR 3 /* P_PIDFD, which older C libraries lack */

/* ThreadSanitizer takes clone() for a fork, and does not watch this other name for it. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

int rn_process_open(uint32_t id) {
  enum { PIDFD_OPEN = 434 }; /* on every processor; older C libraries have no name for it */
  return (int)syscall(PIDFD_OPEN, id, 0);
}

typedef struct spawn {
  const rn_program_desc *desc;
  char **environment;
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  pid_t started;
} spawn;

static void spawn_free(spawn *self) {
  rn_free(self->environment);
  posix_spawn_file_actions_destroy(&self->files);
  posix_spawnattr_destroy(&self->attributes);
}

static char **environment_for(const rn_program_desc *desc) {
  const char *setting = desc->setting;
  size_t count = 0, kept = 0, name_size = setting ? strcspn(setting, "=") + 1 : 0;
  while (!desc->inherits_nothing && environ && environ[count])
    count++;
  char **copy = rn_alloc_array(count + 2, sizeof *copy);
  for (size_t i = 0; copy && i < count; i++)
    if (!setting || strncmp(environ[i], setting, name_size) != 0) copy[kept++] = environ[i];
  if (copy) copy[kept] = (char *)setting;
  return copy;
}

static bool prepare(spawn *self, int channel) {
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_setsigdefault(&self->attributes, &all);
  posix_spawnattr_setsigmask(&self->attributes, &none);
  posix_spawnattr_setflags(&self->attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  int failed = posix_spawn_file_actions_adddup2(&self->files, channel, STDIN_FILENO);
  for (int output = STDOUT_FILENO; output <= STDERR_FILENO; output++)
    failed |=
        self->desc->captures_output
            ? posix_spawn_file_actions_adddup2(&self->files, channel, output)
            : posix_spawn_file_actions_addopen(&self->files, output, "/dev/null", O_WRONLY, 0);
  self->environment = environment_for(self->desc);
  return self->environment && !failed;
}

/* All that the intermediate child does. As after vfork(), it shares the caller's memory while the
 * caller sleeps. */
static int start_and_leave(void *argument) {
  spawn *self = argument;
  if (chdir(self->desc->folder) != 0) return errno;
  return posix_spawn(&self->started, self->desc->words[0], &self->files, &self->attributes,
                     (char *const *)self->desc->words, self->environment);
}

/* A child that is cloned with no exit signal raises none and is hidden from wait(), but only until
 * it runs another program. So such a child starts the program, and leaves it an orphan. Returns an
 * error number. */
static int start_orphan(spawn *self) {
  _Alignas(16) char stack[32 * RN_KIB];
  sigset_t all, before;
  int status = 0, cancels;
  sigfillset(&all);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancels);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t between = __clone(start_and_leave, stack + sizeof stack, CLONE_VM | CLONE_VFORK, self);
  int cause = between < 0 ? errno : 0;
  if (between > 0) waitpid(between, &status, (int)__WALL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_setcancelstate(cancels, NULL);
  return cause ? cause : WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

/* The first process of a container, and a subreaper, get their orphans back. */
static int adopt(pid_t orphan) {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return getpid() == 1 || is_subreaper ? rn_process_open((uint32_t)orphan) : -1;
}

/* A host that has closed its standard streams must not find its next print going down a channel. */
static int above_standard_streams(int file) {
  if (file > STDERR_FILENO) return file;
  int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}

static uint64_t serial_of(int channel) {
  struct stat about;
  return fstat(channel, &about) == 0 && S_ISSOCK(about.st_mode) ? about.st_ino : 0;
}

rein_status rn_program_start(const rn_program_desc *desc, rn_program *program) {
  *program = (rn_program)RN_PROGRAM_INIT;
  if (getauxval(AT_SECURE))
    return RN_FAIL(REIN_ERROR_NOT_PERMITTED, "a set-uid process does not start \"%s\"",
                   desc->words[0]);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return rn_fail_file("start", desc->words[0]);
  int ours = above_standard_streams(ends[0]), theirs = above_standard_streams(ends[1]);

  RN_AT_EXIT(spawn_free) spawn self = {.desc = desc};
  posix_spawn_file_actions_init(&self.files);
  posix_spawnattr_init(&self.attributes);
  int cause = ours < 0 || theirs < 0   ? EMFILE
              : prepare(&self, theirs) ? start_orphan(&self)
                                       : ENOMEM;
  if (theirs >= 0) close(theirs);
  if (!cause) {
    *program = (rn_program){ours, adopt(self.started), serial_of(ours)};
    return REIN_OK;
  }
  if (ours >= 0) close(ours);
  errno = cause;
  return cause == ENOMEM ? rn_fail_memory() : rn_fail_file("start", desc->words[0]);
}

bool rn_program_is_open(const rn_program *program) {
  return program->channel >= 0 && serial_of(program->channel) == program->serial;
}

void rn_program_close(rn_program *program) {
  if (!rn_program_is_open(program)) *program = (rn_program)RN_PROGRAM_INIT;
  if (program->channel < 0) return;
  shutdown(program->channel, SHUT_RDWR); /* a forked child may hold a copy */
  close(program->channel);
  if (program->adopted >= 0) {
    siginfo_t ending;
    while (waitid(WAIT_FOR_DESCRIPTOR, (id_t)program->adopted, &ending, WEXITED) &&
           errno == EINTR) {
    }
    close(program->adopted);
  }
  *program = (rn_program)RN_PROGRAM_INIT;
}

bool rn_channel_send(int channel, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t moved = send(channel, (const char *)data + done, size - done, MSG_NOSIGNAL);
    if (moved < 0 && errno != EINTR) return false;
    if (moved > 0) done += (size_t)moved;
  }
  return true;
}

/* 0 once the other side has gone. */
static size_t receive_some(int channel, void *data, size_t size) {
  ssize_t moved;
  while ((moved = recv(channel, data, size, 0)) < 0 && errno == EINTR) {
  }
  return moved < 0 ? 0 : (size_t)moved;
}

bool rn_channel_receive(int channel, void *data, size_t size) {
  for (size_t done = 0, moved; done < size; done += moved)
    if (!(moved = receive_some(channel, (char *)data + done, size - done))) return false;
  return true;
}

void rn_channel_drain(int channel, size_t limit, rn_text *text) {
  char part[4 * RN_KIB];
  for (size_t size; (size = receive_some(channel, part, sizeof part));)
    if (text->size < limit) rn_text_append(text, part, size);
}

/* The loader's own name for the file may be relative to a folder that the process has left. */
bool rn_program_own_file(char path[PATH_MAX]) {
  static const char in_this_file;
  char line[PATH_MAX + 128];
  FILE *maps = fopen("/proc/self/maps", "re");
  *path = '\0';
  while (maps && !*path && fgets(line, sizeof line, maps)) {
    char *dash, *name = strchr(line, '/');
    uintptr_t start = strtoull(line, &dash, 16), end = strtoull(dash + 1, NULL, 16);
    if (name && start <= (uintptr_t)&in_this_file && (uintptr_t)&in_this_file < end)
      rn_format(path, PATH_MAX, "%.*s", (int)strcspn(name, "\n"), name);
  }
  if (maps) fclose(maps);
  return *path;
}

bool rn_program_is_trusted(const char *path, const char *peer) {
  struct stat about, about_peer;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_mode & S_IWOTH) return false;
  return about.st_uid == 0 || about.st_uid == geteuid() ||
         (stat(peer, &about_peer) == 0 && about.st_uid == about_peer.st_uid);
}

void rn_scratch_name(char path[PATH_MAX]) {
  const char *folder = rn_env("TMPDIR");
  uint64_t random;
  if (getrandom(&random, sizeof random, 0) < 0) random = rn_now_ns();
  rn_format(path, PATH_MAX, "%s/" SCRATCH_PREFIX "%016" PRIx64,
            folder && rn_path_is_absolute(folder) ? folder : "/tmp", random);
}

bool rn_scratch_link(const char *target, const char *path) {
  return symlink(target, path) == 0;
}

static int remove_item(const char *path, const struct stat *about, int type, struct FTW *place) {
  (void)about, (void)type, (void)place;
  remove(path);
  return 0;
}

void rn_scratch_remove(const char *path) {
  enum { OPEN_FOLDERS = 4 };
  if (strncmp(rn_path_name(path), SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) == 0)
    nftw(path, remove_item, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
