/* The bytes that a cp.async writes are in flight until it is waited for, and nothing may touch them
 * meanwhile. To the other checks, the copy writes both when it starts and when it is waited for. */
#ifndef RN_CPU_SANITIZE_ASYNC_COPIES_H
#define RN_CPU_SANITIZE_ASYNC_COPIES_H

#include "cpu/execute/observer.h"

extern const rn_observer rn_async_copy_check;

#endif
