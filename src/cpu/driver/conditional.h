/* Conditional nodes, and the conditions that they read. */
#ifndef RN_CPU_DRIVER_CONDITIONAL_H
#define RN_CPU_DRIVER_CONDITIONAL_H

#include "cpu/driver/graph.h"

/* Sets the list of bodies in `conditional`. */
rein_status rn_sw_add_conditional(rn_sw_place *place, rn_cu_conditional_node *conditional);

#endif
