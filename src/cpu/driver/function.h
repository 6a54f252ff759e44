/* A kernel that is loaded in a context, and its attributes. */
#ifndef RN_CPU_DRIVER_FUNCTION_H
#define RN_CPU_DRIVER_FUNCTION_H

#include "cpu/driver/context.h"
#include "cpu/engine.h"

/* The attributes of a function that the engine does not keep. */
typedef struct rn_sw_settings {
  int ptx_target;
  int dynamic_shared_limit, carveout;
  bool has_dynamic_shared_limit, has_carveout;
} rn_sw_settings;

/* What the calls of staged_launch.c have set for the next cuLaunchGrid. */
typedef struct rn_sw_staged_launch {
  unsigned block[3], shared_bytes;
  size_t param_bytes;
  char params[4096];
} rn_sw_staged_launch;

/* Its handle is closed with its module's. */
typedef struct rn_sw_function {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cu_module module;
  const rn_cpu_kernel *kernel;
  rn_sw_settings own;
  const rn_sw_settings *inherited; /* from a library's kernel, or NULL */
  rn_sw_staged_launch *staged;     /* NULL until one of those calls */
} rn_sw_function;

extern const rn_sw_class rn_sw_function_class;

/* The cuFunc and the cuKernel calls share these. `inherited` may be NULL. */
rein_status rn_sw_check_supported(const rn_cpu_kernel *kernel);
rein_status rn_sw_get_attribute(const rn_cpu_kernel *kernel, const rn_sw_settings *own,
                                const rn_sw_settings *inherited, int attribute, int *value);
rein_status rn_sw_set_attribute(const rn_cpu_kernel *kernel, rn_sw_settings *settings,
                                int attribute, int value);
rein_status rn_sw_get_param(const rn_cpu_kernel *kernel, size_t index, size_t *offset,
                            size_t *size);

unsigned rn_sw_dynamic_shared_limit(const rn_sw_function *function);

#endif
