#include "runtime/tracking/recording.h"

#include "base/alloc.h"
#include "runtime/tracking/resource.h"

/* Newest first. Those of others' captures stay until the driver is done with their graphs. */
static rn_link recorders = {&recorders, &recorders};
static rn_mutex recorders_lock = RN_MUTEX_INIT;

rein_status rn_recording_find(rn_context *context, rn_cu_stream stream, rn_recording *recording) {
  *recording = (rn_recording){0};
  int state;
  REIN_TRY(RN_CALL(context, cuStreamGetCaptureInfo, stream, &state, &recording->id,
                   &recording->graph, NULL, NULL));
  if (state == RN_CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    return RN_FAIL(REIN_ERROR_STREAM_CAPTURE_INVALIDATED,
                   "an earlier error broke the stream's capture; end the capture and begin again");
  recording->active = state == RN_CU_STREAM_CAPTURE_STATUS_ACTIVE;
  return REIN_OK;
}

static void enlist(rn_recorder *recorder, const rn_context *context, uint64_t id) {
  recorder->context = context;
  recorder->id = id;
  RN_LOCKED(&recorders_lock);
  rn_list_append(recorders.next, &recorder->link);
}

rein_status rn_recorder_open(rn_recorder *recorder, rn_context *context, rn_cu_stream stream) {
  rn_list_init(&recorder->link);
  rn_recording recording;
  REIN_TRY(rn_recording_find(context, stream, &recording));
  enlist(recorder, context, recording.id);
  return REIN_OK;
}

void rn_recorder_close(rn_recorder *recorder) {
  RN_LOCKED(&recorders_lock);
  rn_list_remove(&recorder->link);
}

/* On a driver thread, where no driver call is allowed, once the graph's last launch has run. */
static void let_go(void *argument) {
  rn_recorder *recorder = argument;
  rn_recorder_close(recorder);
  rn_in_callback = true;
  rn_graph_references_clear(&recorder->references);
  rn_in_callback = false;
  rn_pointer_map_free(&recorder->early_starts);
  rn_free(recorder);
}

/* rein sees neither the end of another library's capture nor its launches, so the driver is asked
 * to say when they are over. */
static rein_status follow_foreign_capture(const rn_recording *recording, rn_context *context) {
  rn_recorder *recorder = rn_alloc(sizeof *recorder);
  if (!recorder) return rn_fail_memory();
  rn_list_init(&recorder->link);
  rn_cu_user_object holder;
  rein_status status = RN_CALL(context, cuUserObjectCreate, &holder, recorder, let_go, 1,
                               RN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  if (status != REIN_OK) {
    rn_free(recorder);
    return status;
  }
  status = RN_CALL(context, cuGraphRetainUserObject, recording->graph, holder, 1, 0);
  if (status == REIN_OK) enlist(recorder, context, recording->id);
  context->driver->cuUserObjectRelease(holder, 1);
  return status;
}

/* NULL if the capture has none. The lock is held. */
static rn_recorder *find_recorder(const rn_context *context, uint64_t id) {
  RN_LIST_EACH (rn_recorder, recorder, &recorders, link) {
    if (recorder->id == id && recorder->context == context) return recorder;
  }
  return NULL;
}

/* False if the capture has no recorder. */
static bool add_to_recorder(uint64_t id, rn_resource *resource, rein_status *status) {
  RN_LOCKED(&recorders_lock);
  rn_recorder *recorder = find_recorder(resource->context, id);
  if (recorder) *status = rn_graph_references_add(&recorder->references, resource);
  return recorder;
}

rein_status rn_recording_keep(const rn_recording *recording, rn_resource *resource) {
  rein_status status;
  while (!add_to_recorder(recording->id, resource, &status))
    REIN_TRY(follow_foreign_capture(recording, resource->context));
  return status;
}

/* NULL unless the stream's next node would follow exactly one. */
static rein_status find_last_node(rn_context *context, rn_cu_stream stream, rn_cu_node *node) {
  int state;
  const rn_cu_node *last = NULL;
  size_t count = 0;
  REIN_TRY(RN_CALL(context, cuStreamGetCaptureInfo, stream, &state, NULL, NULL, &last, &count));
  *node = count == 1 ? last[0] : NULL;
  return REIN_OK;
}

rein_status rn_recording_find_predecessor(const rn_recording *recording, rn_context *context,
                                          rn_cu_stream stream, rn_predecessor *predecessor) {
  rn_cu_node last = NULL;
  int type = RN_CU_GRAPH_NODE_TYPE_EMPTY;
  if (context->driver->cuGraphAddDependencies_v2) REIN_TRY(find_last_node(context, stream, &last));
  if (last) REIN_TRY(RN_CALL(context, cuGraphNodeGetType, last, &type));
  RN_LOCKED(&recorders_lock);
  const rn_recorder *recorder = find_recorder(context, recording->id);
  *predecessor = type != RN_CU_GRAPH_NODE_TYPE_KERNEL ? RN_AFTER_OTHER_WORK
                 : recorder && rn_pointer_map_find(&recorder->early_starts, last)
                     ? RN_AFTER_EARLY_KERNEL
                     : RN_AFTER_KERNEL;
  return REIN_OK;
}

rein_status rn_recording_note_early_start(const rn_recording *recording, rn_context *context,
                                          rn_cu_stream stream) {
  rn_cu_node node;
  REIN_TRY(find_last_node(context, stream, &node));
  RN_LOCKED(&recorders_lock);
  rn_recorder *recorder = find_recorder(context, recording->id);
  return !node || !recorder || rn_pointer_map_add(&recorder->early_starts, node) ? REIN_OK
                                                                                 : rn_fail_memory();
}
