/* The types and the hot calls of base/thread.h, on Windows. Each of its objects is one pointer, so
 * <windows.h> and its macros stay out of the rest of the library. */
#ifndef RN_BASE_OS_LOCK_WINDOWS_H
#define RN_BASE_OS_LOCK_WINDOWS_H

typedef struct rn_mutex {
  void *state;
} rn_mutex, rn_rwlock;
typedef struct rn_condition {
  void *state;
} rn_condition;
typedef struct rn_once_flag {
  void *state;
} rn_once_flag;
typedef void *rn_thread;

// clang-format off
#define RN_MUTEX_INIT {0}
#define RN_RWLOCK_INIT {0}
#define RN_CONDITION_INIT {0}
#define RN_ONCE_INIT {0}
// clang-format on

rn_mutex *rn_lock(rn_mutex *mutex);
void rn_unlock(rn_mutex *mutex);

#endif
