/* Spreading a grid over the host's threads. Blocks start in order, and a worker normally runs one
 * at a time; it takes on more only while those that it has are waiting for others. */
#ifndef RN_CPU_EXECUTE_RUN_H
#define RN_CPU_EXECUTE_RUN_H

#include "cpu/execute/state.h"

/* As rn_cpu_run(), with `observers` watching. */
rein_status rn_run_grid(const rn_cpu_launch *launch, const rn_observers *observers,
                        rn_cpu_fault *fault);

#define RN_MAX_WAITING_GRIDS 24

/* Does the work that a grid has queued so far, but for its tail launches, while it still runs. A
 * failure becomes the grid's. Returns false, with nothing done, if too many grids wait already. */
bool rn_run_children(rn_run *run);

#endif
