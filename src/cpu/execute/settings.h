/* The environment variables that steer a launch. */
#ifndef RN_CPU_EXECUTE_SETTINGS_H
#define RN_CPU_EXECUTE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

#define RN_MAX_WORKERS 1024

typedef struct rn_settings {
  double time_limit; /* in seconds, or 0 */
  unsigned threads;
  unsigned seed; /* of a shuffled schedule, or 0 */
} rn_settings;

/* For a bad value it records no error, but returns false with the reason in `problem`. */
bool rn_read_settings(rn_settings *settings, char *problem, size_t capacity);

#endif
