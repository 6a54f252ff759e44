#include "memory/pool/reservation.h"

#include "base/alloc.h"
#include "memory/pool/mappable.h"
#include "memory/pool/mapping.h"
#include "runtime/device/backend.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

#define MOST_DEVICES 64

typedef struct mapping {
  size_t offset, size;
  uint64_t readers, writers; /* a bit for each device */
} mapping;

typedef struct reservation {
  rn_buffer buffer;
  rn_mappings for_checks;
  size_t whole_size; /* of its pages */
  rn_mutex lock;     /* guards the rest */
  mapping *mappings; /* in order */
  size_t count, capacity;
} reservation;

/* Mappings `first` up to `end`. */
typedef struct span {
  size_t first, end;
} span;

static size_t mapped_bytes(const reservation *self) {
  size_t bytes = 0;
  for (size_t i = 0; i < self->count; i++)
    bytes += self->mappings[i].size;
  return bytes;
}

/* From the end, since the CPU device needs memory to make a hole anywhere else. A mapping stays if
 * that is lacking, and otherwise counts as gone even if the driver objects, as with any free. */
static rein_status unmap_span(reservation *self, span part) {
  rn_context *context = self->buffer.resource.context;
  rein_status status = REIN_OK;
  size_t first_gone = part.end;
  for (; first_gone > part.first; first_gone--) {
    const mapping *last = &self->mappings[first_gone - 1];
    status =
        RN_AND_THEN(status, RN_DISPOSE_VIRTUAL(context, cuMemUnmap,
                                               self->buffer.address + last->offset, last->size));
    if (status == REIN_ERROR_OUT_OF_MEMORY) break;
  }
  if (first_gone < part.end)
    memmove(&self->mappings[first_gone], &self->mappings[part.end],
            (self->count - part.end) * sizeof(mapping));
  self->count -= part.end - first_gone;
  return status;
}

static rein_status dispose(rn_resource *resource) {
  reservation *self = (reservation *)resource;
  size_t bytes = mapped_bytes(self);
  rein_status status = unmap_span(self, (span){0, self->count});
  if (self->buffer.address)
    status = RN_AND_THEN(status, RN_DISPOSE_VIRTUAL(resource->context, cuMemAddressFree,
                                                    self->buffer.address, self->whole_size));
  rn_pool_count_deferred(self->buffer.pool, -(int64_t)bytes);
  rn_free(self->mappings);
  rn_free(self);
  return status;
}

static rein_status destroy(rn_object *object) {
  reservation *self = (reservation *)object;
  rn_pool_count_deferred(self->buffer.pool, (int64_t)mapped_bytes(self));
  return rn_defer_free(&self->buffer.resource, dispose, mapped_bytes(self));
}

static void describe(rn_object *object, rn_text *text) {
  reservation *self = (reservation *)object;
  rn_buffer_describe(object, text);
  RN_LOCKED(&self->lock);
  rn_text_printf(text, ", reserved, with %zu mapped", mapped_bytes(self));
}

static const rn_class reservation_class = {
    .kind = RN_KIND_buffer, .destroy = destroy, .describe = describe, .settle = rn_buffer_settle};

/* The index of the first mapping that ends after `offset`. */
static size_t position_of(const reservation *self, size_t offset) {
  size_t low = 0, high = self->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (self->mappings[middle].offset + self->mappings[middle].size <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static uint64_t bit_of(const rn_device *device) {
  return UINT64_C(1) << device->id.index % MOST_DEVICES;
}

static rein_status check_mapped(const rn_buffer *buffer, size_t offset, size_t size,
                                rn_buffer_access access) {
  reservation *self = RN_CONTAINER(buffer->mappings, reservation, for_checks);
  const rn_device *user = buffer->resource.context->device;
  size_t start = buffer->address - self->buffer.address, at = start + offset;
  RN_LOCKED(&self->lock);
  for (size_t i = position_of(self, at); at < start + offset + size; i++) {
    if (i == self->count || self->mappings[i].offset > at)
      return RN_FAIL(REIN_ERROR_NOT_MAPPED,
                     "%s has no memory at offset %zu; map some there with rein_buffer_map, or use "
                     "a view of a part that has",
                     RN_NAME(buffer), at - start);
    if (!((access == RN_WRITE ? self->mappings[i].writers : self->mappings[i].readers) &
          bit_of(user)))
      return RN_FAIL(REIN_ERROR_NOT_PERMITTED,
                     "%s cannot be %s at offset %zu by %s; allow it with rein_buffer_set_access",
                     RN_NAME(buffer), access == RN_WRITE ? "written" : "read", at - start,
                     user->name);
    at = self->mappings[i].offset + self->mappings[i].size;
  }
  return REIN_OK;
}

rein_status rn_reservation_create(rn_pool *pool, size_t size, rn_buffer **buffer) {
  rn_context *context = pool->backing.context;
  RN_ENTER(context);
  REIN_TRY(rn_require_feature(context->device, REIN_FEATURE_VIRTUAL_MEMORY));
  reservation *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  *buffer = &self->buffer;
  rn_resource_init(&self->buffer.resource, &reservation_class, context);
  rn_buffer_place(&self->buffer, REIN_MEMORY_DEVICE, 0, size);
  self->for_checks.check = check_mapped;
  self->buffer.mappings = &self->for_checks;
  self->buffer.pool = pool;
  self->lock = (rn_mutex)RN_MUTEX_INIT;
  REIN_TRY(rn_whole_pages(size, &self->whole_size));
  rn_cu_address address;
  rein_status status = RN_CALL(context, cuMemAddressReserve, &address, self->whole_size,
                               REIN_MAPPING_GRANULARITY, 0, 0);
  if (status == REIN_OK)
    self->buffer.address = address;
  else
    rn_error_prefix("cannot reserve addresses for %zu bytes: ", size);
  return status;
}

/* Sets `*self`, if the range is one that the three public functions take. */
static rein_status find_reservation(rn_buffer *buffer, size_t offset, size_t size,
                                    reservation **self) {
  *self = (reservation *)buffer;
  if (buffer->object.type != &reservation_class)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "%s has no mappings to change; that takes a buffer created with "
                   "REIN_BUFFER_RESERVED, and not a view",
                   RN_NAME(buffer));
  if (offset % REIN_MAPPING_GRANULARITY)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "offset %zu is not a multiple of REIN_MAPPING_GRANULARITY, which is %zu", offset,
                   REIN_MAPPING_GRANULARITY);
  size_t whole = (*self)->whole_size;
  if (offset <= whole && size <= whole - offset) return REIN_OK;
  return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS,
                 "%zu bytes at offset %zu run past the end of %s, whose pages have %zu", size,
                 offset, RN_NAME(buffer), whole);
}

rein_status rein_buffer_map(rein_buffer reserved, size_t offset, rein_buffer memory) {
  RN_PIN(buffer, range, reserved);
  RN_PIN(buffer, source, memory);
  rn_context *context = range->resource.context;
  RN_ENTER(context);
  reservation *self;
  const rn_mappable *pages;
  REIN_TRY(rn_same_context(&source->object, source->resource.context, context));
  REIN_TRY(rn_mappable_find(source, &pages));
  REIN_TRY(find_reservation(range, offset, pages->whole_size, &self));
  RN_LOCKED(&self->lock);
  size_t index = position_of(self, offset);
  if (index < self->count && self->mappings[index].offset < offset + pages->whole_size)
    return RN_FAIL(
        REIN_ERROR_ALREADY_MAPPED,
        "%s already has %zu bytes mapped at offset %zu; remove them with rein_buffer_unmap first",
        RN_NAME(range), self->mappings[index].size, self->mappings[index].offset);
  if (!RN_RESERVE(self->mappings, self->capacity, self->count + 1)) return rn_fail_memory();
  REIN_TRY(rn_map_physical(context, range->address + offset, pages->whole_size, pages->memory));
  memmove(&self->mappings[index + 1], &self->mappings[index],
          (self->count++ - index) * sizeof(mapping));
  self->mappings[index] =
      (mapping){offset, pages->whole_size, bit_of(context->device), bit_of(context->device)};
  return REIN_OK;
}

/* The driver changes only whole mappings. A size is rounded up, as that of the mapped buffer was.
 */
static rein_status find_span(const reservation *self, size_t offset, size_t size, span *part) {
  size_t end = offset + rn_align_up(size, REIN_MAPPING_GRANULARITY);
  part->first = part->end = position_of(self, offset);
  for (; size && part->end < self->count && self->mappings[part->end].offset < end; part->end++) {
    const mapping *each = &self->mappings[part->end];
    if (each->offset < offset || each->offset + each->size > end)
      return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                     "the range splits the %zu bytes that are mapped at offset %zu of %s; cover "
                     "all of them, or map smaller buffers",
                     each->size, each->offset, RN_NAME(&self->buffer));
  }
  return REIN_OK;
}

/* Graphs and raw addresses hide some uses of a buffer, so only a wait for everything is sure. */
static rein_status wait_for_users(reservation *self, size_t offset, size_t size) {
  span part;
  rn_lock(&self->lock);
  rein_status status = find_span(self, offset, size, &part);
  rn_unlock(&self->lock);
  if (status != REIN_OK || part.first == part.end) return status;
  return rn_wait_for_everything(self->buffer.resource.context);
}

rein_status rein_buffer_unmap(rein_buffer reserved, size_t offset, size_t size) {
  RN_PIN(buffer, range, reserved);
  RN_ENTER(range->resource.context);
  reservation *self;
  span part;
  REIN_TRY(find_reservation(range, offset, size, &self));
  REIN_TRY(wait_for_users(self, offset, size));
  RN_LOCKED(&self->lock);
  REIN_TRY(find_span(self, offset, size, &part));
  return unmap_span(self, part);
}

static rein_status check_visitor(const rn_device *visitor, const rn_device *home) {
  int can = visitor == home;
  if (!can && visitor->driver == home->driver)
    REIN_TRY(RN_DEVICE_CALL(visitor, cuDeviceCanAccessPeer, &can, visitor->raw, home->raw));
  return can ? REIN_OK
             : RN_FAIL(REIN_ERROR_PEER_ACCESS_UNSUPPORTED, "%s cannot address the memory of %s",
                       visitor->name, home->name);
}

rein_status rein_buffer_set_access(rein_buffer reserved, size_t offset, size_t size,
                                   rein_device device, rein_access access) {
  RN_PIN(buffer, range, reserved);
  RN_DEVICE(visitor, device);
  rn_context *context = range->resource.context;
  RN_ENTER(context);
  if (access != REIN_ACCESS_NONE && access != REIN_ACCESS_READ && access != REIN_ACCESS_READ_WRITE)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`access` is %d; set it to a REIN_ACCESS_* constant",
                   access);
  reservation *self;
  span part;
  REIN_TRY(check_visitor(visitor, context->device));
  REIN_TRY(find_reservation(range, offset, size, &self));
  if (access != REIN_ACCESS_READ_WRITE) REIN_TRY(wait_for_users(self, offset, size));
  RN_LOCKED(&self->lock);
  REIN_TRY(find_span(self, offset, size, &part));
  const uint64_t bit = bit_of(visitor);
  const rn_cu_access granted = {{RN_CU_MEM_LOCATION_TYPE_DEVICE, visitor->raw}, access};
  for (size_t i = part.first; i < part.end; i++) {
    mapping *each = &self->mappings[i];
    REIN_TRY(
        RN_CALL(context, cuMemSetAccess, range->address + each->offset, each->size, &granted, 1));
    each->readers = (each->readers & ~bit) | (access != REIN_ACCESS_NONE ? bit : 0);
    each->writers = (each->writers & ~bit) | (access == REIN_ACCESS_READ_WRITE ? bit : 0);
  }
  return REIN_OK;
}
