/* Barriers and warp exchanges that complete although some of their threads never came, because those
 * have exited or wait at another instruction. */
#ifndef RN_CPU_SANITIZE_MEETINGS_H
#define RN_CPU_SANITIZE_MEETINGS_H

#include "cpu/execute/observer.h"

extern const rn_observer rn_meeting_check;

#endif
