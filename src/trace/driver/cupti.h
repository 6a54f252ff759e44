/* Device times from CUPTI, NVIDIA's tracing library. It sees all of the process's work on GPUs:
 * inside graphs, and that of other libraries too. */
#ifndef RN_TRACE_DRIVER_CUPTI_H
#define RN_TRACE_DRIVER_CUPTI_H

#include "driver/abi.h"

/* Finds, opens and starts it. A failure says why it cannot be used. */
rein_status rn_cupti_start(int driver_version);

/* Adds finished work to the trace. That is held back while other work runs, unless `is_last`, which
 * loses the times of that other work. */
void rn_cupti_collect(bool is_last);

/* The number that the stream's work will have in the trace, or 0. */
uint32_t rn_cupti_stream_id(rn_cu_context context, rn_cu_stream stream);

#endif
