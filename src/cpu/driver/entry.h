/* What every entry point of the software driver (rn_sw_) starts with. One lock guards all of its
 * objects; it is let go only to wait, to compile and to run work. */
#ifndef RN_CPU_DRIVER_ENTRY_H
#define RN_CPU_DRIVER_ENTRY_H

#include <string.h>

#include <rein/error.h>

#include "base/alloc.h"
#include "base/thread.h"
#include "cpu/driver/calls.h"

/* The CUDA version that the driver claims. */
#define RN_SW_VERSION 13000

extern rn_mutex rn_sw_mutex;
extern _Thread_local bool rn_sw_in_host_function;
extern _Thread_local void (*rn_sw_at_end_of_call)(void);

/* Holds the lock to the end of the scope, or returns why the thread may not call the driver. */
#define RN_SW_ENTER()                                                                              \
  REIN_TRY(rn_sw_check_thread());                                                                  \
  RN_AT_EXIT(rn_sw_leave) rn_mutex *held_ = rn_lock(&rn_sw_mutex)

/* Lets go of the lock. First it does, and clears, what the call has left for its end. */
void rn_sw_leave(rn_mutex **held);

/* Fails in a host function, and in a child that was forked after the device was used. */
rein_status rn_sw_check_thread(void);

/* Evaluates to `status`, and keeps its cause for the table's `detail` entry. Like any driver, this
 * one never touches rein_last_error(). */
#define RN_SW_FAIL(status, ...) (rn_sw_explain(status, __VA_ARGS__), (rein_status)(status))
RN_COLD RN_PRINTF(2) void rn_sw_explain(rein_status status, const char *format, ...);
bool rn_sw_explanation(rein_status status, rn_cu_detail *detail);

#define rn_sw_fail_memory() RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the host is out of memory")

#define RN_SW_LACKS(what) RN_SW_FAIL(REIN_ERROR_NOT_SUPPORTED, "the CPU device has no %s", what)

#define RN_SW_CHECK(condition, ...)                                                                \
  do {                                                                                             \
    if (!(condition)) return RN_SW_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__);                    \
  } while (0)
#define RN_SW_REQUIRE(pointer) RN_SW_CHECK(pointer, "`%s` is NULL", #pointer)

/* Requires that `flags` has no bit outside `known`. */
rein_status rn_sw_check_flags(unsigned long long flags, unsigned long long known);

#endif
