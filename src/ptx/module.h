/* Parsing a PTX module. ptx/syntax.h describes the result. */
#ifndef RN_PTX_MODULE_H
#define RN_PTX_MODULE_H

#include "ptx/initializer.h"
#include "ptx/syntax.h"

/* The module needs freeing after a failure too. */
rein_status rn_ptx_parse(rn_ptx_source source, rn_ptx_depth depth, rn_ptx_module *module);
void rn_ptx_module_free(rn_ptx_module *module);

/* Describes a kernel's parameters in an array from `arena`. NULL when memory runs out. */
rn_param *rn_ptx_describe_params(const rn_ptx_function *kernel, rn_arena *arena);

#endif
