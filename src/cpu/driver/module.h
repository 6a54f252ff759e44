/* Modules and their functions. */
#ifndef RN_CPU_DRIVER_MODULE_H
#define RN_CPU_DRIVER_MODULE_H

#include "cpu/driver/context.h"
#include "cpu/engine.h"

/* It ends with its module's handle. */
typedef struct rn_sw_function {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cu_module module;
  const rn_cpu_kernel *kernel;
  int dynamic_shared_limit, carveout;
} rn_sw_function;

extern const rn_sw_class rn_sw_function_class;

#endif
