/* Turning on the checks for a launch. */
#ifndef RN_CPU_SANITIZE_CHOOSE_H
#define RN_CPU_SANITIZE_CHOOSE_H

#include "cpu/execute/state.h"

/* Gives the observers of the checks that are on, and a bit for each check in their `checks`. For a
 * bad value it records no error, but returns false with the reason in `problem`. */
bool rn_choose_checks(rn_observers *observers, char *problem, size_t capacity);

#endif
