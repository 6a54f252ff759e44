/* A stream, as the layers above see it. */
#ifndef RN_RUNTIME_STREAM_H
#define RN_RUNTIME_STREAM_H

#include <rein/stream.h>

#include "runtime/green.h"

typedef struct rn_stream {
  rn_object object;
  rn_context *context;
  rn_cu_stream raw;
  rn_green_context *green; /* or NULL */
  rein_stream_flags flags; /* unless `foreign` */
  bool foreign;
  uint32_t trace_id; /* 0 unless rein created it during a trace */
  rn_tracked_stream tracked;
} rn_stream;

/* NULL and the two special handles mean a different stream in each context. */
static inline bool rn_stream_is_special(const rn_stream *stream) {
  return (uintptr_t)stream->raw <= (uintptr_t)RN_CU_STREAM_PER_THREAD;
}

static inline bool rn_stream_may_capture(const rn_stream *stream) {
  return atomic_load_explicit(&stream->tracked.exposed, memory_order_relaxed) ||
         atomic_load_explicit(&rn_tracker_of(stream->context)->captures, memory_order_relaxed) > 0;
}

#endif
