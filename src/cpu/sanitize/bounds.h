/* The bounds of each shared array and each view. An access must stay in the one that its address
 * was computed from. Where that is not known, the gaps between shared arrays catch a short overrun.
 */
#ifndef RN_CPU_SANITIZE_BOUNDS_H
#define RN_CPU_SANITIZE_BOUNDS_H

#include "cpu/execute/observer.h"

extern const rn_observer rn_bounds_check;

#endif
