/* Barriers and warp exchanges that complete although some of their threads never came. A thread may
 * return before one, as kernels do at the edge of their data. It may not go around one: that is,
 * exit after it has run code that the others can still come to. */
#ifndef RN_CPU_SANITIZE_MEETINGS_H
#define RN_CPU_SANITIZE_MEETINGS_H

#include "cpu/execute/observer.h"

extern const rn_observer rn_meeting_check;

#endif
