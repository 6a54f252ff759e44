/* Environment variables. */
#ifndef RN_BASE_ENVIRONMENT_H
#define RN_BASE_ENVIRONMENT_H

#include <stdbool.h>

/* NULL if the variable is unset or empty, or the process is set-uid. */
const char *rn_env(const char *name);

/* 1, on, true or yes; 0, off, false or no; anything else gives `fallback`. */
bool rn_env_flag(const char *name, bool fallback);

/* A program may call setenv() while its queued work runs, and that can crash a getenv() on another
 * thread. So such work carries a snapshot of the variables that it reads. */
typedef struct rn_env_snapshot rn_env_snapshot;

/* Of what rn_env() gives on this thread. It is for rn_free(), and NULL if memory ran out. */
rn_env_snapshot *rn_env_take_snapshot(void);

/* The snapshot that rn_env() answers from on this thread, or NULL. */
extern _Thread_local const rn_env_snapshot *rn_thread_env;

#endif
