/* The environment variables that steer the engine. A bad value is REIN_ERROR_INVALID_VALUE. */
#ifndef RN_CPU_EXECUTE_SETTINGS_H
#define RN_CPU_EXECUTE_SETTINGS_H

#include "cpu/execute/vectors.h"

#define RN_MAX_WORKERS 1024

typedef struct rn_settings {
  bool check_races, check_reads;
  double time_limit; /* in seconds, or 0 */
  unsigned threads;
} rn_settings;

/* Records no error: returns false, with the reason in `problem`. */
bool rn_read_settings(rn_settings *settings, char *problem, size_t capacity);

bool rn_reads_are_checked(void);

/* The widest that the host has, unless REIN_CPU_VECTORS asks for less. */
rein_status rn_choose_vectors(const rn_vectors **vectors);

#endif
