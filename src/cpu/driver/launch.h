/* Kernel launches, as commands for a stream or a graph. */
#ifndef RN_CPU_DRIVER_LAUNCH_H
#define RN_CPU_DRIVER_LAUNCH_H

#include "cpu/driver/command.h"

/* Checks the shape, and copies the arguments into the command's data. */
rein_status rn_sw_kernel_command(const rn_cu_kernel_node *kernel, rn_sw_command *command);

rein_status rn_sw_set_launch_attribute(rn_sw_command *command, int attribute, const void *value);

/* As in rn_driver. */
bool rn_sw_wants_buffers(void);
void rn_sw_describe_buffers(void **params, const rn_cu_argument *buffers, uint32_t count);

#endif
