#include "cpu/driver/capture.h"

#include "cpu/driver/graph_memory.h"

struct rn_sw_capture {
  rn_sw_object object; /* `sibling` is in `open_captures` */
  uint64_t serial;
  int mode;
  const void *thread;
  rn_sw_stream *origin; /* NULL once it has ended */
  rn_link streams;
  rn_sw_graph *graph; /* a reference */
  bool made_graph, invalidated;
};

static const rn_sw_class capture_class = {.name = "capture"};

static rn_link open_captures = {&open_captures, &open_captures};

/* The thread's own capture mode. The address of this variable also identifies the thread. */
static _Thread_local int thread_mode = RN_CU_STREAM_CAPTURE_MODE_GLOBAL;

#define EACH_CAPTURE(capture) RN_LIST_EACH (rn_sw_capture, capture, &open_captures, object.sibling)

static rein_status fail(rein_status status) {
  return RN_SW_FAIL(status, "%s", rein_status_meaning(status));
}

rein_status rn_sw_capture_invalidate(rn_sw_capture *capture, rein_status status) {
  capture->invalidated = true;
  return fail(status);
}

static rein_status check_valid(const rn_sw_capture *capture) {
  return capture->invalidated ? fail(REIN_ERROR_STREAM_CAPTURE_INVALIDATED) : REIN_OK;
}

static bool forbids_unsafe_calls(const rn_sw_capture *capture) {
  if (capture->thread == &thread_mode) return capture->mode != RN_CU_STREAM_CAPTURE_MODE_RELAXED;
  return capture->mode == RN_CU_STREAM_CAPTURE_MODE_GLOBAL &&
         thread_mode == RN_CU_STREAM_CAPTURE_MODE_GLOBAL;
}

rein_status rn_sw_check_capture_mode(void) {
  rein_status status = REIN_OK;
  if (thread_mode == RN_CU_STREAM_CAPTURE_MODE_RELAXED) return status;
  EACH_CAPTURE(capture) {
    if (forbids_unsafe_calls(capture))
      status = rn_sw_capture_invalidate(capture, REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  return status;
}

rein_status rn_sw_check_no_capture_in(const rn_sw_context *context) {
  rein_status status = REIN_OK;
  EACH_CAPTURE(capture) {
    if (capture->origin->context == context)
      status = rn_sw_capture_invalidate(capture, REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  return status;
}

static bool would_wait_for(const rn_sw_stream *stream, const rn_sw_capture *capture) {
  if (stream != stream->context->legacy) return false;
  RN_LIST_EACH (rn_sw_stream, member, &capture->streams, capturing) {
    if (member->context == stream->context && !(member->flags & RN_CU_STREAM_NON_BLOCKING))
      return true;
  }
  return false;
}

rein_status rn_sw_check_implicit_order(const rn_sw_stream *stream) {
  rein_status status = REIN_OK;
  EACH_CAPTURE(capture) {
    if (would_wait_for(stream, capture))
      status = rn_sw_capture_invalidate(capture, REIN_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  return status;
}

rein_status rn_sw_check_not_capturing(const rn_sw_stream *stream) {
  if (!stream->capture_point.capture) return rn_sw_check_implicit_order(stream);
  return rn_sw_capture_invalidate(stream->capture_point.capture,
                                  REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

rein_status rn_sw_fail_captured_event(rn_sw_capture *capture) {
  RN_SW_CHECK(capture->origin, "the event was last recorded in a capture that has ended");
  return rn_sw_capture_invalidate(capture, REIN_ERROR_CAPTURED_EVENT);
}

void rn_sw_capture_point_clear(rn_sw_capture_point *point) {
  rn_sw_release(point->capture);
  rn_free(point->nodes);
  *point = (rn_sw_capture_point){0};
}

static bool depends_on(const rn_sw_capture_point *point, rn_cu_node node) {
  for (size_t i = 0; i < point->count; i++)
    if (point->nodes[i] == node) return true;
  return false;
}

static bool reserve_nodes(rn_sw_capture_point *point, size_t count) {
  return rn_reserve(&point->nodes, &point->capacity, count, sizeof(rn_cu_node));
}

static rein_status merge(rn_sw_capture_point *into, const rn_sw_capture_point *from) {
  REIN_TRY(check_valid(from->capture));
  if (!reserve_nodes(into, into->count + from->count + 1)) return rn_sw_fail_memory();
  for (size_t i = 0; i < from->count; i++)
    if (!depends_on(into, from->nodes[i])) into->nodes[into->count++] = from->nodes[i];
  if (!into->capture) into->capture = rn_sw_retain(from->capture);
  return REIN_OK;
}

rein_status rn_sw_capture_record(const rn_sw_stream *stream, rn_sw_capture_point *recorded) {
  return merge(recorded, &stream->capture_point);
}

rein_status rn_sw_capture_wait(rn_sw_stream *stream, const rn_sw_capture_point *recorded) {
  rn_sw_capture *capture = recorded->capture, *own = stream->capture_point.capture;
  if (!capture->origin) return rn_sw_fail_captured_event(capture);
  if (stream == stream->context->legacy)
    return rn_sw_capture_invalidate(capture, REIN_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (own && own != capture) {
    own->invalidated = true;
    return rn_sw_capture_invalidate(capture, REIN_ERROR_STREAM_CAPTURE_MERGE);
  }
  if (!own)
    stream->capture_point.count = 0; /* A capture that failed to begin may have left nodes. */
  REIN_TRY(merge(&stream->capture_point, recorded));
  if (!own) rn_list_append(&capture->streams, &stream->capturing);
  return REIN_OK;
}

static rn_sw_place place_after(const rn_sw_capture_point *point) {
  return (rn_sw_place){point->capture->graph, point->nodes, point->count, NULL};
}

static void move_to(rn_sw_capture_point *point, const rn_sw_node *node) {
  point->nodes[0] = rn_sw_handle(node); /* A capturing stream always has room for one. */
  point->count = 1;
}

rein_status rn_sw_capture_command(rn_sw_stream *stream, const rn_sw_command *command) {
  rn_sw_capture_point *point = &stream->capture_point;
  if (point->capture->invalidated) {
    rn_free(command->data);
    return check_valid(point->capture);
  }
  rn_sw_place place = place_after(point);
  REIN_TRY(rn_sw_graph_add(&place, command));
  move_to(point, place.node);
  if (!RN_SW_IS(command, KERNEL)) return REIN_OK;
  place.node->attributes = stream->attributes;
  if (!command->kernel.priority) place.node->command.kernel.priority = stream->priority;
  return REIN_OK;
}

rein_status rn_sw_capture_memory_node(rn_sw_stream *stream, rn_cu_node_params *params) {
  rn_sw_capture_point *point = &stream->capture_point;
  REIN_TRY(check_valid(point->capture));
  rn_sw_place place = place_after(point);
  REIN_TRY(rn_sw_add_memory_node(&place, params));
  move_to(point, place.node);
  return REIN_OK;
}

/* `after` may lie in the point's own list, as cuStreamGetCaptureInfo gives that out. */
static rein_status follow(rn_sw_capture_point *point, const rn_sw_graph *graph,
                          const rn_cu_node *after, size_t count, bool instead) {
  if (count) RN_SW_REQUIRE(after);
  for (size_t i = 0; i < count; i++) {
    RN_SW_NODE(node, after[i]);
    RN_SW_CHECK(node->graph == graph, "the node is not in the graph that is being captured");
  }
  rn_sw_capture_point next = {.capture = point->capture};
  if (!reserve_nodes(&next, point->count + count + 1)) return rn_sw_fail_memory();
  for (size_t i = 0; !instead && i < point->count; i++)
    next.nodes[next.count++] = point->nodes[i];
  for (size_t i = 0; i < count; i++)
    if (!depends_on(&next, after[i])) next.nodes[next.count++] = after[i];
  rn_free(point->nodes);
  *point = next;
  return REIN_OK;
}

rein_status rn_sw_capture_follow(rn_sw_stream *stream, const rn_cu_node *after, size_t count,
                                 bool instead) {
  const rn_sw_capture *capture = stream->capture_point.capture;
  if (!capture) return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "the stream is not capturing");
  REIN_TRY(check_valid(capture));
  return follow(&stream->capture_point, capture->graph, after, count, instead);
}

static void detach(rn_sw_stream *stream) {
  rn_list_remove(&stream->capturing);
  rn_sw_capture_point_clear(&stream->capture_point);
}

/* A graph that the capture made ends with it, unless the caller `takes` it. */
static void end_capture(rn_sw_capture *capture, bool takes) {
  capture->graph->captures--;
  if (capture->made_graph && !takes) rn_sw_close_handle(capture->graph);
  rn_sw_release(capture->graph);
  capture->origin = NULL;
  RN_LIST_EACH (rn_sw_stream, stream, &capture->streams, capturing) {
    detach(stream);
  }
  rn_list_remove(&capture->object.sibling);
  rn_sw_release(capture);
}

void rn_sw_capture_leave(rn_sw_stream *stream) {
  rn_sw_capture *capture = stream->capture_point.capture;
  if (capture && capture->origin == stream)
    end_capture(capture, false);
  else
    detach(stream);
}

static rein_status check_mode(int mode) {
  RN_SW_CHECK(mode >= RN_CU_STREAM_CAPTURE_MODE_GLOBAL && mode <= RN_CU_STREAM_CAPTURE_MODE_RELAXED,
              "there is no capture mode %d", mode);
  return REIN_OK;
}

rein_status rn_sw_cuThreadExchangeStreamCaptureMode(int *mode) {
  RN_SW_REQUIRE(mode);
  REIN_TRY(check_mode(*mode));
  int before = thread_mode;
  thread_mode = *mode;
  *mode = before;
  return REIN_OK;
}

rein_status rn_sw_capture_begin(rn_sw_stream *origin, int mode, rn_sw_graph *graph,
                                const rn_cu_node *after, size_t count) {
  static uint64_t serials;
  REIN_TRY(check_mode(mode));
  if (origin == origin->context->legacy)
    return RN_SW_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the NULL stream cannot be captured");
  if (origin->capture_point.capture)
    return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "the stream is capturing already");
  REIN_TRY(follow(&origin->capture_point, graph, after, count, true));
  RN_SW_NEW(rn_sw_capture, capture, &capture_class);
  capture->graph = rn_sw_retain(graph ? graph : rn_sw_graph_new());
  if (!capture->graph) {
    rn_sw_release(capture);
    return rn_sw_fail_memory();
  }
  capture->graph->captures++;
  capture->made_graph = !graph;
  capture->serial = ++serials;
  capture->mode = mode;
  capture->thread = &thread_mode;
  capture->origin = origin;
  rn_list_init(&capture->streams);
  rn_list_append(&capture->streams, &origin->capturing);
  rn_list_append(&open_captures, &capture->object.sibling);
  origin->capture_point.capture = rn_sw_retain(capture);
  return REIN_OK;
}

static rein_status check_joined(const rn_sw_capture *capture) {
  RN_LIST_EACH (rn_sw_stream, stream, &capture->streams, capturing) {
    for (size_t i = 0; i < stream->capture_point.count; i++) {
      rn_cu_node last = stream->capture_point.nodes[i];
      const rn_sw_node *node = rn_sw_find(last, &rn_sw_node_class);
      if (node && !node->dependents && !depends_on(&capture->origin->capture_point, last))
        return fail(REIN_ERROR_STREAM_CAPTURE_UNJOINED);
    }
  }
  return REIN_OK;
}

/* A failure here loses the graph, but still ends the capture. */
static rein_status check_end(const rn_sw_capture *capture) {
  if (capture->mode != RN_CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != &thread_mode)
    return fail(REIN_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  REIN_TRY(check_valid(capture));
  return check_joined(capture);
}

rein_status rn_sw_capture_end(rn_sw_stream *origin, rn_cu_graph *graph) {
  rn_sw_capture *capture = origin->capture_point.capture;
  if (!capture) return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "the stream is not capturing");
  if (capture->origin != origin)
    return rn_sw_capture_invalidate(capture, REIN_ERROR_STREAM_CAPTURE_UNMATCHED);
  rein_status status = check_end(capture);
  bool takes = status == REIN_OK && graph;
  if (takes) *graph = rn_sw_handle(capture->graph);
  end_capture(capture, takes);
  return status;
}

rein_status rn_sw_capture_query(const rn_sw_stream *stream, int *status, uint64_t *id,
                                rn_cu_graph *graph) {
  EACH_CAPTURE(other) {
    if (would_wait_for(stream, other)) return fail(REIN_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  const rn_sw_capture *capture = stream->capture_point.capture;
  *status = !capture               ? RN_CU_STREAM_CAPTURE_STATUS_NONE
            : capture->invalidated ? RN_CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                   : RN_CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (!capture || capture->invalidated) return REIN_OK;
  if (id) *id = capture->serial;
  if (graph) *graph = rn_sw_handle(capture->graph);
  return REIN_OK;
}
