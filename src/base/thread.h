/* Threads, locks and condition variables. */
#ifndef RN_BASE_THREAD_H
#define RN_BASE_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/macros.h"

typedef pthread_mutex_t rn_mutex;
typedef pthread_cond_t rn_condition;
typedef pthread_t rn_thread;

/* Both may also be assigned, as `(rn_mutex)RN_MUTEX_INIT`, and need no destruction. */
#define RN_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define RN_CONDITION_INIT PTHREAD_COND_INITIALIZER

static inline rn_mutex *rn_lock(rn_mutex *mutex) {
  pthread_mutex_lock(mutex);
  return mutex;
}

static inline void rn_unlock(rn_mutex *mutex) {
  pthread_mutex_unlock(mutex);
}

static inline void rn_unlock_at_exit(rn_mutex **mutex) {
  rn_unlock(*mutex);
}

/* Holds `mutex` to the end of the scope. */
#define RN_LOCKED(mutex) RN_AT_EXIT(rn_unlock_at_exit) rn_mutex *held_ = rn_lock(mutex)

static inline void rn_wait(rn_condition *condition, rn_mutex *mutex) {
  pthread_cond_wait(condition, mutex);
}

static inline void rn_wake_all(rn_condition *condition) {
  pthread_cond_broadcast(condition);
}

/* One turn of a busy wait. */
static inline void rn_spin_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

void rn_thread_yield(void);

/* A thread-local variable of this type stands for some state to clean up. */
typedef struct rn_exit_hook {
  struct rn_exit_hook *next;
  void (*run)(void); /* NULL until armed, and again once it has run */
} rn_exit_hook;

/* Has `run` called once when the calling thread exits, though not when the process does. */
void rn_at_thread_exit(rn_exit_hook *hook, void (*run)(void));

/* Starts a thread with signals blocked and the default floating-point environment. It is detached
 * if `thread` is NULL. Returns false if the system has no thread to give. */
bool rn_thread_start(rn_thread *thread, void (*run)(void *), void *argument);
void rn_thread_join(rn_thread thread);

#endif
