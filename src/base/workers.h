/* One pool of threads for all parallel work. It grows on demand and its threads sleep when idle. */
#ifndef RN_BASE_WORKERS_H
#define RN_BASE_WORKERS_H

/* Calls `run(argument, index)` for each index below `count` and returns when all have finished.
 * Each call gets a thread of its own, index 0 the caller's. If the system runs out of threads, the
 * caller makes the remaining calls itself, one after another. Calls may nest. */
void rn_parallel(unsigned count, void (*run)(void *argument, unsigned index), void *argument);

#endif
