#include <sched.h>
#include <signal.h>
#include <time.h>

#include "base/os/thread_start.h"
#include "base/thread.h"

static struct timespec timespec_of(uint64_t ns) {
  return (struct timespec){.tv_sec = (time_t)(ns / RN_NS_PER_S),
                           .tv_nsec = (long)(ns % RN_NS_PER_S)};
}

void rn_lock_to_read(rn_rwlock *lock) {
  pthread_rwlock_rdlock(lock);
}

void rn_unlock_from_read(rn_rwlock *lock) {
  pthread_rwlock_unlock(lock);
}

void rn_lock_to_write(rn_rwlock *lock) {
  pthread_rwlock_wrlock(lock);
}

void rn_unlock_from_write(rn_rwlock *lock) {
  pthread_rwlock_unlock(lock);
}

void rn_wait(rn_condition *condition, rn_mutex *mutex) {
  pthread_cond_wait(condition, mutex);
}

void rn_wait_for(rn_condition *condition, rn_mutex *mutex, uint64_t ns) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  struct timespec deadline = timespec_of(RN_MIN(ns, INT64_MAX) + (uint64_t)now.tv_nsec);
  deadline.tv_sec += now.tv_sec;
  pthread_cond_timedwait(condition, mutex, &deadline);
}

void rn_wake_one(rn_condition *condition) {
  pthread_cond_signal(condition);
}

void rn_wake_all(rn_condition *condition) {
  pthread_cond_broadcast(condition);
}

void rn_once(rn_once_flag *flag, void (*run)(void)) {
  pthread_once(flag, run);
}

void rn_thread_yield(void) {
  sched_yield();
}

void rn_sleep_ns(uint64_t ns) {
  struct timespec time = timespec_of(ns);
  nanosleep(&time, NULL);
}

static void *begin(void *job) {
  rn_thread_job_run(job);
  return NULL;
}

static bool start(rn_thread *thread, void *job) {
  /* The new thread inherits this mask. Faults stay deliverable so that crash handlers run. */
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < RN_COUNT(faults); i++)
    sigdelset(&blocked, faults[i]);

  pthread_attr_t attributes;
  size_t stack_bytes = 0;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  if (stack_bytes < RN_LEAST_STACK_BYTES)
    pthread_attr_setstacksize(&attributes, RN_LEAST_STACK_BYTES);

  rn_thread started;
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  bool ok = pthread_create(&started, &attributes, begin, job) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);

  if (ok && thread) *thread = started;
  if (ok && !thread) pthread_detach(started);
  return ok;
}

bool rn_thread_start(rn_thread *thread, void (*run)(void *), void *argument) {
  rn_thread_job *job = rn_thread_job_create(run, argument);
  if (job && start(thread, job)) return true;
  rn_free(job);
  return false;
}

void rn_thread_join(rn_thread thread) {
  pthread_join(thread, NULL);
}
