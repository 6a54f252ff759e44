/* rein_copy_peer(): a copy that takes its turn on two streams. */
#include <rein/copy.h>
#include <rein/peer.h>

#include "base/alloc.h"
#include "memory/transfer/copy.h"
#include "memory/transfer/peer.h"

#define STAGED_PIECE (32 * RN_MIB)

typedef struct side {
  rn_stream *stream;
  rn_buffer *buffer;
  size_t offset;
} side;

static rein_status claim(side end, size_t size, rn_buffer_access access) {
  RN_WORK(work, end.stream);
  REIN_TRY(rn_buffer_check(end.buffer, end.stream->context, end.offset, size, access));
  REIN_TRY(rn_work_refuse_capture(&work, "rein_copy_peer",
                                  "use rein_copy with a view from rein_buffer_peer_view"));
  return rn_work_claim(&work, end.buffer->owner);
}

static rein_status wait_for_event(rn_stream *stream, rn_cu_event event) {
  RN_ENTER(stream->context);
  return RN_CALL(stream->context, cuStreamWaitEvent, stream->raw, event, 0);
}

static rein_status follow(rn_stream *later, rn_stream *earlier) {
  rn_context *context = earlier->context;
  RN_ENTER(context);
  rn_cu_event event;
  REIN_TRY(RN_CALL(context, cuEventCreate, &event, RN_CU_EVENT_DISABLE_TIMING));
  rein_status status = RN_CALL(context, cuEventRecord, event, earlier->raw);
  if (status == REIN_OK) status = wait_for_event(later, event);
  context->driver->cuEventDestroy(event);
  return status;
}

/* Without it the driver stages the copy, so a failure is no error. */
static void try_direct_path(side to, side from, size_t size) {
  RN_DIVERTED(attempt);
  rn_peer_open(rn_buffer_home(to.buffer), from.buffer, from.offset, size);
  rn_peer_open(rn_buffer_home(from.buffer), to.buffer, to.offset, size);
}

static rn_cu_address address_for(const rn_context *context, side end) {
  const rn_buffer *buffer = end.buffer;
  /* Its address on another device may mean nothing here, but the host's always does. */
  bool by_host = buffer->kind == REIN_MEMORY_PINNED && buffer->resource.context != context;
  return (by_host ? (uintptr_t)buffer->host : buffer->address) + end.offset;
}

static rein_status queue_copy(side to, side from, size_t size) {
  rn_context *context = to.stream->context;
  rn_context *to_home = rn_buffer_home(to.buffer), *from_home = rn_buffer_home(from.buffer);
  rn_cu_address target = address_for(context, to), source = address_for(context, from);
  bool between_contexts = to_home != from_home && !to.buffer->host && !from.buffer->host;
  if (between_contexts) try_direct_path(to, from, size);
  RN_WORK(work, to.stream);
  REIN_TRY(between_contexts
               ? RN_CALL(context, cuMemcpyPeerAsync, target, to_home->raw, source, from_home->raw,
                         size, to.stream->raw)
               : RN_CALL(context, cuMemcpyAsync, target, source, size, to.stream->raw));
  rn_work_stamp(&work, to.buffer->owner);
  return REIN_OK;
}

static rein_status stamp(side end) {
  RN_WORK(work, end.stream);
  rn_work_stamp(&work, end.buffer->owner);
  return REIN_OK;
}

static rein_status finish_work(rn_stream *stream) {
  RN_WORK(work, stream);
  return rn_work_wait(&work);
}

static rein_status copy_in_driver(side to, side from, size_t size) {
  REIN_TRY(rn_copy_check_overlap(to.buffer, to.offset, from.buffer, from.offset, size));
  REIN_TRY(follow(to.stream, from.stream));
  if (size > 0) REIN_TRY(queue_copy(to, from, size));
  /* The source's context knows of the copy only through its own stream, which now waits for it. */
  rein_status status = follow(from.stream, to.stream);
  if (status == REIN_OK) return stamp(from);
  RN_QUIETLY(finish_work(to.stream));
  return status;
}

rein_status rein_copy_peer(rein_stream to_stream, rein_buffer to, size_t to_offset,
                           rein_stream from_stream, rein_buffer from, size_t from_offset,
                           size_t size) {
  RN_PIN(stream, receiver, to_stream);
  RN_PIN(buffer, target, to);
  RN_PIN(stream, sender, from_stream);
  RN_PIN(buffer, source, from);
  side to_side = {receiver, target, to_offset}, from_side = {sender, source, from_offset};
  REIN_TRY(claim(to_side, size, RN_WRITE));
  REIN_TRY(claim(from_side, size, RN_READ));
  if (receiver->context->device->driver == sender->context->device->driver)
    return copy_in_driver(to_side, from_side, size);

  /* Two back ends share no events, so the host keeps the order. */
  REIN_TRY(finish_work(receiver));
  char *staged = rn_alloc(RN_MIN(size, STAGED_PIECE) + 1);
  if (!staged) return rn_fail_memory();
  rein_status status;
  size_t done = 0;
  do {
    size_t piece = RN_MIN(size - done, STAGED_PIECE);
    status = rein_download(from_stream, staged, from, from_offset + done, piece);
    if (status == REIN_OK) status = rein_upload(to_stream, to, to_offset + done, staged, piece);
    done += piece;
  } while (status == REIN_OK && done < size);
  rn_free(staged);
  return status;
}
