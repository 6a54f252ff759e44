#include "memory/texture/array.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "memory/pool/pressure.h"
#include "object/descriptor.h"
#include "object/descriptor_output.h"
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

/* The lower limits of a mipmapped array with no layers or surface, by [rank - 1]. */
static const int mipmap_limits[2][3] = {
    {LIMIT(TEXTURE1D_MIPMAPPED_WIDTH)},
    {LIMIT(TEXTURE2D_MIPMAPPED_WIDTH), LIMIT(TEXTURE2D_MIPMAPPED_HEIGHT)}};

static uint64_t extent_at(const rn_array *array, int axis, uint32_t level) {
  return axis < array->rank ? RN_MAX(array->extent[axis] >> level, 1) : array->extent[axis];
}

size_t rn_array_bytes(const rn_array *array) {
  size_t elements = 0;
  for (uint32_t level = 0; level < array->levels; level++)
    elements +=
        extent_at(array, 0, level) * extent_at(array, 1, level) * extent_at(array, 2, level);
  return elements * array->texel.size;
}

static bool is_allocated(const rn_array *array) {
  return array->raw || array->mipmap;
}

static rein_status dispose(rn_resource *resource) {
  rn_array *array = (rn_array *)resource;
  rein_status status = REIN_OK;
  if (is_allocated(array)) {
    status = array->mipmap ? RN_DISPOSE(resource->context, cuMipmappedArrayDestroy, array->mipmap)
                           : RN_DISPOSE(resource->context, cuArrayDestroy, array->raw);
    rn_pool_count_deferred(array->pool, -(int64_t)rn_array_bytes(array));
  }
  rn_free(array);
  return status;
}

static rein_status destroy(rn_object *object) {
  rn_array *array = (rn_array *)object;
  size_t bytes = is_allocated(array) ? rn_array_bytes(array) : 0;
  if (bytes) rn_pool_count_deferred(array->pool, (int64_t)bytes);
  return rn_defer_stalling_free(&array->resource, dispose, bytes);
}

void rn_array_describe(rn_object *object, rn_text *text) {
  const rn_array *array = (rn_array *)object;
  if (array->flags & REIN_ARRAY_LAYERED)
    rn_text_printf(text, "%" PRIu64 " layers of ", array->extent[2]);
  for (int axis = 0; axis < array->rank; axis++)
    rn_text_printf(text, "%s%" PRIu64, axis ? " x " : "", array->extent[axis]);
  rn_text_printf(text, " elements of %u %s", array->texel.channels, array->texel.format->name);
  if (array->levels > 1) rn_text_printf(text, " in %u levels", array->levels);
  rn_text_printf(text, ", on %s", array->resource.context->device->name);
  if (array->owner != &array->resource)
    rn_text_printf(text, ", a level of %s", RN_NAME(array->owner));
}

static const rn_class array_class = {.kind = RN_KIND_array,
                                     .destroy = destroy,
                                     .describe = rn_array_describe,
                                     .settle = rn_resource_settle};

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
  if (desc->reserved)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_array_desc.reserved is not zero");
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

uint32_t rn_array_most_levels(const rn_array *array) {
  uint64_t sizes = 0;
  for (int axis = 0; axis < array->rank; axis++)
    sizes |= array->extent[axis];
  uint32_t most = 1;
  while (sizes >>= 1)
    most++;
  return most;
}

static rein_status read_levels(const rein_array_desc *desc, rn_array *array) {
  uint32_t most = rn_array_most_levels(array);
  array->levels = desc->levels == REIN_ALL_LEVELS ? most : RN_MAX(desc->levels, 1);
  if (array->levels <= most) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "`levels` is %u, but an array of this size has at most %u; REIN_ALL_LEVELS asks "
                 "for that many",
                 desc->levels, most);
}

static rein_status check_limits(const rn_array *array) {
  bool layered = array->flags & REIN_ARRAY_LAYERED, surface = array->flags & REIN_ARRAY_SURFACE;
  const char *names[] = {"the array's width", "the array's height",
                         layered ? "the array's number of layers" : "the array's depth"};
  const int *attributes = limits[surface][layered][array->rank - 1];
  if (array->levels > 1 && !surface && !layered && array->rank < 3)
    attributes = mipmap_limits[array->rank - 1];
  for (int axis = 0; axis < 3; axis++)
    if (attributes[axis])
      REIN_TRY(rn_check_texture_limit(array->resource.context->device, attributes[axis],
                                      names[axis], array->extent[axis]));
  return REIN_OK;
}

rein_status rn_array_read_desc(rn_array *array, const rein_array_desc *desc) {
  array->owner = &array->resource;
  RN_REQUIRE(desc);
  RN_DESCRIPTOR(rein_array_desc, options, desc);
  REIN_TRY(read_shape(&options, array));
  REIN_TRY(read_levels(&options, array));
  REIN_TRY(rn_require_feature(array->resource.context->device, REIN_FEATURE_TEXTURES));
  REIN_TRY(check_limits(array));
  return rn_object_set_label(&array->object, options.label);
}

rn_cu_array_shape rn_array_shape(const rn_array *array) {
  bool layered = array->flags & REIN_ARRAY_LAYERED;
  return (rn_cu_array_shape){.width = array->extent[0],
                             .height = array->rank > 1 ? array->extent[1] : 0,
                             .depth = array->rank > 2 || layered ? array->extent[2] : 0,
                             .format = array->texel.format->array_type,
                             .channels = array->texel.channels,
                             .flags = array->flags};
}

rein_status rn_array_adopt(rn_array *array, rn_cu_array raw) {
  rn_cu_array_shape shape;
  REIN_TRY(RN_CALL(array->resource.context, cuArray3DGetDescriptor, &shape, raw));
  array->owner = &array->resource;
  array->raw = raw;
  array->flags = shape.flags & (REIN_ARRAY_LAYERED | REIN_ARRAY_SURFACE);
  array->rank = shape.depth && !(shape.flags & REIN_ARRAY_LAYERED) ? 3 : shape.height ? 2 : 1;
  array->extent[0] = shape.width;
  array->extent[1] = RN_MAX(shape.height, 1);
  array->extent[2] = RN_MAX(shape.depth, 1);
  array->levels = 1;
  return rn_texel_from_driver(shape.format, shape.channels, &array->texel);
}

static rein_status allocate(void *argument, bool is_last) {
  (void)is_last;
  rn_array *array = argument;
  rn_context *context = array->resource.context;
  rn_cu_array_shape shape = rn_array_shape(array);
  rn_cu_array raw = NULL;
  rn_cu_mipmap mipmap = NULL;
  REIN_TRY(array->levels > 1
               ? RN_CALL(context, cuMipmappedArrayCreate, &mipmap, &shape, array->levels)
               : RN_CALL(context, cuArray3DCreate, &raw, &shape));
  array->raw = raw;
  array->mipmap = mipmap;
  return REIN_OK;
}

rein_status rein_array_create(rein_context context, const rein_array_desc *desc,
                              rein_array *array) {
  RN_OUTPUT(array);
  RN_REQUIRE(desc);
  RN_PIN(context, owner, context);
  RN_ENTER(owner);
  RN_OWNED rn_array *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->resource, &array_class, owner);
  REIN_TRY(rn_array_read_desc(self, desc));
  rn_pools *pools;
  REIN_TRY(rn_pools_get(owner, &pools));
  self->pool = &pools->of_kind[REIN_MEMORY_DEVICE];
  REIN_TRY(rn_allocate_with_retries(self->pool, rn_array_bytes(self), allocate, self));
  if (self->mipmap) REIN_TRY(RN_CALL(owner, cuMipmappedArrayGetLevel, &self->raw, self->mipmap, 0));
  return RN_PUBLISH(RN_RETAIN(self), array);
}

static rein_status destroy_level(rn_object *object) {
  rn_resource *owner = ((rn_array *)object)->owner;
  rn_free(object);
  return RN_RELEASE(owner);
}

static rein_status settle_level(rn_object *object) {
  return rn_resource_settle(&((rn_array *)object)->owner->object);
}

static const rn_class level_class = {.kind = RN_KIND_array,
                                     .destroy = destroy_level,
                                     .describe = rn_array_describe,
                                     .settle = settle_level};

rein_status rein_array_level(rein_array array, uint32_t level, rein_array *view) {
  RN_OUTPUT(view);
  RN_PIN(array, whole, array);
  rn_context *context = whole->resource.context;
  RN_ENTER(context);
  if (level >= whole->levels)
    return RN_FAIL(REIN_ERROR_OUT_OF_BOUNDS, "%s has no level %u: its last is %u", RN_NAME(whole),
                   level, whole->levels - 1);
  rn_cu_array raw = whole->raw;
  if (level) REIN_TRY(RN_CALL(context, cuMipmappedArrayGetLevel, &raw, whole->mipmap, level));
  rn_array *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  *self = (rn_array){.owner = RN_RETAIN(whole->owner),
                     .raw = raw,
                     .texel = whole->texel,
                     .flags = whole->flags,
                     .rank = whole->rank,
                     .levels = 1,
                     .read_only = whole->read_only};
  rn_resource_inherit(&self->resource, &level_class, context, (rn_usage){0});
  for (int axis = 0; axis < 3; axis++)
    self->extent[axis] = extent_at(whole, axis, level);
  return RN_PUBLISH(self, view);
}

rein_status rein_array_get_desc(rein_array array, rein_array_desc *desc) {
  REIN_TRY(RN_DESCRIPTOR_OUTPUT(desc, NULL));
  RN_PIN(array, self, array);
  const uint64_t *extent = self->extent;
  rein_array_desc whole = {.flags = self->flags,
                           .format = self->texel.format->id,
                           .channels = self->texel.channels,
                           .size = REIN_DIM(extent[0], extent[1], extent[2]),
                           .levels = self->levels};
  whole.size.rank = self->rank + !!(self->flags & REIN_ARRAY_LAYERED);
  if (whole.size.rank == 2)
    whole.size = REIN_DIM(extent[0], extent[1] * extent[2]); /* rows or layers */
  return RN_DESCRIPTOR_OUTPUT(desc, &whole);
}

rein_status rein_array_raw(rein_array array, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(array, self, array);
  REIN_TRY(rn_context_check(self->resource.context));
  rn_resource_declare(self->owner, RN_CONTEXT_TIMELINE);
  *raw = self->levels > 1 ? (void *)self->mipmap : (void *)self->raw;
  return REIN_OK;
}
