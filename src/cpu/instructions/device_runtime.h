/* The device runtime: what cuda_device_runtime_api.h declares, and libcudadevrt gives to a GPU. */
#ifndef RN_CPU_INSTRUCTIONS_DEVICE_RUNTIME_H
#define RN_CPU_INSTRUCTIONS_DEVICE_RUNTIME_H

#include "cpu/ir/code.h"

/* Ends with a NULL name. */
extern const rn_system_call rn_device_runtime[];

#endif
