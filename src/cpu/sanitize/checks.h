/* The checks that REIN_CPU_CHECK turns on. */
#ifndef RN_CPU_SANITIZE_CHECKS_H
#define RN_CPU_SANITIZE_CHECKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum rn_check {
#define RN_CHECK(id, name, status, observer) RN_CHECK_##id,
#include "cpu/sanitize/checks.def"
#undef RN_CHECK
  RN_CHECK_COUNT
} rn_check;

/* The faults that are always reported go by this name, in the place of a check's. */
#define RN_FAULT_NAME "fault"
const char *rn_check_name(rn_check check);

/* Gives a bit for each check that is on, or false with the reason in `problem`. */
bool rn_read_checks(uint32_t *chosen, char *problem, size_t capacity);

/* Reads the environment, so an observer asks rn_run_checks() instead. */
bool rn_check_is_on(rn_check check);

#endif
