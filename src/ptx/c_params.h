/* Reading a kernel's parameters as C spells them, such as "(float a, const float *x)". */
#ifndef RN_PTX_C_PARAMS_H
#define RN_PTX_C_PARAMS_H

#include "ptx/interface.h"

/* 0 for text that is no such list. */
size_t rn_c_params_count(const char *list);

/* Cuts the next parameter out of `*list`, and moves past it. Call it once for each. */
const char *rn_c_params_take(char **list);

/* Whether the parameter's C type is a pointer, taking each name in it for a real type. */
rn_pointing rn_c_param_pointing(const rn_param *param, bool is_of_template);

#endif
