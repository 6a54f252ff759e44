/* Freeing memory in a stream's order. */
#ifndef RN_CPU_DRIVER_MEMORY_H
#define RN_CPU_DRIVER_MEMORY_H

#include "cpu/driver/queue.h"

/* Frees the device allocation at `address` once the stream's queued work is done. */
rein_status rn_sw_free_behind(rn_sw_stream *stream, uint64_t address);

#endif
