#include "memory/texture/accessor.h"

#include "base/alloc.h"
#include "runtime/tracking/deferred_free.h"

rein_status rn_accessor_new(const rn_class *type, rn_resource *memory, const char *label,
                            rn_accessor **accessor) {
  rn_accessor *self = *accessor = rn_alloc_aligned(sizeof *self, _Alignof(rn_accessor));
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->resource, type, memory->context);
  self->memory = RN_RETAIN(memory);
  return rn_object_set_label(&self->object, label);
}

/* A deferred free must hold nothing that holds the context. The memory has the same work stamped on
 * it, so it lasts as long without this reference. */
rein_status rn_accessor_defer_free(rn_object *object, rn_dispose *dispose) {
  rn_accessor *accessor = (rn_accessor *)object;
  rn_resource *memory = accessor->memory;
  rein_status status = rn_defer_free(&accessor->resource, dispose, 0);
  if (status == REIN_OK) return RN_RELEASE(memory);
  RN_DROP(memory);
  return status;
}

void rn_accessor_describe(rn_object *object, rn_text *text) {
  rn_object *memory = &((rn_accessor *)object)->memory->object;
  rn_text_printf(text, "over %s, ", rn_object_name(memory).text);
  memory->type->describe(memory, text);
}

rein_status rn_accessor_expose(rn_accessor *accessor) {
  REIN_TRY(rn_context_check(accessor->resource.context));
  rn_resource_declare(&accessor->resource, RN_CONTEXT_TIMELINE);
  rn_resource_declare(accessor->memory, RN_CONTEXT_TIMELINE);
  return REIN_OK;
}
