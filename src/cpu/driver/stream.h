/* Streams as callers name them, and giving one a command. */
#ifndef RN_CPU_DRIVER_STREAM_H
#define RN_CPU_DRIVER_STREAM_H

#include "cpu/driver/queue.h"

/* NULL when memory runs out. */
rn_sw_stream *rn_sw_stream_new(rn_sw_context *context, unsigned flags);

/* Set during a _ptds or _ptsz call, where NULL is the per-thread stream and not the legacy one. */
extern _Thread_local bool rn_sw_null_is_per_thread;

/* The stream of a working context behind any stream handle, the special ones included. */
rein_status rn_sw_stream_find(rn_cu_stream handle, rn_sw_stream **stream);
#define RN_SW_STREAM(name, handle)                                                                 \
  rn_sw_stream *name;                                                                              \
  REIN_TRY(rn_sw_stream_find(handle, &name))

/* Queues the command, or adds it to the graph if the stream is capturing. Takes the command's data,
 * on failure too. */
rein_status rn_sw_submit(rn_sw_stream *stream, const rn_sw_command *command);

/* Has all of the context's later work wait for `fence`. */
rein_status rn_sw_context_wait_for(rn_sw_context *context, rn_sw_fence *fence);

#endif
