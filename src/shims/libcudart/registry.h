/* The kernels and variables of a program, by the host addresses that stand for them. */
#ifndef RN_SHIMS_LIBCUDART_REGISTRY_H
#define RN_SHIMS_LIBCUDART_REGISTRY_H

#include "shims/libcudart/call.h"

/* `host` is a __global__ function's address, or already a kernel's handle. */
rein_status rn_rt_kernel(const void *host, rn_cu_kernel *kernel);

/* The same kernel in the current context. */
rein_status rn_rt_function(const void *host, rn_cu_function *function);

/* The reverse of rn_rt_function. A function that nothing registered stands for itself. */
void *rn_rt_host_function(rn_cu_function function);

/* The variable on the current device. */
rein_status rn_rt_variable(const void *host, rn_cu_address *address, size_t *size);

#endif
