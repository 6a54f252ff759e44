#include "memory/pool/growable.h"

#include "base/alloc.h"
#include "memory/pool/pressure.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

typedef struct growable {
  rn_buffer buffer;
  size_t max_size;
  rn_mutex lock; /* guards the rest, and changes of size */
  rn_backing backing;
  size_t mapped;
} growable;

typedef struct growth {
  growable *self;
  size_t size;
} growth;

static rein_status dispose(rn_resource *resource) {
  growable *self = (growable *)resource;
  rein_status status = rn_backing_clear(&self->backing);
  rn_buffer_note_freed(&self->buffer, self->mapped);
  rn_free(self);
  return status;
}

/* Unmapping does not wait for the device, so it is no fence. */
static rein_status destroy(rn_object *object) {
  growable *self = (growable *)object;
  rn_buffer_unlist(&self->buffer, self->mapped);
  return rn_defer_free(&self->buffer.resource, dispose, self->mapped);
}

static void describe(rn_object *object, rn_text *text) {
  rn_buffer_describe(object, text);
  rn_text_printf(text, ", growing up to %zu bytes", ((growable *)object)->max_size);
}

static const rn_class growable_class = {
    .kind = RN_KIND_buffer, .destroy = destroy, .describe = describe, .settle = rn_buffer_settle};

static rein_status map_up_to(growable *self, size_t size) {
  if (size <= self->mapped) return REIN_OK;
  rn_chunk chunk = {.address = self->backing.range + self->mapped,
                    .size = rn_align_up(size, RN_CHUNK_ALIGNMENT) - self->mapped,
                    .kind = RN_CHUNK_MAPPED};
  REIN_TRY(rn_pool_charge(self->buffer.pool, chunk.size));
  rein_status status = rn_backing_add(&self->backing, &chunk);
  if (status == REIN_OK)
    rn_pool_note_peak(self->buffer.pool);
  else
    rn_pool_refund(self->buffer.pool, chunk.size);
  if (status == REIN_OK) self->mapped += chunk.size;
  return status;
}

static rein_status try_to_grow(void *argument, bool is_last) {
  (void)is_last;
  const growth *wanted = argument;
  growable *self = wanted->self;
  rn_pool *pool = self->buffer.pool;
  RN_LOCKED(&self->lock);
  if (wanted->size <= self->buffer.size) return REIN_OK;
  REIN_TRY(map_up_to(self, wanted->size));
  RN_BIASED_LOCKED(&pool->lock);
  rn_pool_count_released(pool, self->buffer.size);
  rn_pool_count_live(pool, wanted->size);
  self->buffer.size = wanted->size;
  return REIN_OK;
}

static rein_status grow(growable *self, size_t size) {
  rn_context *context = self->buffer.resource.context;
  if (size > self->max_size)
    return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS, "%s cannot have %zu bytes: its `max_size` is %zu",
                   RN_NAME(&self->buffer), size, self->max_size);
  if (size <= self->buffer.size) return REIN_OK;
  rein_status status =
      size > context->device->total_bytes
          ? RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "the device has %zu in all",
                    context->device->total_bytes)
          : rn_allocate_with_retries(self->buffer.pool, size, try_to_grow, &(growth){self, size});
  if (status != REIN_OK)
    rn_error_prefix("cannot grow %s on %s to %zu bytes: ", RN_NAME(&self->buffer),
                    context->device->name, size);
  return status;
}

static rein_status reserve(growable *self) {
  size_t size = rn_align_up(self->max_size, RN_CHUNK_ALIGNMENT);
  rn_cu_address range = 0;
  rein_status status = self->max_size > PTRDIFF_MAX
                           ? RN_FAIL(REIN_ERROR_OUT_OF_MEMORY, "there are not that many")
                           : RN_CALL(self->backing.context, cuMemAddressReserve, &range, size,
                                     RN_CHUNK_ALIGNMENT, 0, 0);
  if (status != REIN_OK) {
    rn_error_prefix("cannot reserve addresses for a `max_size` of %zu: ", self->max_size);
    return status;
  }
  self->buffer.address = self->backing.range = range;
  self->backing.range_size = size;
  return REIN_OK;
}

rein_status rn_growable_create(rn_pool *pool, size_t size, size_t max_size, rn_buffer **buffer) {
  rn_context *context = pool->backing.context;
  RN_ENTER(context);
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_VIRTUAL_MEMORY));
  growable *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  *buffer = &self->buffer;
  rn_resource_init(&self->buffer.resource, &growable_class, context);
  rn_buffer_place(&self->buffer, REIN_MEMORY_DEVICE, 0, 0);
  rn_buffer_enlist(&self->buffer, pool);
  self->max_size = max_size;
  self->lock = (rn_mutex)RN_MUTEX_INIT;
  self->backing = (rn_backing){.context = context, .kind = REIN_MEMORY_DEVICE};
  REIN_TRY(reserve(self));
  return grow(self, size);
}

rein_status rein_buffer_grow(rein_buffer buffer, size_t size) {
  RN_PIN(buffer, self, buffer);
  RN_ENTER(self->resource.context);
  if (self->object.type != &growable_class)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s cannot grow; that takes a buffer created with a `max_size`, and not a view",
                   RN_NAME(self));
  return grow((growable *)self, size);
}
