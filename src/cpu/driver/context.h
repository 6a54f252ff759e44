/* A context's state, and finding the context that a call means. */
#ifndef RN_CPU_DRIVER_CONTEXT_H
#define RN_CPU_DRIVER_CONTEXT_H

#include <stdatomic.h>

#include "cpu/driver/device.h"
#include "cpu/driver/object.h"
#include "cpu/engine.h"

typedef struct rn_sw_stream rn_sw_stream;

typedef struct rn_sw_context {
  rn_sw_object object;
  rn_cu_context handle;      /* the same after a reset, for a primary context */
  unsigned long long serial; /* for cuCtxGetId; never reused */
  rn_cu_device device;
  unsigned flags;
  unsigned attachments; /* by cuCtxAttach */
  int cache_preference;
  size_t limits[RN_CPU_LIMITS];
  uint64_t memory_limit;
  unsigned long long peers[RN_SW_MOST_DEVICES]; /* the serials of contexts that it has enabled */
  rn_link owned;                                /* the objects whose handles end with it */

  rn_sw_stream *legacy;
  rn_sw_stream *barrier; /* an internal stream that waits for all of the others */
  rn_link per_thread_streams;
  rn_link work;          /* all that is unfinished, oldest first */
  rn_link blocking_work; /* the part on the legacy stream and other blocking streams */
  unsigned loads;        /* modules that are being loaded without the lock */

  rein_status failure; /* a kernel's fault, or that the context is ending */
  rn_cu_detail fault;
  atomic_bool cancelled; /* set with `failure` */
} rn_sw_context;

#define RN_SW_LEAST_PRIORITY 0
#define RN_SW_GREATEST_PRIORITY (-5)

/* The context's failure, if any, which every later call in it returns. */
rein_status rn_sw_context_status(const rn_sw_context *context);

/* Keeps the first failure, and stops the context's kernels. */
void rn_sw_context_fail(rn_sw_context *context, rein_status status, const rn_cu_detail *fault);

/* A working context: `handle`, or the thread's current one if that is NULL. */
rein_status rn_sw_context_find(rn_cu_context handle, rn_sw_context **context);
#define RN_SW_CONTEXT(name, handle)                                                                \
  rn_sw_context *name;                                                                             \
  REIN_TRY(rn_sw_context_find(handle, &name))

/* The same, but it accepts a context that has faulted. */
rein_status rn_sw_context_find_live(rn_cu_context handle, rn_sw_context **context);
#define RN_SW_LIVE_CONTEXT(name, handle)                                                           \
  rn_sw_context *name;                                                                             \
  REIN_TRY(rn_sw_context_find_live(handle, &name))

extern const rn_sw_class rn_sw_context_class;

/* Every live context, linked by `object.sibling`. */
extern rn_link rn_sw_contexts;

/* Each device's primary context, or NULL while that is inactive. Its handle is fixed, so that it
 * stays the same across a reset. */
extern rn_sw_context *rn_sw_primary_contexts[RN_SW_MOST_DEVICES];
#define RN_SW_FIRST_PRIMARY 0x100

static inline bool rn_sw_is_primary(rn_cu_context handle) {
  return (uintptr_t)handle - RN_SW_FIRST_PRIMARY < RN_SW_MOST_DEVICES;
}

/* These change the calling thread's stack of current contexts. */
rein_status rn_sw_context_push(rn_cu_context handle);
void rn_sw_context_pop_if_current(rn_cu_context handle);

/* The `detail` entry of the driver's table. */
bool rn_sw_detail(rn_cu_context context, rein_status status, rn_cu_detail *detail);

#endif
