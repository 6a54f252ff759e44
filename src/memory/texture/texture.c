/* Textures and surfaces. */
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "memory/buffer.h"
#include "memory/texture/accessor.h"
#include "memory/texture/array.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"

#define KNOWN_FLAGS                                                                                \
  (REIN_TEXTURE_NORMALIZED_COORDINATES | REIN_TEXTURE_NORMALIZED_VALUES |                          \
   REIN_TEXTURE_INTERPOLATE | REIN_TEXTURE_INTERPOLATE_LEVELS)
#define MOST_ANISOTROPY 16
#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)

static rein_status dispose(rn_resource *resource) {
  rn_accessor *self = (rn_accessor *)resource;
  rein_status status = REIN_OK;
  if (self->made)
    status = self->object.type->kind == RN_KIND_texture
                 ? RN_DISPOSE(resource->context, cuTexObjectDestroy, self->id)
                 : RN_DISPOSE(resource->context, cuSurfObjectDestroy, self->id);
  rn_free(self);
  return status;
}

static rein_status destroy(rn_object *object) {
  return rn_accessor_defer_free(object, dispose);
}

static const rn_class texture_class = {.kind = RN_KIND_texture,
                                       .destroy = destroy,
                                       .describe = rn_accessor_describe,
                                       .settle = rn_resource_settle};
static const rn_class surface_class = {.kind = RN_KIND_surface,
                                       .destroy = destroy,
                                       .describe = rn_accessor_describe,
                                       .settle = rn_resource_settle};

static rein_status read_edges(const rein_texture_desc *desc, rn_cu_sampling *sampling) {
  static const int modes[] = {[REIN_EDGE_CLAMP] = RN_CU_TR_ADDRESS_MODE_CLAMP,
                              [REIN_EDGE_BORDER] = RN_CU_TR_ADDRESS_MODE_BORDER,
                              [REIN_EDGE_WRAP] = RN_CU_TR_ADDRESS_MODE_WRAP,
                              [REIN_EDGE_MIRROR] = RN_CU_TR_ADDRESS_MODE_MIRROR};
  for (int axis = 0; axis < 3; axis++) {
    rein_edge_mode mode = desc->edges[axis];
    if (mode < 0 || mode > REIN_EDGE_MIRROR)
      return INVALID("edges[%d] is %d; set it to a REIN_EDGE_* constant", axis, mode);
    if (mode >= REIN_EDGE_WRAP && !(desc->flags & REIN_TEXTURE_NORMALIZED_COORDINATES))
      return INVALID("edges[%d] wraps or mirrors, which needs REIN_TEXTURE_NORMALIZED_COORDINATES",
                     axis);
    sampling->address_modes[axis] = modes[mode];
  }
  memcpy(sampling->border, desc->border, sizeof sampling->border);
  return REIN_OK;
}

static rein_status read_levels(const rein_texture_desc *desc, uint32_t levels,
                               rn_cu_sampling *sampling) {
  bool interpolates = desc->flags & REIN_TEXTURE_INTERPOLATE_LEVELS;
  if (!isfinite(desc->level_bias) || !(desc->min_level >= 0 && desc->max_level >= 0) ||
      (desc->max_level > 0 && desc->max_level < desc->min_level))
    return INVALID("`level_bias` must be finite, and `min_level` from 0 to `max_level`");
  if (desc->max_anisotropy > MOST_ANISOTROPY)
    return INVALID("`max_anisotropy` is %u, but must be 1 to %d", desc->max_anisotropy,
                   MOST_ANISOTROPY);
  /* With one level there is nothing to choose, and REIN_ALL_LEVELS may have come to that. */
  if (levels == 1) return REIN_OK;
  if (!(desc->flags & REIN_TEXTURE_NORMALIZED_COORDINATES))
    return INVALID("a texture over several mipmap levels needs "
                   "REIN_TEXTURE_NORMALIZED_COORDINATES; for one level, use rein_array_level");
  float last = (float)(levels - 1);
  sampling->level_filter = interpolates ? RN_CU_TR_FILTER_MODE_LINEAR : RN_CU_TR_FILTER_MODE_POINT;
  sampling->level_bias = desc->level_bias;
  sampling->least_level = RN_MIN(desc->min_level, last);
  sampling->greatest_level = desc->max_level > 0 ? RN_MIN(desc->max_level, last) : last;
  sampling->anisotropy = desc->max_anisotropy;
  return REIN_OK;
}

static rein_status read_sampling(const rein_texture_desc *desc, const rn_format_info *format,
                                 rn_cu_sampling *sampling) {
  bool fractions = desc->flags & REIN_TEXTURE_NORMALIZED_VALUES;
  bool interpolates = desc->flags & REIN_TEXTURE_INTERPOLATE;
  bool integers = !format->is_float && !fractions;
  if (fractions && (format->is_float || format->size > 2))
    return INVALID("REIN_TEXTURE_NORMALIZED_VALUES is for 8- and 16-bit integers, not %s",
                   format->name);
  if (desc->flags & (REIN_TEXTURE_INTERPOLATE | REIN_TEXTURE_INTERPOLATE_LEVELS) && integers)
    return INVALID(
        "REIN_TEXTURE_INTERPOLATE%s needs values that read as floats, not %s; use a float "
        "format, or REIN_TEXTURE_NORMALIZED_VALUES",
        interpolates ? "" : "_LEVELS", format->name);
  *sampling = (rn_cu_sampling){.filter = interpolates ? RN_CU_TR_FILTER_MODE_LINEAR
                                                      : RN_CU_TR_FILTER_MODE_POINT,
                               .flags = integers ? RN_CU_TRSF_READ_AS_INTEGER : 0};
  if (desc->flags & REIN_TEXTURE_NORMALIZED_COORDINATES)
    sampling->flags |= RN_CU_TRSF_NORMALIZED_COORDINATES;
  return read_edges(desc, sampling);
}

static rein_status create(rn_resource *memory, const rn_cu_texture_source *source,
                          const rn_cu_sampling *sampling, const char *label,
                          rein_texture *texture) {
  RN_ENTER(memory->context);
  RN_OWNED rn_texture *self = NULL;
  REIN_TRY(rn_accessor_new(&texture_class, memory, label, &self));
  REIN_TRY(RN_CALL(memory->context, cuTexObjectCreate, &self->id, source, sampling, NULL));
  self->made = true;
  return RN_PUBLISH(RN_RETAIN(self), texture);
}

static rein_status create_over_array(const rein_texture_desc *desc, rein_texture *texture) {
  if (desc->format || desc->channels || desc->size.rank || desc->pitch)
    return INVALID("a texture takes its format, channels and size from its array; leave those "
                   "fields, and `pitch`, zero");
  RN_PIN(array, array, desc->array);
  rn_cu_sampling sampling;
  REIN_TRY(read_sampling(desc, array->texel.format, &sampling));
  REIN_TRY(read_levels(desc, array->levels, &sampling));
  rn_cu_texture_source source = {.type = RN_CU_RESOURCE_TYPE_ARRAY, .array = array->raw};
  if (array->levels > 1)
    source = (rn_cu_texture_source){.type = RN_CU_RESOURCE_TYPE_MIPMAPPED_ARRAY,
                                    .mipmap = array->mipmap};
  return create(array->owner, &source, &sampling, desc->label, texture);
}

static rein_status read_row(const rein_texture_desc *desc, uint64_t bytes,
                            rn_cu_texture_source *source) {
  if (desc->flags & ~(unsigned)REIN_TEXTURE_NORMALIZED_VALUES || desc->edges[0] || desc->pitch)
    return INVALID("a one-dimensional texture over a buffer is fetched by index, so it has no "
                   "pitch, edge mode, interpolation or normalized coordinates; use an array");
  source->type = RN_CU_RESOURCE_TYPE_LINEAR;
  source->width = bytes;
  return REIN_OK;
}

static rein_status read_layout(const rein_texture_desc *desc, const rn_buffer *buffer,
                               const rn_texel *texel, rn_cu_texture_source *source) {
  uint64_t extent[3];
  REIN_TRY(rn_extent_read(desc->size, "texture", 1, extent));
  if (desc->size.rank == 3)
    return INVALID("a texture over a buffer has one or two dimensions; for three, use an array");
  uint64_t row = rn_reach(0, extent[0], texel->size);
  *source = (rn_cu_texture_source){.type = RN_CU_RESOURCE_TYPE_PITCH2D,
                                   .address = buffer->address,
                                   .format = texel->format->array_type,
                                   .channels = texel->channels};
  if (desc->size.rank == 1) {
    REIN_TRY(read_row(desc, row, source));
  } else {
    source->width = extent[0];
    source->height = extent[1];
    source->pitch = desc->pitch ? desc->pitch : row;
    if (source->pitch < row)
      return INVALID("the texture's rows have %" PRIu64 " bytes, more than its pitch of %zu", row,
                     source->pitch);
  }
  return rn_buffer_check(buffer, buffer->resource.context, 0,
                         rn_reach(row, extent[1] - 1, source->pitch), RN_READ);
}

static rein_status check_aligned(const rn_device *device, int attribute, const char *what,
                                 uint64_t value) {
  int alignment;
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGetAttribute, &alignment, attribute, device->raw));
  if (alignment < 1 || value % (uint64_t)alignment == 0) return REIN_OK;
  return INVALID("a texture's %s must be a multiple of %d on %s, and 0x%" PRIx64
                 " is not; allocate with rein_buffer_create_pitched",
                 what, alignment, device->name, value);
}

static rein_status check_fits_device(const rn_device *device, const rn_cu_texture_source *source,
                                     const rn_texel *texel) {
#define CHECK_LIMIT(name, what, value)                                                             \
  rn_check_texture_limit(device, RN_CU_DEVICE_ATTRIBUTE_MAXIMUM_##name, "the texture's " what,     \
                         value)
  REIN_TRY(rn_require_feature(device, REIN_FEATURE_TEXTURES));
  REIN_TRY(
      check_aligned(device, RN_CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, "address", source->address));
  if (source->type == RN_CU_RESOURCE_TYPE_LINEAR)
    return CHECK_LIMIT(TEXTURE1D_LINEAR_WIDTH, "width", source->width / texel->size);
  REIN_TRY(CHECK_LIMIT(TEXTURE2D_LINEAR_WIDTH, "width", source->width));
  REIN_TRY(CHECK_LIMIT(TEXTURE2D_LINEAR_HEIGHT, "height", source->height));
  REIN_TRY(CHECK_LIMIT(TEXTURE2D_LINEAR_PITCH, "pitch", source->pitch));
  return check_aligned(device, RN_CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, "pitch",
                       source->pitch);
}

static rein_status create_over_buffer(const rein_texture_desc *desc, rein_texture *texture) {
  RN_PIN(buffer, buffer, desc->buffer);
  REIN_TRY(rn_context_check(buffer->resource.context));
  rn_texel texel;
  rn_cu_sampling sampling;
  rn_cu_texture_source source;
  REIN_TRY(rn_texel_read(desc->format, desc->channels, &texel));
  REIN_TRY(read_sampling(desc, texel.format, &sampling));
  REIN_TRY(read_levels(desc, 1, &sampling));
  REIN_TRY(read_layout(desc, buffer, &texel, &source));
  REIN_TRY(check_fits_device(buffer->resource.context->device, &source, &texel));
  return create(buffer->owner, &source, &sampling, desc->label, texture);
}

rein_status rein_texture_create(const rein_texture_desc *desc, rein_texture *texture) {
  RN_OUTPUT(texture);
  RN_REQUIRE(desc);
  RN_DESCRIPTOR(rein_texture_desc, options, desc);
  if (options.flags & ~(unsigned)KNOWN_FLAGS)
    return INVALID("0x%x is not a set of texture flags", options.flags);
  if (options.reserved) return INVALID("rein_texture_desc.reserved is not zero");
  if (!options.array.id == !options.buffer.id)
    return INVALID("a texture reads either an array or a buffer; set one of the two");
  return options.array.id ? create_over_array(&options, texture)
                          : create_over_buffer(&options, texture);
}

rein_status rein_surface_create(rein_array array, rein_surface *surface) {
  RN_OUTPUT(surface);
  RN_PIN(array, memory, array);
  rn_context *context = memory->resource.context;
  RN_ENTER(context);
  if (!(memory->flags & REIN_ARRAY_SURFACE))
    return INVALID("%s cannot have a surface; create it with REIN_ARRAY_SURFACE, or register it "
                   "with REIN_GL_SURFACE",
                   RN_NAME(memory));
  RN_OWNED rn_surface *self = NULL;
  REIN_TRY(rn_accessor_new(&surface_class, memory->owner, NULL, &self));
  rn_cu_texture_source source = {.type = RN_CU_RESOURCE_TYPE_ARRAY, .array = memory->raw};
  REIN_TRY(RN_CALL(context, cuSurfObjectCreate, &self->id, &source));
  self->made = true;
  return RN_PUBLISH(RN_RETAIN(self), surface);
}

rein_status rein_texture_raw(rein_texture texture, uint64_t *raw) {
  RN_OUTPUT(raw);
  RN_PIN(texture, self, texture);
  REIN_TRY(rn_accessor_expose(self));
  *raw = self->id;
  return REIN_OK;
}

rein_status rein_surface_raw(rein_surface surface, uint64_t *raw) {
  RN_OUTPUT(raw);
  RN_PIN(surface, self, surface);
  REIN_TRY(rn_accessor_expose(self));
  *raw = self->id;
  return REIN_OK;
}
