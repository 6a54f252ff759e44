#include "compile/common/jobs.h"

#include "base/error.h"
#include "base/process.h"
#include "base/thread.h"
#include "base/workers.h"

#define MOST_THREADS 256

typedef struct batch {
  rn_job *job;
  void *argument;
  rn_mutex lock;
  size_t next;
  size_t end; /* the count, or the lowest index that failed */
  rn_error_slot failure;
} batch;

static bool take(batch *self, size_t *index) {
  RN_LOCKED(&self->lock);
  *index = self->next++;
  return *index < self->end;
}

static void keep_failure(batch *self, size_t index, rn_error_slot *failure) {
  RN_LOCKED(&self->lock);
  bool is_first = index < self->end;
  rn_error_discard(is_first ? &self->failure : failure);
  if (!is_first) return;
  self->end = index;
  self->failure = *failure;
}

static void work(void *argument, unsigned thread) {
  (void)thread;
  batch *self = argument;
  for (size_t index; take(self, &index);) {
    rn_error_slot slot;
    rn_error_divert(&slot);
    rein_status status = self->job(self->argument, index);
    rn_error_undivert(&slot);
    if (status == REIN_OK)
      rn_error_discard(&slot);
    else
      keep_failure(self, index, &slot);
  }
}

rein_status rn_jobs_run(size_t count, unsigned threads, rn_job *job, void *argument) {
  batch self = {.job = job, .argument = argument, .lock = RN_MUTEX_INIT, .end = count};
  if (count > 1 && threads == 0) threads = rn_cpu_allowance();
  threads = RN_MIN(RN_MAX(threads, 1), MOST_THREADS);
  rn_parallel((unsigned)RN_MIN(count, threads), work, &self);
  return rn_error_adopt(&self.failure);
}
