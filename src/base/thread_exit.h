/* Cleaning up a thread's own state when it ends. */
#ifndef RN_BASE_THREAD_EXIT_H
#define RN_BASE_THREAD_EXIT_H

/* A thread-local variable of this type stands for some state to clean up. */
typedef struct rn_exit_hook {
  struct rn_exit_hook *next;
  void (*run)(void); /* NULL until armed, and again once it has run */
} rn_exit_hook;

/* Has `run` called once when the calling thread exits, though not when the process does. */
void rn_at_thread_exit(rn_exit_hook *hook, void (*run)(void));

#endif
