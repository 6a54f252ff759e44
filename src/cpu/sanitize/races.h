/* Races: two accesses to a byte, of which one writes, that nothing orders and that are not both
 * strong within each other's scope. docs/races.md has the model.
 *
 * Each access leaves a stamp (stamp.h) in its word's shadow (shadow.h). The next one is compared
 * with those (history.h), by what its thread knows (order.h) and where its work stands (work.h). */
#ifndef RN_CPU_SANITIZE_RACES_H
#define RN_CPU_SANITIZE_RACES_H

#include "cpu/execute/observer.h"

extern const rn_observer rn_race_check;

#endif
