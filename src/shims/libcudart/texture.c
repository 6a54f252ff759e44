/* Arrays, textures and surfaces. */
#include "shims/libcudart/call.h"
#include "shims/libcudart/format.h"

static rein_status shape_of(const rn_rt_channels *channels, rn_rt_extent extent, unsigned flags,
                            rn_cu_array_shape *shape) {
  *shape = (rn_cu_array_shape){extent.width, extent.height, extent.depth, .flags = flags};
  return rn_rt_format_of(channels, &shape->format, &shape->channels);
}

RN_RT_CALL(cudaMalloc3DArray, (rn_cu_array *, array), (const rn_rt_channels *, channels),
           (rn_rt_extent, extent), (unsigned, flags)) {
  RN_RT_REQUIRE(array);
  *array = NULL;
  rn_cu_array_shape shape;
  REIN_TRY(shape_of(channels, extent, flags, &shape));
  return DRIVER->cuArray3DCreate(array, &shape);
}

RN_RT_CALL(cudaMallocArray, (rn_cu_array *, array), (const rn_rt_channels *, channels),
           (size_t, width), (size_t, height), (unsigned, flags)) {
  return cudaMalloc3DArray(array, channels, (rn_rt_extent){width, height, 0}, flags);
}

RN_RT_CALL(cudaMallocMipmappedArray, (rn_cu_mipmap *, mipmap), (const rn_rt_channels *, channels),
           (rn_rt_extent, extent), (unsigned, levels), (unsigned, flags)) {
  rn_cu_array_shape shape;
  REIN_TRY(shape_of(channels, extent, flags, &shape));
  return DRIVER->cuMipmappedArrayCreate(mipmap, &shape, levels);
}

RN_RT_CALL(cudaFreeArray, (rn_cu_array, array)) {
  return array ? DRIVER->cuArrayDestroy(array) : REIN_OK;
}

RN_RT_CALL(cudaFreeMipmappedArray, (rn_cu_mipmap, mipmap)) {
  return mipmap ? DRIVER->cuMipmappedArrayDestroy(mipmap) : REIN_OK;
}

RN_RT_CALL(cudaArrayGetInfo, (rn_rt_channels *, channels), (rn_rt_extent *, extent),
           (unsigned *, flags), (rn_cu_array, array)) {
  rn_cu_array_shape shape;
  REIN_TRY(DRIVER->cuArray3DGetDescriptor(&shape, array));
  if (extent) *extent = (rn_rt_extent){shape.width, shape.height, shape.depth};
  if (flags) *flags = shape.flags;
  return channels ? rn_rt_channels_of(shape.format, shape.channels, channels) : REIN_OK;
}

RN_RT_CALL(cudaGetChannelDesc, (rn_rt_channels *, channels), (rn_cu_array, array)) {
  RN_RT_REQUIRE(channels);
  return rn_rt_array_channels(array, channels);
}

RN_RT_QUERY(cudaDeviceGetTexture1DLinearMaxWidth, (size_t *, width),
            (const rn_rt_channels *, channels), (int, device)) {
  int format;
  unsigned count;
  REIN_TRY(rn_rt_format_of(channels, &format, &count));
  return DRIVER->cuDeviceGetTexture1DLinearMaxWidth(width, format, count, device);
}

static bool is_memory(int type) {
  return type == RN_CU_RESOURCE_TYPE_LINEAR || type == RN_CU_RESOURCE_TYPE_PITCH2D;
}

static rein_status source_of(const rn_rt_resource *resource, rn_cu_texture_source *source) {
  RN_RT_REQUIRE(resource && resource->type >= 0 && resource->type <= RN_CU_RESOURCE_TYPE_PITCH2D);
  *source =
      (rn_cu_texture_source){.type = resource->type, .address = rn_rt_address(resource->source)};
  if (!is_memory(resource->type)) return REIN_OK;
  source->width = resource->width;
  if (resource->type == RN_CU_RESOURCE_TYPE_PITCH2D) {
    source->height = resource->height;
    source->pitch = resource->pitch;
  }
  return rn_rt_format_of(&resource->channels, &source->format, &source->channels);
}

static rein_status resource_of(const rn_cu_texture_source *source, rn_rt_resource *resource) {
  RN_RT_REQUIRE(resource);
  *resource = (rn_rt_resource){.type = source->type, .source = rn_rt_pointer(source->address)};
  if (!is_memory(source->type)) return REIN_OK;
  resource->width = source->width;
  resource->height = source->height;
  resource->pitch = source->pitch;
  return rn_rt_channels_of(source->format, source->channels, &resource->channels);
}

static rein_status channels_in(const rn_cu_texture_source *source, rn_rt_channels *channels) {
  if (is_memory(source->type)) return rn_rt_channels_of(source->format, source->channels, channels);
  rn_cu_array array = source->array;
  if (source->type != RN_CU_RESOURCE_TYPE_ARRAY)
    REIN_TRY(DRIVER->cuMipmappedArrayGetLevel(&array, source->mipmap, 0));
  return rn_rt_array_channels(array, channels);
}

static bool is_integer(const rn_rt_channels *channels) {
  return channels->kind == RN_RT_SIGNED || channels->kind == RN_RT_UNSIGNED;
}

/* Only integers of up to 16 bits can be normalized, and only floats can be filtered. */
static rein_status check_reads(const rn_rt_sampling *sampling, const rn_rt_channels *channels) {
  if (sampling->reads_normalized)
    return channels->bits[0] > 16 || channels->kind == RN_RT_FLOAT ? RN_RT_ERROR(InvalidNormSetting)
                                                                   : REIN_OK;
  return is_integer(channels) && sampling->filter == RN_CU_TR_FILTER_MODE_LINEAR
             ? RN_RT_ERROR(InvalidFilterSetting)
             : REIN_OK;
}

/* The members that the runtime's record and the driver's both have, and the driver's flags. */
#define SAME_MEMBERS(X)                                                                            \
  X(address_modes)                                                                                 \
  X(filter) X(anisotropy) X(level_filter) X(level_bias) X(least_level) X(greatest_level) X(border)
#define COPY_MEMBER(name) memcpy(&to->name, &from->name, sizeof to->name);
enum { SRGB = 0x10, EXACT_TRILINEAR = 0x20, SEAMLESS_CUBES = 0x40 };

static void sampling_to_driver(const rn_rt_sampling *from, rn_cu_sampling *to) {
  *to = (rn_cu_sampling){
      .flags = (from->reads_normalized ? 0U : RN_CU_TRSF_READ_AS_INTEGER) |
               (from->normalized_coordinates ? RN_CU_TRSF_NORMALIZED_COORDINATES : 0U) |
               (from->srgb ? SRGB : 0U) | (from->exact_trilinear ? EXACT_TRILINEAR : 0U) |
               (from->seamless_cubes ? SEAMLESS_CUBES : 0U)};
  SAME_MEMBERS(COPY_MEMBER)
}

static void sampling_from_driver(const rn_cu_sampling *from, rn_rt_sampling *to) {
  *to = (rn_rt_sampling){.reads_normalized = !(from->flags & RN_CU_TRSF_READ_AS_INTEGER),
                         .normalized_coordinates =
                             !!(from->flags & RN_CU_TRSF_NORMALIZED_COORDINATES),
                         .srgb = !!(from->flags & SRGB),
                         .exact_trilinear = !!(from->flags & EXACT_TRILINEAR),
                         .seamless_cubes = !!(from->flags & SEAMLESS_CUBES)};
  SAME_MEMBERS(COPY_MEMBER)
}

RN_RT_CALL(cudaCreateTextureObject, (rn_cu_texture *, texture), (const rn_rt_resource *, resource),
           (const rn_rt_sampling *, sampling), (const void *, view)) {
  RN_RT_REQUIRE(texture && sampling);
  rn_cu_texture_source source;
  rn_rt_channels channels;
  REIN_TRY(source_of(resource, &source));
  REIN_TRY(channels_in(&source, &channels));
  rn_cu_texture_view whole_view = {0};
  if (view) memcpy(&whole_view, view, RN_RT_VIEW_BYTES);
  /* A view with a format of its own is not read as the array is. */
  if (!whole_view.format) REIN_TRY(check_reads(sampling, &channels));
  rn_cu_sampling converted;
  sampling_to_driver(sampling, &converted);
  return DRIVER->cuTexObjectCreate(texture, &source, &converted, view ? &whole_view : NULL);
}

RN_RT_CALL(cudaCreateSurfaceObject, (rn_cu_texture *, surface),
           (const rn_rt_resource *, resource)) {
  rn_cu_texture_source source;
  REIN_TRY(source_of(resource, &source));
  return DRIVER->cuSurfObjectCreate(surface, &source);
}

RN_RT_CALL(cudaGetTextureObjectResourceDesc, (rn_rt_resource *, resource),
           (rn_cu_texture, texture)) {
  rn_cu_texture_source source;
  REIN_TRY(DRIVER->cuTexObjectGetResourceDesc(&source, texture));
  return resource_of(&source, resource);
}

RN_RT_CALL(cudaGetSurfaceObjectResourceDesc, (rn_rt_resource *, resource),
           (rn_cu_texture, surface)) {
  rn_cu_texture_source source;
  REIN_TRY(DRIVER->cuSurfObjectGetResourceDesc(&source, surface));
  return resource_of(&source, resource);
}

RN_RT_CALL(cudaGetTextureObjectTextureDesc, (rn_rt_sampling *, sampling),
           (rn_cu_texture, texture)) {
  RN_RT_REQUIRE(sampling);
  rn_cu_sampling found;
  REIN_TRY(DRIVER->cuTexObjectGetTextureDesc(&found, texture));
  sampling_from_driver(&found, sampling);
  return REIN_OK;
}

RN_RT_CALL(cudaGetTextureObjectResourceViewDesc, (void *, view), (rn_cu_texture, texture)) {
  RN_RT_REQUIRE(view);
  rn_cu_texture_view found;
  REIN_TRY(DRIVER->cuTexObjectGetResourceViewDesc(&found, texture));
  memcpy(view, &found, RN_RT_VIEW_BYTES);
  return REIN_OK;
}
