/** @file
 * Ranges and marks for the trace that REIN_TRACE=FILE writes (see docs/tracing.md), and for Nsight
 * Systems, Nsight Compute and other tools that speak NVTX.
 *
 * With no trace and no tool each call returns at once. None can fail, and none keeps its argument;
 * a NULL name is an empty one. Labels reach the tool too: see rein_KIND_set_label() in handle.h.
 */
#ifndef REIN_PROFILER_H
#define REIN_PROFILER_H

#include "api.h"

/** Whether there is a trace or a tool, for skipping the work of formatting a name. The first call
 * of any function here, or the first label, loads the library that $NVTX_INJECTION64_PATH names.
 */
REIN_API bool rein_profiler_attached(void);

/** Begins a range on this thread. Ranges nest, with those of other NVTX users too. */
REIN_API void rein_profiler_push(const char *name);

/** Ends this thread's innermost range. */
REIN_API void rein_profiler_pop(void);

/** Notes an instant. */
REIN_API void rein_profiler_mark(const char *name);

/** Brings the trace's file up to date with the work that has finished, and blocks to write it. That
 * also happens at exit, and twice a second while the program is busy. Call it before _exit(), or at
 * the end of a Go program. In a host callback it does nothing.
 */
REIN_API void rein_profiler_flush(void);

#endif
