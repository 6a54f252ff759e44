/* Copies and fills, as commands for a stream or a graph. */
#ifndef RN_CPU_DRIVER_COPY_H
#define RN_CPU_DRIVER_COPY_H

#include "cpu/driver/command.h"

rein_status rn_sw_copy_command(const rn_cu_copy_3d *copy, rn_sw_command *command);
rein_status rn_sw_fill_command(const rn_cu_fill_node *fill, rn_sw_command *command);

#endif
