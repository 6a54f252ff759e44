/* Contexts, and the devices that they run on. */
#ifndef RN_CPU_DRIVER_CONTEXT_H
#define RN_CPU_DRIVER_CONTEXT_H

#include <stdatomic.h>

#include "cpu/driver/object.h"

#define RN_SW_MOST_DEVICES 16

typedef struct rn_sw_stream rn_sw_stream;

typedef struct rn_sw_context {
  rn_sw_object object;
  rn_cu_context handle; /* each life of the primary context has the same */
  unsigned long long serial;
  rn_cu_device device;
  unsigned flags;
  int cache_preference;
  size_t limits[RN_CU_LIMIT_MALLOC_HEAP_SIZE + 1];
  uint64_t memory_limit;
  unsigned long long peers[RN_SW_MOST_DEVICES]; /* the serials of contexts that it has enabled */
  rn_link owned;

  rn_sw_stream *legacy;
  rn_sw_stream *barrier; /* its work follows all of the context's earlier work */
  rn_link per_thread_streams;
  rn_link work;          /* all that is unfinished, oldest first */
  rn_link blocking_work; /* the part that is on the legacy stream or orders itself with it */
  unsigned loads;        /* modules that are being loaded without the lock */

  rein_status failure; /* a kernel's fault, or that the context is ending */
  rn_cu_detail fault;
  atomic_bool cancelled; /* set with `failure` */
} rn_sw_context;

#define RN_SW_RESIDENT_THREADS 2048 /* on one multiprocessor */
#define RN_SW_LEAST_PRIORITY 0
#define RN_SW_GREATEST_PRIORITY (-5)

/* The context's sticky failure, if any. */
rein_status rn_sw_context_status(const rn_sw_context *context);

/* Keeps the first failure, and stops the context's kernels. */
void rn_sw_context_fail(rn_sw_context *context, rein_status status, const rn_cu_detail *fault);

/* A working context: `handle`, or the thread's current one if that is NULL. */
rein_status rn_sw_context_find(rn_cu_context handle, rn_sw_context **context);
#define RN_SW_CONTEXT(name, handle)                                                                \
  rn_sw_context *name;                                                                             \
  REIN_TRY(rn_sw_context_find(handle, &name))

/* Every live context, linked by `object.sibling`. */
extern rn_link rn_sw_contexts;

/* The place of `peer` in `context->peers`, or NULL. */
unsigned long long *rn_sw_find_peer(rn_sw_context *context, const rn_sw_context *peer);

bool rn_sw_detail(rn_cu_context context, rein_status status, rn_cu_detail *detail);

rein_status rn_sw_check_device(rn_cu_device device);
uint64_t rn_sw_host_memory(void);

/* The host's memory, or less if REIN_CPU_MEMORY says so. */
rein_status rn_sw_device_memory(uint64_t *bytes);

#endif
