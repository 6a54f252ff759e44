/* One pool of threads for all parallel work. It grows on demand and its threads sleep when idle. */
#ifndef RN_BASE_WORKERS_H
#define RN_BASE_WORKERS_H

/* Calls `run(argument, index)` for each index below `count` and returns when all have finished.
 * Each call is offered a thread of its own, index 0 the caller's. The caller then makes those that
 * have not begun, or for which the system had no thread, one after another. Calls may nest. */
void rn_parallel(unsigned count, void (*run)(void *argument, unsigned index), void *argument);

#endif
