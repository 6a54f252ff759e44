/* Threads, locks and condition variables: os/thread_posix.c or os/thread_windows.c. */
#ifndef RN_BASE_THREAD_H
#define RN_BASE_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/macros.h"
#include "base/thread_exit.h"

/* These give rn_lock(), rn_unlock(), and the types rn_mutex, rn_rwlock, rn_condition, rn_once_flag
 * and rn_thread. An RN_..._INIT may also be assigned, as `(rn_mutex)RN_MUTEX_INIT`, and nothing
 * needs destruction. */
#ifdef _WIN32
#include "base/os/lock_windows.h"
#else
#include "base/os/lock_posix.h"
#endif

static inline void rn_unlock_at_exit(rn_mutex **mutex) {
  rn_unlock(*mutex);
}

/* Holds `mutex` to the end of the scope. */
#define RN_LOCKED(mutex) RN_AT_EXIT(rn_unlock_at_exit) rn_mutex *held_ = rn_lock(mutex)

void rn_lock_to_read(rn_rwlock *lock);
void rn_unlock_from_read(rn_rwlock *lock);
void rn_lock_to_write(rn_rwlock *lock);
void rn_unlock_from_write(rn_rwlock *lock);

/* Both may return early. */
void rn_wait(rn_condition *condition, rn_mutex *mutex);
void rn_wait_for(rn_condition *condition, rn_mutex *mutex, uint64_t ns);

void rn_wake_one(rn_condition *condition);
void rn_wake_all(rn_condition *condition);

/* The first caller runs `run`, and the others wait for it. */
void rn_once(rn_once_flag *flag, void (*run)(void));

/* One turn of a busy wait. */
static inline void rn_spin_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

void rn_thread_yield(void);
void rn_sleep_ns(uint64_t ns);

/* The default on macOS, and with musl, is too small for the parser and for NVRTC. */
#define RN_LEAST_STACK_BYTES (2 * RN_MIB)

/* Starts a thread with signals blocked and the default floating-point environment. It is detached
 * if `thread` is NULL. Returns false if the system has no thread to give. */
bool rn_thread_start(rn_thread *thread, void (*run)(void *), void *argument);
void rn_thread_join(rn_thread thread);

#endif
