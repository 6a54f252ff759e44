/* Waiting for a word of memory, and writing one, in a stream's order. */
#ifndef RN_CPU_DRIVER_MEMORY_OPERATION_H
#define RN_CPU_DRIVER_MEMORY_OPERATION_H

#include "cpu/driver/command.h"

/* The command's data is a copy of the operations. */
rein_status rn_sw_batch_command(const rn_cu_batch_node *batch, rn_sw_command *command);

#endif
