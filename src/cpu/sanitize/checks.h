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

struct rn_observers;

/* Gives the observers of the checks that are on, and a bit for each check in their `checks`. For a
 * bad value it records no error, but returns false with the reason in `problem`. */
bool rn_choose_checks(struct rn_observers *observers, char *problem, size_t capacity);

/* Reads the environment, so an observer asks rn_run_checks() instead. */
bool rn_check_is_on(rn_check check);

/* The driver calls this for new device memory. If reads are checked, it counts as unwritten until a
 * kernel writes it or rn_cpu_mark_written() is called. */
void rn_cpu_mark_unwritten(uint64_t base, uint64_t size);

#endif
