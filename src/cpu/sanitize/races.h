/* Races in shared memory: two threads touch a byte, one writes, and nothing orders them. Each
 * thread has a vector clock. Any strong write counts as a release and any strong read as an
 * acquire, whatever their addresses, so a race may be missed, but correct code is not accused. */
#ifndef RN_CPU_SANITIZE_RACES_H
#define RN_CPU_SANITIZE_RACES_H

#include "cpu/execute/observer.h"

extern const rn_observer rn_race_check;

#endif
