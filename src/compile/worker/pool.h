/* The worker processes that NVRTC runs in.
 *
 * NVRTC parses one source at a time in a process, whatever the threads, and a process is also all
 * that can use a precompiled header. So each compilation goes to a worker, if possible to one that
 * already holds its headers. Workers start on need, and end by themselves when they have been idle
 * for a while or this process ends. */
#ifndef RN_COMPILE_WORKER_POOL_H
#define RN_COMPILE_WORKER_POOL_H

#include "compile/source/request.h"

/* What the pool needs to know to decide whether to make or use a precompiled header. */
typedef struct rn_pch_hint {
  rn_key key; /* of all that a precompiled header would hold; zero for none */
  size_t prefix_size;
  bool may_make;
  size_t batch_size; /* how many sources are being compiled together */
} rn_pch_hint;

/* As rn_nvrtc_compile(), which it calls on this thread if no worker can be started. It waits while
 * all workers are busy. A worker that dies is REIN_ERROR_COMPILER_CRASHED. */
rein_status rn_workers_compile(const rn_tool *nvrtc, const rn_request *request,
                               const rn_pch_hint *hint, rn_product *product);

#endif
