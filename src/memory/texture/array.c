#include "memory/texture/array.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "memory/pool/pressure.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

/* The attributes that limit each axis, by [for surfaces][layered][rank - 1]. */
#define LIMIT(name) RN_CU_DEVICE_ATTRIBUTE_MAXIMUM_##name
#define LIMITS(USE)                                                                                \
  {                                                                                                \
    {{LIMIT(USE##1D_WIDTH)},                                                                       \
     {LIMIT(USE##2D_WIDTH), LIMIT(USE##2D_HEIGHT)},                                                \
     {LIMIT(USE##3D_WIDTH), LIMIT(USE##3D_HEIGHT), LIMIT(USE##3D_DEPTH)}},                         \
        {{LIMIT(USE##1D_LAYERED_WIDTH), 0, LIMIT(USE##1D_LAYERED_LAYERS)},                         \
         {LIMIT(USE##2D_LAYERED_WIDTH), LIMIT(USE##2D_LAYERED_HEIGHT),                             \
          LIMIT(USE##2D_LAYERED_LAYERS)}},                                                         \
  }
static const int limits[2][2][3][3] = {LIMITS(TEXTURE), LIMITS(SURFACE)};

static size_t bytes_of(const rn_array *array) {
  return array->extent[0] * array->extent[1] * array->extent[2] * array->texel.size;
}

static rein_status dispose(rn_resource *resource) {
  rn_array *array = (rn_array *)resource;
  rein_status status =
      array->raw ? RN_DISPOSE(resource->context, cuArrayDestroy, array->raw) : REIN_OK;
  if (array->raw) rn_pool_count_deferred(array->pool, -(int64_t)bytes_of(array));
  rn_free(array);
  return status;
}

static rein_status destroy(rn_object *object) {
  rn_array *array = (rn_array *)object;
  size_t bytes = array->raw ? bytes_of(array) : 0;
  if (bytes) rn_pool_count_deferred(array->pool, (int64_t)bytes);
  return rn_defer_stalling_free(&array->resource, dispose, bytes);
}

static void describe(rn_object *object, rn_text *text) {
  const rn_array *array = (rn_array *)object;
  if (array->flags & REIN_ARRAY_LAYERED)
    rn_text_printf(text, "%" PRIu64 " layers of ", array->extent[2]);
  for (int axis = 0; axis < array->rank; axis++)
    rn_text_printf(text, "%s%" PRIu64, axis ? " x " : "", array->extent[axis]);
  rn_text_printf(text, " elements of %u %s, on %s", array->texel.channels,
                 array->texel.format->name, array->resource.context->device->name);
}

static const rn_class array_class = {
    .kind = RN_KIND_array, .destroy = destroy, .describe = describe, .settle = rn_resource_settle};

rein_status rn_check_texture_limit(const rn_device *device, int attribute, const char *what,
                                   uint64_t value) {
  int limit;
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGetAttribute, &limit, attribute, device->raw));
  if (value <= (uint64_t)limit) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s is %" PRIu64 ", but the limit on %s is %d", what,
                 value, device->name, limit);
}

static rein_status read_shape(const rein_array_desc *desc, rn_array *array) {
  if (desc->flags & ~(unsigned)(REIN_ARRAY_LAYERED | REIN_ARRAY_SURFACE))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a set of array flags", desc->flags);
  REIN_TRY(rn_texel_read(desc->format, desc->channels, &array->texel));
  REIN_TRY(rn_extent_read(desc->size, "array", 1, array->extent));
  array->flags = desc->flags;
  array->rank = (int)desc->size.rank;
  if (!(desc->flags & REIN_ARRAY_LAYERED)) return REIN_OK;
  if (--array->rank == 0)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a layered array's size is REIN_DIM(width, layers) or REIN_DIM(width, height, "
                   "layers), but this one has rank 1");
  if (array->rank == 1) {
    array->extent[2] = array->extent[1];
    array->extent[1] = 1;
  }
  return REIN_OK;
}

static rein_status check_limits(const rn_array *array) {
  bool layered = array->flags & REIN_ARRAY_LAYERED, surface = array->flags & REIN_ARRAY_SURFACE;
  const char *names[] = {"the array's width", "the array's height",
                         layered ? "the array's number of layers" : "the array's depth"};
  const int *attributes = limits[surface][layered][array->rank - 1];
  for (int axis = 0; axis < 3; axis++)
    if (attributes[axis])
      REIN_TRY(rn_check_texture_limit(array->resource.context->device, attributes[axis],
                                      names[axis], array->extent[axis]));
  return REIN_OK;
}

static rein_status allocate(void *argument, bool is_last) {
  (void)is_last;
  rn_array *array = argument;
  bool layered = array->flags & REIN_ARRAY_LAYERED;
  rn_cu_array_shape shape = {.width = array->extent[0],
                             .height = array->rank > 1 ? array->extent[1] : 0,
                             .depth = array->rank > 2 || layered ? array->extent[2] : 0,
                             .format = array->texel.format->array_type,
                             .channels = array->texel.channels,
                             .flags = array->flags};
  rn_cu_array raw;
  REIN_TRY(RN_CALL(array->resource.context, cuArray3DCreate, &raw, &shape));
  array->raw = raw;
  return REIN_OK;
}

rein_status rein_array_create(rein_context context, const rein_array_desc *desc,
                              rein_array *array) {
  RN_OUTPUT(array);
  RN_REQUIRE(desc);
  RN_DESCRIPTOR(rein_array_desc, options, desc);
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  RN_OWNED rn_array *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->resource, &array_class, owner);
  REIN_TRY(read_shape(&options, self));
  REIN_TRY(rn_require_feature(owner->device, REIN_FEATURE_TEXTURES));
  REIN_TRY(check_limits(self));
  REIN_TRY(rn_object_set_label(&self->object, options.label));
  rn_pools *pools;
  REIN_TRY(rn_pools_get(owner, &pools));
  self->pool = &pools->of_kind[REIN_MEMORY_DEVICE];
  REIN_TRY(rn_allocate_with_retries(self->pool, bytes_of(self), allocate, self));
  return RN_PUBLISH(RN_RETAIN(self), array);
}

rein_status rein_array_raw(rein_array array, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(array, self, array);
  REIN_TRY(rn_context_check(self->resource.context));
  rn_resource_declare(&self->resource, RN_CONTEXT_TIMELINE);
  *raw = self->raw;
  return REIN_OK;
}
