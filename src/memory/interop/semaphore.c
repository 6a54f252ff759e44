/* Semaphores that another API exported. */
#include <rein/external.h>

#include <inttypes.h>

#include "base/alloc.h"
#include "memory/interop/os_handle.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"
#include "runtime/work.h"

#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)
#define TYPE(name) RN_CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_##name

/* The driver must not destroy one that has signals or waits queued, so it is a resource. */
typedef struct rn_semaphore {
  union {
    rn_object object;
    rn_resource resource;
  };
  rn_cu_semaphore raw;
  bool is_timeline;
} rn_semaphore;

static rein_status dispose(rn_resource *resource) {
  rn_semaphore *self = (rn_semaphore *)resource;
  rein_status status =
      self->raw ? RN_DISPOSE(resource->context, cuDestroyExternalSemaphore, self->raw) : REIN_OK;
  rn_free(self);
  return status;
}

static rein_status destroy(rn_object *object) {
  return rn_defer_free((rn_resource *)object, dispose, 0);
}

static void describe(rn_object *object, rn_text *text) {
  const rn_semaphore *self = (rn_semaphore *)object;
  rn_text_printf(text, "%s, on %s", self->is_timeline ? "timeline" : "binary",
                 self->resource.context->device->name);
}

static const rn_class semaphore_class = {.kind = RN_KIND_semaphore,
                                         .destroy = destroy,
                                         .describe = describe,
                                         .settle = rn_resource_settle};

static rein_status check_desc(const rein_external_desc *desc) {
  if (desc->flags != 0 && desc->flags != REIN_EXTERNAL_TIMELINE &&
      desc->flags != REIN_EXTERNAL_WIN32_KMT)
    return INVALID(
        "a semaphore's flags are REIN_EXTERNAL_TIMELINE, REIN_EXTERNAL_WIN32_KMT or 0, not 0x%x",
        desc->flags);
  if (desc->reserved || desc->size || desc->offset)
    return INVALID("a semaphore has no `size` or `offset`; leave those, and `reserved`, zero");
  return REIN_OK;
}

static rein_status import(rn_semaphore *self, const rein_external_desc *desc) {
  rn_cu_semaphore_source source = {
      .type = self->is_timeline ? rn_os_handle_type(desc, TYPE(TIMELINE_SEMAPHORE_FD),
                                                    TYPE(TIMELINE_SEMAPHORE_WIN32), 0)
                                : rn_os_handle_type(desc, TYPE(OPAQUE_FD), TYPE(OPAQUE_WIN32),
                                                    TYPE(OPAQUE_WIN32_KMT))};
  REIN_TRY(rn_os_handle_open(desc, &source.handle));
  rn_cu_semaphore raw;
  rein_status status = RN_CALL(self->resource.context, cuImportExternalSemaphore, &raw, &source);
  if (status == REIN_OK) {
    self->raw = raw;
    return REIN_OK;
  }
  rn_os_handle_close(source.handle);
  rn_error_append("; it must be a %s semaphore that was exported on this device",
                  self->is_timeline ? "timeline" : "binary");
  return status;
}

rein_status rein_semaphore_import(rein_context context, const rein_external_desc *external,
                                  rein_semaphore *semaphore) {
  RN_OUTPUT(semaphore);
  RN_REQUIRE(external);
  RN_DESCRIPTOR(rein_external_desc, desc, external);
  REIN_TRY(check_desc(&desc));
  RN_PIN(context, owner, context);
  RN_OWNED rn_semaphore *self = NULL;
  RN_ENTER(owner);
  bool is_timeline = desc.flags & REIN_EXTERNAL_TIMELINE;
  REIN_TRY(rn_require_feature(owner->device, is_timeline ? REIN_FEATURE_TIMELINE_SEMAPHORES
                                                         : REIN_FEATURE_EXTERNAL_SEMAPHORES));
  if (!(self = rn_alloc(sizeof *self))) return rn_fail_memory();
  rn_resource_init(&self->resource, &semaphore_class, owner);
  self->is_timeline = is_timeline;
  REIN_TRY(import(self, &desc));
  return RN_PUBLISH(RN_RETAIN(self), semaphore);
}

typedef enum operation { SIGNAL, WAIT } operation;

static rein_status queue(rein_stream stream, rein_semaphore semaphore, operation which,
                         uint64_t value) {
  RN_PIN(stream, on, stream);
  RN_PIN(semaphore, self, semaphore);
  rn_context *context = on->context;
  RN_WORK(work, on);
  REIN_TRY(rn_same_context(&self->object, self->resource.context, context));
  if (value && !self->is_timeline)
    return INVALID("%s is binary, so its value must be 0 and not %" PRIu64
                   "; import one that counts with REIN_EXTERNAL_TIMELINE",
                   RN_NAME(self), value);
  REIN_TRY(rn_work_refuse_capture(&work, "using a semaphore",
                                  "queue that before or after the graph's launch"));
  const rn_cu_semaphore_value params = {.value = value};
  REIN_TRY(which == SIGNAL
               ? RN_CALL(context, cuSignalExternalSemaphoresAsync, &self->raw, &params, 1, on->raw)
               : RN_CALL(context, cuWaitExternalSemaphoresAsync, &self->raw, &params, 1, on->raw));
  rn_work_stamp(&work, &self->resource);
  return REIN_OK;
}

rein_status rein_stream_signal_semaphore(rein_stream stream, rein_semaphore semaphore,
                                         uint64_t value) {
  return queue(stream, semaphore, SIGNAL, value);
}

rein_status rein_stream_wait_semaphore(rein_stream stream, rein_semaphore semaphore,
                                       uint64_t value) {
  return queue(stream, semaphore, WAIT, value);
}

rein_status rein_semaphore_raw(rein_semaphore semaphore, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(semaphore, self, semaphore);
  REIN_TRY(rn_context_check(self->resource.context));
  rn_resource_declare(&self->resource, RN_CONTEXT_TIMELINE);
  *raw = self->raw;
  return REIN_OK;
}
