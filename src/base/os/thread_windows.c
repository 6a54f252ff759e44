#include <process.h>
#include <windows.h>

#include "base/os/thread_start.h"
#include "base/thread.h"

static DWORD milliseconds_of(uint64_t ns) {
  return (DWORD)RN_MIN(ns / RN_NS_PER_MS + (ns % RN_NS_PER_MS != 0), INFINITE - 1);
}

rn_mutex *rn_lock(rn_mutex *mutex) {
  AcquireSRWLockExclusive((SRWLOCK *)mutex);
  return mutex;
}

void rn_unlock(rn_mutex *mutex) {
  ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void rn_lock_to_read(rn_rwlock *lock) {
  AcquireSRWLockShared((SRWLOCK *)lock);
}

void rn_unlock_from_read(rn_rwlock *lock) {
  ReleaseSRWLockShared((SRWLOCK *)lock);
}

void rn_lock_to_write(rn_rwlock *lock) {
  rn_lock(lock);
}

void rn_unlock_from_write(rn_rwlock *lock) {
  rn_unlock(lock);
}

void rn_wait(rn_condition *condition, rn_mutex *mutex) {
  SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void rn_wait_for(rn_condition *condition, rn_mutex *mutex, uint64_t ns) {
  SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, milliseconds_of(ns),
                            0);
}

void rn_wake_one(rn_condition *condition) {
  WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void rn_wake_all(rn_condition *condition) {
  WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static BOOL CALLBACK run_once(INIT_ONCE *flag, void *run, void **result) {
  (void)flag, (void)result;
  (*(void (**)(void))run)();
  return TRUE;
}

void rn_once(rn_once_flag *flag, void (*run)(void)) {
  InitOnceExecuteOnce((INIT_ONCE *)flag, run_once, &run, NULL);
}

void rn_thread_yield(void) {
  SwitchToThread();
}

void rn_sleep_ns(uint64_t ns) {
  Sleep(milliseconds_of(ns));
}

static unsigned __stdcall begin(void *job) {
  rn_thread_job_run(job);
  return 0;
}

bool rn_thread_start(rn_thread *thread, void (*run)(void *), void *argument) {
  rn_thread_job *job = rn_thread_job_create(run, argument);
  if (!job) return false;
  HANDLE started = (HANDLE)_beginthreadex(NULL, RN_LEAST_STACK_BYTES, begin, job,
                                          STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (!started) rn_free(job);
  if (started && thread) *thread = started;
  if (started && !thread) CloseHandle(started);
  return started != NULL;
}

void rn_thread_join(rn_thread thread) {
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}
