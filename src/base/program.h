/* Starting other programs without the host program noticing. One that is started here is not the
 * process's child: no SIGCHLD comes when it ends, and wait() never sees it. The price is that its
 * exit status is lost, so whatever it has to say comes through its channel. Only Linux can. */
#ifndef RN_BASE_PROGRAM_H
#define RN_BASE_PROGRAM_H

#include <limits.h>

#include "base/text.h"

typedef struct rn_program {
  int channel;     /* a socket, whose other end is the program's standard input */
  int adopted;     /* a descriptor of the process if it fell to this one to reap, else -1 */
  uint64_t serial; /* of the socket */
} rn_program;
#define RN_PROGRAM_INIT                                                                            \
  { -1, -1, 0 }

typedef struct rn_program_desc {
  const char *const *words; /* an absolute path, the arguments, and NULL */
  const char *folder;       /* to work in */
  const char *setting;      /* "NAME=VALUE" to add to the environment, or NULL */
  bool captures_output;     /* its output and errors come through the channel, or else are lost */
  bool inherits_nothing;    /* of the environment, which then is not read */
} rn_program_desc;

/* The program gets a session of its own and default signals. No shell is involved. */
rein_status rn_program_start(const rn_program_desc *desc, rn_program *program);

/* False too if the host has closed the channel, as a daemon does, and may have reused its number.
 */
bool rn_program_is_open(const rn_program *program);

/* Hangs up, which the program must take as the order to end. */
void rn_program_close(rn_program *program);

/* On Linux, a descriptor that becomes readable when that process ends; -1 before Linux 5.3. */
int rn_process_open(uint32_t id);

/* Each moves all `size` bytes, or returns false because the other side has gone. */
bool rn_channel_send(int channel, const void *data, size_t size);
bool rn_channel_receive(int channel, void *data, size_t size);

/* Appends all that arrives until the other side has gone, keeping the first `limit` bytes. */
void rn_channel_drain(int channel, size_t limit, rn_text *text);

/* The file that this code was loaded from: the shared library, or the program that holds it. */
bool rn_program_own_file(char path[PATH_MAX]);

/* Whether `path` is a program that only root, this user or the owner of `peer` can have written. */
bool rn_program_is_trusted(const char *path, const char *peer);

/* A name for a private folder in $TMPDIR, which nobody can guess. It is not made yet. */
void rn_scratch_name(char path[PATH_MAX]);

/* Makes a symbolic link in one. On failure errno has the cause. */
bool rn_scratch_link(const char *target, const char *path);

/* Removes a folder of such a name with all that it holds. It leaves any other path alone. */
void rn_scratch_remove(const char *path);

#endif
