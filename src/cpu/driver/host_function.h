/* Calling a program's own function in a stream's order. */
#ifndef RN_CPU_DRIVER_HOST_FUNCTION_H
#define RN_CPU_DRIVER_HOST_FUNCTION_H

#include "cpu/driver/command.h"

rn_sw_command rn_sw_host_command(rn_cu_host_function function, void *user);

#endif
