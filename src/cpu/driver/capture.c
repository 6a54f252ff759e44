#include "cpu/driver/capture.h"

#include "cpu/driver/graph.h"

struct rn_sw_capture {
  rn_sw_object object; /* `sibling` is in `open_captures` */
  uint64_t serial;
  int mode;
  const void *thread;
  rn_sw_stream *origin; /* NULL once it has ended */
  rn_link streams;
  rn_sw_graph *graph;
  bool broken;
};

static const rn_sw_class capture_class = {.name = "capture"};

static rn_link open_captures = {&open_captures, &open_captures};

/* Its address also stands for the thread. */
static _Thread_local int thread_mode = RN_CU_STREAM_CAPTURE_MODE_GLOBAL;

#define EACH_CAPTURE(capture) RN_LIST_EACH (rn_sw_capture, capture, &open_captures, object.sibling)

static rein_status fail(rein_status status) {
  return RN_SW_FAIL(status, "%s", rein_status_meaning(status));
}

rein_status rn_sw_capture_break(rn_sw_capture *capture, rein_status status) {
  capture->broken = true;
  return fail(status);
}

static rein_status check_unbroken(const rn_sw_capture *capture) {
  return capture->broken ? fail(REIN_ERROR_STREAM_CAPTURE_INVALIDATED) : REIN_OK;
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
      status = rn_sw_capture_break(capture, REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  return status;
}

rein_status rn_sw_check_no_capture_in(const rn_sw_context *context) {
  rein_status status = REIN_OK;
  EACH_CAPTURE(capture) {
    if (capture->origin->context == context)
      status = rn_sw_capture_break(capture, REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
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
      status = rn_sw_capture_break(capture, REIN_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  return status;
}

rein_status rn_sw_check_not_capturing(const rn_sw_stream *stream) {
  if (!stream->frontier.capture) return rn_sw_check_implicit_order(stream);
  return rn_sw_capture_break(stream->frontier.capture, REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

rein_status rn_sw_fail_captured_event(rn_sw_capture *capture) {
  RN_SW_CHECK(capture->origin, "the event was last recorded in a capture that has ended");
  return rn_sw_capture_break(capture, REIN_ERROR_CAPTURED_EVENT);
}

void rn_sw_frontier_clear(rn_sw_frontier *frontier) {
  rn_sw_release(frontier->capture);
  rn_free(frontier->nodes);
  *frontier = (rn_sw_frontier){0};
}

static bool frontier_has(const rn_sw_frontier *frontier, rn_cu_node node) {
  for (size_t i = 0; i < frontier->count; i++)
    if (frontier->nodes[i] == node) return true;
  return false;
}

static bool reserve_nodes(rn_sw_frontier *frontier, size_t count) {
  return rn_reserve(&frontier->nodes, &frontier->capacity, count, sizeof(rn_cu_node));
}

static rein_status merge(rn_sw_frontier *into, const rn_sw_frontier *from) {
  REIN_TRY(check_unbroken(from->capture));
  if (!reserve_nodes(into, into->count + from->count + 1)) return rn_sw_fail_memory();
  for (size_t i = 0; i < from->count; i++)
    if (!frontier_has(into, from->nodes[i])) into->nodes[into->count++] = from->nodes[i];
  if (!into->capture) into->capture = rn_sw_retain(from->capture);
  return REIN_OK;
}

rein_status rn_sw_capture_mark(const rn_sw_stream *stream, rn_sw_frontier *mark) {
  return merge(mark, &stream->frontier);
}

rein_status rn_sw_capture_join(rn_sw_stream *stream, const rn_sw_frontier *mark) {
  rn_sw_capture *capture = mark->capture, *own = stream->frontier.capture;
  if (!capture->origin) return rn_sw_fail_captured_event(capture);
  if (stream == stream->context->legacy)
    return rn_sw_capture_break(capture, REIN_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (own && own != capture) {
    own->broken = true;
    return rn_sw_capture_break(capture, REIN_ERROR_STREAM_CAPTURE_MERGE);
  }
  REIN_TRY(merge(&stream->frontier, mark));
  if (!own) rn_list_append(&capture->streams, &stream->capturing);
  return REIN_OK;
}

rein_status rn_sw_capture_command(rn_sw_stream *stream, const rn_sw_command *command) {
  rn_sw_frontier *frontier = &stream->frontier;
  if (frontier->capture->broken) {
    rn_free(command->data);
    return check_unbroken(frontier->capture);
  }
  rn_sw_node *node;
  REIN_TRY(
      rn_sw_graph_add(frontier->capture->graph, frontier->nodes, frontier->count, command, &node));
  frontier->nodes[0] = rn_sw_handle(node); /* A capturing stream always has room for one. */
  frontier->count = 1;
  return REIN_OK;
}

static void detach(rn_sw_stream *stream) {
  rn_list_remove(&stream->capturing);
  rn_sw_frontier_clear(&stream->frontier);
}

/* Returns its graph, whose handle is now the caller's. */
static rn_sw_graph *end_capture(rn_sw_capture *capture) {
  rn_sw_graph *graph = capture->graph;
  graph->borrowed = false;
  capture->origin = NULL;
  RN_LIST_EACH (rn_sw_stream, stream, &capture->streams, capturing) {
    detach(stream);
  }
  rn_list_remove(&capture->object.sibling);
  rn_sw_release(capture);
  return graph;
}

void rn_sw_capture_leave(rn_sw_stream *stream) {
  rn_sw_capture *capture = stream->frontier.capture;
  if (capture && capture->origin == stream)
    rn_sw_retire(end_capture(capture));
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

rein_status rn_sw_capture_begin(rn_sw_stream *origin, int mode) {
  static uint64_t serials;
  REIN_TRY(check_mode(mode));
  if (origin == origin->context->legacy)
    return RN_SW_FAIL(REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the NULL stream cannot be captured");
  if (origin->frontier.capture)
    return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "the stream is capturing already");
  if (!reserve_nodes(&origin->frontier, 1)) return rn_sw_fail_memory();
  RN_SW_NEW(rn_sw_capture, capture, &capture_class);
  capture->graph = rn_sw_graph_new();
  if (!capture->graph) {
    rn_sw_release(capture);
    return rn_sw_fail_memory();
  }
  capture->graph->borrowed = true;
  capture->serial = ++serials;
  capture->mode = mode;
  capture->thread = &thread_mode;
  capture->origin = origin;
  rn_list_init(&capture->streams);
  rn_list_append(&capture->streams, &origin->capturing);
  rn_list_append(&open_captures, &capture->object.sibling);
  origin->frontier.capture = rn_sw_retain(capture);
  return REIN_OK;
}

static rein_status check_joined(const rn_sw_capture *capture) {
  RN_LIST_EACH (rn_sw_stream, stream, &capture->streams, capturing) {
    for (size_t i = 0; i < stream->frontier.count; i++) {
      rn_cu_node last = stream->frontier.nodes[i];
      const rn_sw_node *node = rn_sw_find(last, &rn_sw_node_class);
      if (node && !node->followers && !frontier_has(&capture->origin->frontier, last))
        return fail(REIN_ERROR_STREAM_CAPTURE_UNJOINED);
    }
  }
  return REIN_OK;
}

/* The capture ends whatever this finds. */
static rein_status check_end(const rn_sw_capture *capture) {
  if (capture->mode != RN_CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != &thread_mode)
    return fail(REIN_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  REIN_TRY(check_unbroken(capture));
  return check_joined(capture);
}

rein_status rn_sw_capture_end(rn_sw_stream *origin, rn_cu_graph *graph) {
  rn_sw_capture *capture = origin->frontier.capture;
  if (!capture) return RN_SW_FAIL(REIN_ERROR_ILLEGAL_STATE, "the stream is not capturing");
  if (capture->origin != origin)
    return rn_sw_capture_break(capture, REIN_ERROR_STREAM_CAPTURE_UNMATCHED);
  rein_status status = check_end(capture);
  rn_sw_graph *made = end_capture(capture);
  if (status == REIN_OK && graph)
    *graph = rn_sw_handle(made);
  else
    rn_sw_retire(made);
  return status;
}

rein_status rn_sw_capture_query(const rn_sw_stream *stream, int *status, uint64_t *id,
                                rn_cu_graph *graph) {
  EACH_CAPTURE(other) {
    if (would_wait_for(stream, other)) return fail(REIN_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  const rn_sw_capture *capture = stream->frontier.capture;
  *status = !capture          ? RN_CU_STREAM_CAPTURE_STATUS_NONE
            : capture->broken ? RN_CU_STREAM_CAPTURE_STATUS_INVALIDATED
                              : RN_CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (!capture || capture->broken) return REIN_OK;
  if (id) *id = capture->serial;
  if (graph) *graph = rn_sw_handle(capture->graph);
  return REIN_OK;
}
