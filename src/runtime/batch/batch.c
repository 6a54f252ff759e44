#include "runtime/batch/batch.h"

#include "base/alloc.h"
#include "runtime/batch/replay.h"
#include "runtime/context/stall.h"

/* A step's first piece is short, so that the device starts soon. Each next one may be twice as
 * long, since the device is busy meanwhile, and a long graph costs the host less for each node. */
#define FIRST_PIECE 16
#define LONGEST_PIECE 64

#define PARAM_ROOM (4 * RN_MOST_HELD_PARAM_BYTES)

struct rn_batch {
  rn_context *context;
  rn_cu_stream stream;

  rn_mutex lock; /* guards the rest, and keeps two threads' submissions in order */
  size_t count, param_bytes, piece_limit;
  uint64_t replayed, plain;
  rn_operation operations[LONGEST_PIECE];
  _Alignas(RN_HELD_PARAM_ALIGNMENT) unsigned char params[PARAM_ROOM];
  rn_replays replays;
  rn_error_slot failure; /* the first that no call has returned yet */
};

rn_batch *rn_batch_create(rn_context *context, rn_cu_stream stream) {
  rn_batch *batch = rn_alloc(sizeof *batch);
  if (!batch) return NULL;
  batch->context = context;
  batch->stream = stream;
  batch->lock = (rn_mutex)RN_MUTEX_INIT;
  batch->piece_limit = FIRST_PIECE;
  return batch;
}

void rn_batch_free(rn_batch *batch) {
  rn_free(batch);
}

static bool has_failure(const rn_batch *batch) {
  return batch->failure.record.status != REIN_OK;
}

static rein_status return_failure(rn_batch *batch) {
  if (RN_LIKELY(!has_failure(batch))) return REIN_OK;
  rein_status status = rn_error_adopt(&batch->failure);
  batch->failure.record.status = REIN_OK;
  return status;
}

/* Keeps what has just been recorded in `attempt` as the failure of the operation `index`. A lost
 * context is no fault of that operation, and every later call reports it anyway. */
static void keep_failure(rn_batch *batch, const rn_error_slot *attempt, size_t index) {
  if (has_failure(batch) || rn_context_lost(batch->context)) return;
  rn_operation_name_in_error(&batch->operations[index], batch->replayed + batch->plain + index + 1);
  batch->failure.record = attempt->record;
}

/* Those after a failure still go, as they would if a plain stream's user went on. */
static void submit_one_by_one(rn_batch *batch, size_t count, rn_cu_stream stream) {
  RN_DIVERTED(attempt);
  unsigned char *params = batch->params;
  for (size_t i = 0; i < count && !rn_context_lost(batch->context); i++) {
    if (rn_operation_submit(batch->context, &batch->operations[i], params, stream) != REIN_OK)
      keep_failure(batch, &attempt, i);
    params += rn_operation_param_bytes(&batch->operations[i]);
  }
}

static rein_status run_beside_capture(rn_batch *batch, size_t count) {
  rn_context *context = batch->context;
  rn_cu_stream beside;
  REIN_TRY(rn_stall(context));
  REIN_TRY(RN_CALL(context, cuStreamCreateWithPriority, &beside, REIN_STREAM_NON_BLOCKING, 0));
  submit_one_by_one(batch, count, beside);
  rein_status status = RN_CALL(context, cuStreamSynchronize, beside);
  return RN_AND_THEN(status, RN_DISPOSE(context, cuStreamDestroy, beside));
}

/* A user of the raw handle has begun a capture without flushing. The held work came before that and
 * must run, not be recorded, so it goes to another stream once the earlier work has finished. */
RN_COLD static void submit_despite_capture(rn_batch *batch, size_t count) {
  RN_DIVERTED(attempt);
  if (run_beside_capture(batch, count) != REIN_OK) keep_failure(batch, &attempt, 0);
}

static bool is_capturing(const rn_batch *batch) {
  int state;
  return batch->context->driver->cuStreamIsCapturing(batch->stream, &state) == REIN_OK &&
         state != RN_CU_STREAM_CAPTURE_STATUS_NONE;
}

static void drop_first(rn_batch *batch, size_t count) {
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++)
    bytes += rn_operation_param_bytes(&batch->operations[i]);
  batch->count -= count;
  batch->param_bytes -= bytes;
  memmove(batch->operations, batch->operations + count, batch->count * sizeof(rn_operation));
  memmove(batch->params, batch->params + bytes, batch->param_bytes);
}

static void submit_first(rn_batch *batch, size_t count) {
  rn_sequence piece = {batch->operations, count, batch->params};
  bool replayed = false;
  if (is_capturing(batch))
    submit_despite_capture(batch, count);
  else if (batch->context->driver->capabilities.graphs_are_opaque ||
           !(replayed = rn_replay(&batch->replays, batch->context, &piece, batch->stream)))
    submit_one_by_one(batch, count, batch->stream);
  *(replayed ? &batch->replayed : &batch->plain) += count;
  drop_first(batch, count);
}

/* Where to end a piece, in the second half of what is held. A loop that never flushes would meet
 * cuts at fixed distances in another place each time round, and no piece would be familiar. So the
 * cut follows the operations whose signatures have the least hash, which come round again. */
static size_t choose_cut(const rn_batch *batch) {
  size_t cut = batch->count;
  uint64_t least = UINT64_MAX;
  for (size_t end = batch->count; end > batch->count / 2 && end >= 3; end--) {
    uint64_t hash = 0;
    for (size_t i = end - 3; i < end; i++)
      hash = rn_mix(hash, rn_operation_signature(&batch->operations[i]));
    if (hash >= least) continue;
    least = hash;
    cut = end;
  }
  return cut;
}

static void submit_all(rn_batch *batch) {
  /* The modules of a lost context go without waiting, so its operations may not be looked at. */
  if (rn_context_lost(batch->context)) batch->count = batch->param_bytes = 0;
  if (batch->count > 0) submit_first(batch, batch->count);
  batch->piece_limit = FIRST_PIECE;
  rn_replays_end_step(&batch->replays);
}

static bool has_room(const rn_batch *batch, const rn_operation *operation) {
  return batch->count < batch->piece_limit &&
         batch->param_bytes + rn_operation_param_bytes(operation) <= PARAM_ROOM;
}

static rein_status make_room(rn_batch *batch, rn_scope *scope, const rn_operation *operation) {
  REIN_TRY(rn_scope_activate(scope));
  while (!has_room(batch, operation)) {
    submit_first(batch, choose_cut(batch));
    batch->piece_limit = RN_MIN(2 * batch->piece_limit, LONGEST_PIECE);
  }
  return rn_held_work_result(batch->context);
}

static void hold_params(rn_batch *batch, const rn_kernel *kernel, void *const *params) {
  unsigned char *next = batch->params + batch->param_bytes;
  for (uint32_t i = 0; i < kernel->param_count; i++) {
    size_t room = rn_align_up(kernel->param_sizes[i], RN_HELD_PARAM_ALIGNMENT);
    /* The padding is compared with the rest. */
    if (room) memset(next + room - RN_HELD_PARAM_ALIGNMENT, 0, RN_HELD_PARAM_ALIGNMENT);
    memcpy(next, params[i], kernel->param_sizes[i]);
    next += room;
  }
  batch->param_bytes += kernel->param_bytes;
}

rein_status rn_batch_hold(rn_batch *batch, rn_scope *scope, const rn_operation *operation,
                          void *const *params) {
  RN_LOCKED(&batch->lock);
  if (RN_UNLIKELY(!has_room(batch, operation))) REIN_TRY(make_room(batch, scope, operation));
  REIN_TRY(return_failure(batch));
  if (operation->kind == RN_OPERATION_LAUNCH) hold_params(batch, operation->launch.kernel, params);
  batch->operations[batch->count++] = *operation;
  return REIN_OK;
}

rein_status rn_batch_flush(rn_batch *batch, rn_scope *scope) {
  RN_LOCKED(&batch->lock);
  if (batch->count > 0) REIN_TRY(rn_scope_activate(scope));
  submit_all(batch);
  REIN_TRY(rn_held_work_result(batch->context));
  return return_failure(batch);
}

void rn_batch_submit(rn_batch *batch) {
  RN_LOCKED(&batch->lock);
  submit_all(batch);
}

rein_status rn_batch_take_failure(rn_batch *batch) {
  RN_LOCKED(&batch->lock);
  return return_failure(batch);
}

bool rn_batch_holds_work(rn_batch *batch) {
  RN_LOCKED(&batch->lock);
  return batch->count > 0;
}

void rn_batch_forget(rn_batch *batch, const rn_object *module) {
  RN_LOCKED(&batch->lock);
  rn_replays_forget(&batch->replays, batch->context, module);
}

rein_stream_stats rn_batch_stats(rn_batch *batch) {
  RN_LOCKED(&batch->lock);
  return (rein_stream_stats){.held = batch->count,
                             .replayed = batch->replayed,
                             .plain = batch->plain,
                             .graph_launches = batch->replays.graph_launches,
                             .graphs_built = batch->replays.graphs_built,
                             .graphs_stored = batch->replays.count};
}
