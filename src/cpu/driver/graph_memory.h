/* Allocation and free nodes. An allocation's address is fixed when its node is made, so its memory
 * is there from then on. Launches change only whether the program counts as holding it. */
#ifndef RN_CPU_DRIVER_GRAPH_MEMORY_H
#define RN_CPU_DRIVER_GRAPH_MEMORY_H

#include "cpu/driver/snapshot.h"

/* Adds either kind of node, and sets an allocation's address in `params`. */
rein_status rn_sw_add_memory_node(rn_sw_place *place, rn_cu_node_params *params);

/* Fails if a launch would allocate what is still held, unless `auto_free`, or free what is not. */
rein_status rn_sw_check_graph_memory(const rn_sw_snapshot *snapshot, bool auto_free);

/* Accounts for a launch that has passed that check. */
void rn_sw_graph_memory_launched(const rn_sw_snapshot *snapshot);

#endif
