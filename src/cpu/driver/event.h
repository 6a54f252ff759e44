/* Events, as a graph's nodes record them and wait for them. */
#ifndef RN_CPU_DRIVER_EVENT_H
#define RN_CPU_DRIVER_EVENT_H

#include "cpu/driver/queue.h"

rein_status rn_sw_record_command(rn_cu_event event, rn_sw_command *command);
rein_status rn_sw_wait_command(rn_cu_event event, rn_sw_command *command);

/* A graph with either command has been launched. An event that it records now stands for `fence`.
 * Returns a reference to the fence that the node is to pass or to wait for, which may be NULL. */
rn_sw_fence *rn_sw_event_launched(const rn_sw_command *command, rn_sw_fence *fence);

#endif
