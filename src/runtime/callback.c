#include "runtime/callback.h"

#include "base/alloc.h"
#include "runtime/tracking/deferred_free.h"
#include "runtime/work.h"

typedef struct callback_call {
  rn_resource resource;
  rein_host_callback function;
  void *user;
} callback_call;

static rein_status dispose(rn_resource *resource) {
  rn_free(resource);
  return REIN_OK;
}

static rein_status destroy(rn_object *object) {
  return rn_defer_free((rn_resource *)object, dispose, 0);
}

static const rn_class callback_class = {.destroy = destroy};

rein_status rn_callback_create(rn_context *context, rein_host_callback function, void *user,
                               rn_resource **callback) {
  callback_call *call = rn_alloc(sizeof *call);
  if (!call) return rn_fail_memory();
  rn_resource_init(&call->resource, &callback_class, context);
  call->function = function;
  call->user = user;
  *callback = &call->resource;
  return REIN_OK;
}

void rn_callback_run(void *callback) {
  const callback_call *call = callback;
  rn_in_callback = true;
  call->function(call->user);
  rn_in_callback = false;
}

rein_status rein_stream_callback(rein_stream stream, rein_host_callback callback, void *user) {
  RN_REQUIRE(callback);
  RN_PIN(stream, queue, stream);
  RN_OWNED rn_resource *call = NULL;
  RN_WORK(work, queue);
  REIN_TRY(rn_callback_create(queue->context, callback, user, &call));
  REIN_TRY(rn_work_claim(&work, call));
  REIN_TRY(RN_CALL(queue->context, cuLaunchHostFunc, queue->raw, rn_callback_run, call));
  rn_work_stamp(&work, call);
  return REIN_OK;
}
