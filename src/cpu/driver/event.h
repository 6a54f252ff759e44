/* Events, as a graph's nodes record them. */
#ifndef RN_CPU_DRIVER_EVENT_H
#define RN_CPU_DRIVER_EVENT_H

#include "cpu/driver/queue.h"

rein_status rn_sw_record_command(rn_cu_event event, rn_sw_command *command);

/* A graph with that command has been launched, and its event now stands for `fence`. */
void rn_sw_record_launched(const rn_sw_command *command, rn_sw_fence *fence);

#endif
