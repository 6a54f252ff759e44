/* A kernel's parameters as its source declares them. */
#ifndef RN_MODULE_SIGNATURE_H
#define RN_MODULE_SIGNATURE_H

#include "module/function.h"

/* Gives each parameter its C type, if the compilation or the mangled symbol tells them all. */
rein_status rn_function_read_c_types(rn_function *function);

/* Appends "saxpy(float a, float *x)", or with no C types "saxpy(f32, i64)". */
void rn_function_signature(const rn_function *function, rn_text *text);

#endif
