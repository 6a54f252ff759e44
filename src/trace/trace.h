/* What goes into the trace that $REIN_TRACE asks for. Times are those of rn_now_ns(). These take no
 * lock but the trace's own and run no callback, so any code may call them, once rn_tracing() has
 * said yes. */
#ifndef RN_TRACE_TRACE_H
#define RN_TRACE_TRACE_H

#include <stdatomic.h>

#include <rein/device.h>

#include "base/host.h"
#include "base/macros.h"

enum { RN_TRACE_UNTRIED, RN_TRACE_OFF, RN_TRACE_ON };
extern atomic_int rn_trace_state;
RN_COLD bool rn_trace_is_on(void);

/* The first call opens the file. */
static inline bool rn_tracing(void) {
  return RN_UNLIKELY(atomic_load_explicit(&rn_trace_state, memory_order_relaxed) != RN_TRACE_OFF) &&
         rn_trace_is_on();
}

/* Why the trace that was asked for could not be begun, or NULL. */
const char *rn_trace_problem(void);

/* A stream's track. The id is that of cuStreamGetId. */
typedef struct rn_trace_stream {
  rein_device device;
  uint32_t id;
} rn_trace_stream;

/* Work on a device. */
typedef struct rn_device_span {
  rn_trace_stream stream;
  uint64_t start_ns, end_ns;
} rn_device_span;

void rn_trace_kernel(const rn_device_span *span, const char *symbol, const uint32_t grid[3],
                     const uint32_t block[3]);

/* `name` is such as "upload" or "fill". */
void rn_trace_copy(const rn_device_span *span, const char *name, uint64_t bytes);

/* For a source of times that cannot see inside one. */
void rn_trace_graph(const rn_device_span *span);

void rn_trace_name_stream(rn_trace_stream stream, const char *label);

/* What the calling thread does from here to the end of the block. `subject` may be NULL. The
 * strings are read at the end. */
typedef struct rn_host_span {
  const char *category, *name, *subject;
  uint64_t start_ns; /* 0 if there is no trace */
} rn_host_span;
#define RN_TRACED(variable, category, name, subject)                                               \
  RN_AT_EXIT(rn_host_span_end)                                                                     \
  rn_host_span variable = {category, name, subject, rn_tracing() ? rn_now_ns() : 0}

void rn_trace_host_span(const rn_host_span *span);
static inline void rn_host_span_end(const rn_host_span *span) {
  if (RN_UNLIKELY(span->start_ns)) rn_trace_host_span(span);
}

/* The user's ranges and marks, on the calling thread. */
void rn_trace_push(const char *name);
void rn_trace_pop(void);
void rn_trace_mark(const char *name);

void rn_trace_pool_size(const char *device, const char *kind, const void *pool, uint64_t bytes);

/* Something that a reader must know to trust the trace. `rein profile` prints these. */
RN_PRINTF(1) void rn_trace_note(const char *format, ...);

/* Has each rn_trace_flush() begin with `collect`, which fetches the times of finished work from
 * wherever they gather. */
void rn_trace_set_collector(void (*collect)(void));
void rn_trace_flush(void);

#endif
