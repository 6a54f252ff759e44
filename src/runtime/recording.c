#include "runtime/recording.h"

#include "runtime/context.h"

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

/* On a driver thread, where no driver call is allowed. */
static void let_go(void *resource) {
  rn_in_callback = true;
  RN_DROP(resource);
  rn_in_callback = false;
}

rein_status rn_recording_keep(const rn_recording *recording, rn_resource *resource) {
  rn_context *context = resource->context;
  rn_cu_user_object holder;
  REIN_TRY(RN_CALL(context, cuUserObjectCreate, &holder, resource, let_go, 1,
                   RN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  rn_object_retain(&resource->object);
  rein_status status = RN_CALL(context, cuGraphRetainUserObject, recording->graph, holder, 1,
                               RN_CU_GRAPH_USER_OBJECT_MOVE);
  if (status != REIN_OK) context->driver->cuUserObjectRelease(holder, 1);
  return status;
}
