/* The part of starting a thread that is the same on every system. */
#ifndef RN_BASE_OS_THREAD_START_H
#define RN_BASE_OS_THREAD_START_H

#include <fenv.h>

#include "base/alloc.h"

typedef struct rn_thread_job {
  void (*run)(void *);
  void *argument;
} rn_thread_job;

/* NULL when memory runs out. */
static inline rn_thread_job *rn_thread_job_create(void (*run)(void *), void *argument) {
  return rn_memdup(&(rn_thread_job){run, argument}, sizeof(rn_thread_job));
}

/* The new thread calls this, which frees the job. */
static inline void rn_thread_job_run(rn_thread_job *job) {
  rn_thread_job copy = *job;
  rn_free(job);
  fesetenv(FE_DFL_ENV);
  copy.run(copy.argument);
}

#endif
