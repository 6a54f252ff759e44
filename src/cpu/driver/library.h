/* Libraries: code that belongs to no context, and becomes a module in each one that uses it. */
#ifndef RN_CPU_DRIVER_LIBRARY_H
#define RN_CPU_DRIVER_LIBRARY_H

#include "cpu/driver/function.h"

/* Finds a function for a call that also takes a library's kernel in its place. A kernel gives its
 * function in `context`, or in the current context if that is NULL. */
rein_status rn_sw_function_find(rn_cu_function handle, rn_sw_context *context,
                                rn_sw_function **function);
#define RN_SW_FUNCTION(name, handle, context)                                                      \
  rn_sw_function *name;                                                                            \
  REIN_TRY(rn_sw_function_find(handle, context, &name))

#endif
