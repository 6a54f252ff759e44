/* What a batched stream holds. Launches, fills and copies gather here, and go to the driver in
 * pieces: as a graph where a piece is familiar, and otherwise one by one.
 *
 * Held work is stamped on its resources like any other. That is sound because every wait and fence
 * submits the batch after taking its epoch, so whatever it claims to cover is with the driver. */
#ifndef RN_RUNTIME_BATCH_BATCH_H
#define RN_RUNTIME_BATCH_BATCH_H

#include <rein/stream.h>

#include "runtime/batch/operation.h"
#include "runtime/context/scope.h"

/* Any thread may use one. It has a lock of its own, under which it takes no other of the context's
 * tracking, so the tracker may call it with its lock held. */
typedef struct rn_batch rn_batch;

/* NULL if the host is out of memory. The caller keeps the context and the stream alive. */
rn_batch *rn_batch_create(rn_context *context, rn_cu_stream stream);

/* It holds nothing, and has no graphs. It may be NULL. */
void rn_batch_free(rn_batch *batch);

/* Adds an operation, with the driver's form of a launch's arguments. It activates `scope` if it has
 * to submit a piece first. A failure of earlier work is returned, and then nothing is added. */
rein_status rn_batch_hold(rn_batch *batch, rn_scope *scope, const rn_operation *operation,
                          void *const *params);

/* Submits all that is held, and returns the first failure that no call has yet returned. It
 * activates `scope` if there is anything to submit. */
rein_status rn_batch_flush(rn_batch *batch, rn_scope *scope);

/* The same for a caller that is not the stream's user, to whom a failure is left. The context is
 * entered, or lost. */
void rn_batch_submit(rn_batch *batch);

/* Follows a submission. A reset that has begun drops held work, though the driver still answers, so
 * what the caller does next must not seem to have come after that work. */
static inline rein_status rn_held_work_result(rn_context *context) {
  return rn_context_lost(context) ? rn_context_fail_lost(context) : REIN_OK;
}

/* Returns that failure, and submits nothing. */
rein_status rn_batch_take_failure(rn_batch *batch);

bool rn_batch_holds_work(rn_batch *batch);

/* Destroys the graphs that have a kernel of `module`, or all of them if that is NULL. The context
 * is entered, or lost. */
void rn_batch_forget(rn_batch *batch, const rn_object *module);

rein_stream_stats rn_batch_stats(rn_batch *batch);

#endif
