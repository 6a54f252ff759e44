/* From the parameters of a node to what it does. */
#ifndef RN_CPU_DRIVER_NODE_H
#define RN_CPU_DRIVER_NODE_H

#include "cpu/driver/graph.h"

/* For the kinds of node that are a command and nothing more. */
rein_status rn_sw_node_command(const rn_cu_node_params *params, rn_sw_command *command);

/* The same, to replace `old`. A kernel keeps its attributes. */
rein_status rn_sw_changed_command(const rn_sw_command *old, const rn_cu_node_params *params,
                                  rn_sw_command *command);

#endif
