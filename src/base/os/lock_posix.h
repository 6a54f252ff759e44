/* The types and the hot calls of base/thread.h, over POSIX threads. */
#ifndef RN_BASE_OS_LOCK_POSIX_H
#define RN_BASE_OS_LOCK_POSIX_H

#include <pthread.h>

typedef pthread_mutex_t rn_mutex;
typedef pthread_rwlock_t rn_rwlock;
typedef pthread_cond_t rn_condition;
typedef pthread_once_t rn_once_flag;
typedef pthread_t rn_thread;

#define RN_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define RN_RWLOCK_INIT PTHREAD_RWLOCK_INITIALIZER
#define RN_CONDITION_INIT PTHREAD_COND_INITIALIZER
#define RN_ONCE_INIT PTHREAD_ONCE_INIT

static inline rn_mutex *rn_lock(rn_mutex *mutex) {
  pthread_mutex_lock(mutex);
  return mutex;
}

static inline void rn_unlock(rn_mutex *mutex) {
  pthread_mutex_unlock(mutex);
}

#endif
