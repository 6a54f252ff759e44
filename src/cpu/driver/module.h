/* Modules and their functions. */
#ifndef RN_CPU_DRIVER_MODULE_H
#define RN_CPU_DRIVER_MODULE_H

#include "cpu/driver/context.h"
#include "cpu/driver/image.h"
#include "cpu/driver/jit.h"
#include "cpu/engine.h"

/* The attributes of a function that the engine does not keep. */
typedef struct rn_sw_settings {
  int ptx_target;
  int dynamic_shared_limit, carveout;
  bool has_dynamic_shared_limit, has_carveout;
} rn_sw_settings;

/* It ends with its module's handle. */
typedef struct rn_sw_function {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cu_module module;
  const rn_cpu_kernel *kernel;
  rn_sw_settings own;
  const rn_sw_settings *inherited; /* from a library's kernel, or NULL */
} rn_sw_function;

typedef struct rn_sw_module {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cpu_program *program;
  rn_link functions; /* one for each kernel, in the program's order */
  bool of_library;
} rn_sw_module;

extern const rn_sw_class rn_sw_function_class, rn_sw_module_class;

/* The result of compiling an image. */
typedef struct rn_sw_code {
  rn_cpu_program *program;
  int ptx_target; /* 80 for `.target sm_80` */
} rn_sw_code;

/* Needs no lock. `owner` owns the program's variables. Unless `kept_ptx` is NULL, it receives a
 * copy of the PTX, which the caller frees, on failure too. */
rein_status rn_sw_compile(const void *owner, rn_sw_image image, rn_sw_jit *jit, rn_sw_code *code,
                          char **kept_ptx);

/* Takes over the program, on failure too. The module's handle ends with `context`. */
rein_status rn_sw_module_new(rn_sw_context *context, rn_sw_code code, rn_sw_module **module);

/* Ends the handle, and keeps the code for queued work. With no memory for that, it gives up the
 * lock and waits for the work. */
void rn_sw_module_unload(rn_sw_module *module);

rein_status rn_sw_module_function(const rn_sw_module *module, const char *name,
                                  rn_sw_function **function);

rein_status rn_sw_module_global(const rn_sw_module *module, const char *name,
                                rn_cu_address *address, size_t *size);

/* Also takes a library's kernel, and then gives its function in `context`, or if that is NULL in
 * the current one. */
rein_status rn_sw_function_find(rn_cu_function handle, rn_sw_context *context,
                                rn_sw_function **function);
#define RN_SW_FUNCTION(name, handle, context)                                                      \
  rn_sw_function *name;                                                                            \
  REIN_TRY(rn_sw_function_find(handle, context, &name))

/* What functions and libraries' kernels share. `inherited` may be NULL. */
rein_status rn_sw_check_supported(const rn_cpu_kernel *kernel);
rein_status rn_sw_get_attribute(const rn_cpu_kernel *kernel, const rn_sw_settings *own,
                                const rn_sw_settings *inherited, int attribute, int *value);
rein_status rn_sw_set_attribute(const rn_cpu_kernel *kernel, rn_sw_settings *settings,
                                int attribute, int value);
rein_status rn_sw_get_param(const rn_cpu_kernel *kernel, size_t index, size_t *offset,
                            size_t *size);

unsigned rn_sw_dynamic_shared_limit(const rn_sw_function *function);

/* The device has no cache to configure, so a valid preference changes nothing. */
rein_status rn_sw_check_cache_preference(int preference);

#endif
