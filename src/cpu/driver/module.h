/* Modules: compiled code that is loaded in one context. */
#ifndef RN_CPU_DRIVER_MODULE_H
#define RN_CPU_DRIVER_MODULE_H

#include "cpu/driver/function.h"
#include "cpu/driver/image.h"
#include "cpu/driver/jit.h"
#include "cpu/engine.h"

typedef struct rn_sw_module {
  rn_sw_object object;
  rn_sw_context *context;
  rn_cpu_program *program;
  rn_link functions; /* one for each kernel, in the program's order */
  rn_map by_name;    /* the same */
  bool of_library;
} rn_sw_module;

extern const rn_sw_class rn_sw_module_class;

/* The result of compiling an image. */
typedef struct rn_sw_code {
  rn_cpu_program *program;
  int ptx_target; /* 80 for `.target sm_80` */
} rn_sw_code;

/* Needs no lock. `owner` owns the program's variables. Unless `ptx_copy` is NULL, it receives a
 * copy of the PTX, which the caller frees, on failure too. */
rein_status rn_sw_compile(const void *owner, rn_sw_image image, rn_sw_jit *jit, rn_sw_code *code,
                          char **ptx_copy);

/* Takes over the program, on failure too. The module's handle ends with `context`. */
rein_status rn_sw_module_new(rn_sw_context *context, rn_sw_code code, rn_sw_module **module);

/* Closes the handle, and keeps the code alive for work that is queued. If there is no memory for
 * that, it lets go of the lock and waits for the work. */
void rn_sw_module_unload(rn_sw_module *module);

rein_status rn_sw_module_function(const rn_sw_module *module, const char *name,
                                  rn_sw_function **function);

rein_status rn_sw_module_global(const rn_sw_module *module, const char *name,
                                rn_cu_address *address, size_t *size);

#endif
