/* Texture and surface objects. They do not keep their memory alive: a kernel that uses one whose
 * memory has gone faults. */
#include <math.h>

#include "cpu/driver/array.h"
#include "cpu/driver/queue.h"
#include "cpu/driver/texture_limits.h"

typedef struct texture_object {
  rn_sw_object object;
  rn_sw_context *context;
  uint64_t handle; /* by which kernels know it until the last reference goes */
  rn_cu_texture_source source;
  rn_cu_sampling sampling;
  rn_cu_texture_view view;
  rn_cpu_texture texture;
} texture_object;

static void withdraw(rn_sw_object *object) {
  rn_cpu_texture_withdraw(((texture_object *)object)->handle);
}

static const rn_sw_class texture_class = {
    .name = "texture object", .bad_handle = REIN_ERROR_INVALID_VALUE, .destroy = withdraw};
static const rn_sw_class surface_class = {
    .name = "surface object", .bad_handle = REIN_ERROR_INVALID_VALUE, .destroy = withdraw};

static size_t widest_buffer(rn_texel_format format) {
  return (size_t)RN_MIN(RN_GIB, (uint64_t)4 * RN_GIB / rn_texel_bytes(format));
}

rein_status rn_sw_cuDeviceGetTexture1DLinearMaxWidth(size_t *width, int format, unsigned channels,
                                                     rn_cu_device device) {
  REIN_TRY(rn_sw_check_thread());
  RN_SW_REQUIRE(width);
  REIN_TRY(rn_sw_check_device(device));
  rn_texel_format texel;
  REIN_TRY(rn_sw_read_format(format, channels, &texel));
  *width = widest_buffer(texel);
  return REIN_OK;
}

static rein_status check_pitched(const rn_cu_texture_source *source) {
  RN_SW_CHECK(source->pitch % RN_SW_TEXTURE_LIMIT(TEXTURE_PITCH_ALIGNMENT) == 0,
              "the pitch %zu is not a multiple of %u", source->pitch,
              RN_SW_TEXTURE_LIMIT(TEXTURE_PITCH_ALIGNMENT));
  RN_SW_CHECK(source->width <= RN_SW_TEXTURE_LIMIT(MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
                  source->height <= RN_SW_TEXTURE_LIMIT(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
                  source->pitch <= RN_SW_TEXTURE_LIMIT(MAXIMUM_TEXTURE2D_LINEAR_PITCH),
              "%zu x %zu texels with a pitch of %zu are too many", source->width, source->height,
              source->pitch);
  return REIN_OK;
}

/* As on a GPU, the memory need not be there until it is read. */
static rein_status read_memory(const rn_cu_texture_source *source, rn_cpu_texture *texture) {
  *texture = (rn_cpu_texture){.levels = {source->address}, .level_count = 1, .size = {1, 1, 1}};
  REIN_TRY(rn_sw_read_format(source->format, source->channels, &texture->format));
  RN_SW_CHECK(texture->format.kind != RN_TEXEL_SNORM &&
                  (texture->format.kind != RN_TEXEL_UNORM || texture->format.bits == 10),
              "only an array can have the format 0x%x", source->format);
  RN_SW_CHECK(source->address && source->address % RN_SW_TEXTURE_LIMIT(TEXTURE_ALIGNMENT) == 0,
              "a texture cannot start at 0x%llx; it needs a multiple of %u", source->address,
              RN_SW_TEXTURE_LIMIT(TEXTURE_ALIGNMENT));
  if (source->type == RN_CU_RESOURCE_TYPE_PITCH2D) {
    texture->rank = 2;
    texture->size[0] = (uint32_t)source->width;
    texture->size[1] = (uint32_t)source->height;
    texture->pitch = (uint32_t)source->pitch;
    return check_pitched(source);
  }
  size_t width = source->width / rn_texel_bytes(texture->format);
  RN_SW_CHECK(width <= widest_buffer(texture->format), "%zu texels are too many", width);
  texture->rank = 1;
  texture->size[0] = (uint32_t)width;
  texture->is_buffer = true;
  return REIN_OK;
}

static rein_status check_view(const rn_sw_array *array, const rn_cu_texture_view *view) {
  const rn_cu_array_shape *shape = &array->shape;
  const rn_cpu_texture *layout = &array->layout;
  RN_SW_CHECK(view->width == shape->width && view->height == shape->height &&
                  view->depth == shape->depth,
              "a view must have its array's size, %zu x %zu x %zu", shape->width, shape->height,
              shape->depth);
  RN_SW_CHECK((layout->mipmapped || !view->last_level) && view->first_level <= view->last_level &&
                  view->first_level < layout->level_count,
              "the array has no levels %u to %u", view->first_level, view->last_level);
  RN_SW_CHECK(view->first_layer <= view->last_layer &&
                  view->last_layer < (layout->layered ? layout->size[2] : 1),
              "the array has no layers %u to %u", view->first_layer, view->last_layer);
  return REIN_OK;
}

static rein_status apply_view(const rn_sw_array *array, const rn_cu_texture_view *view,
                              rn_cpu_texture *texture) {
  const rn_cpu_texture *layout = &array->layout;
  REIN_TRY(rn_sw_read_view_format(view->format, &texture->format));
  RN_SW_CHECK(rn_texel_bytes(texture->format) == rn_texel_bytes(layout->format),
              "a view's texels must have %u bytes, as its array's do",
              rn_texel_bytes(layout->format));
  REIN_TRY(check_view(array, view));
  uint32_t faces = layout->cube ? RN_CUBE_FACES : 1, layers = layout->size[2] / faces;
  uint32_t first = RN_MIN(view->first_layer, layers - 1);
  texture->level_count = RN_MIN(view->last_level, layout->level_count - 1) - view->first_level + 1;
  for (unsigned i = texture->level_count; i--;) {
    rn_texture_level level = rn_level_of(layout, view->first_level + i);
    texture->levels[i] = rn_row_address(&level, 0, (uint64_t)first * faces);
    memcpy(texture->size, level.size, sizeof level.size);
  }
  if (layout->layered) texture->size[2] = (RN_MIN(view->last_layer + 1, layers) - first) * faces;
  return REIN_OK;
}

static rein_status read_source(const rn_cu_texture_source *source, const rn_cu_texture_view *view,
                               rn_cpu_texture *texture) {
  RN_SW_REQUIRE(source);
  REIN_TRY(rn_sw_check_flags(source->flags, 0));
  if (source->type == RN_CU_RESOURCE_TYPE_LINEAR || source->type == RN_CU_RESOURCE_TYPE_PITCH2D)
    return read_memory(source, texture);
  bool mipmapped = source->type == RN_CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  RN_SW_CHECK(mipmapped || source->type == RN_CU_RESOURCE_TYPE_ARRAY,
              "there is no resource type %d", source->type);
  const rn_sw_array *array;
  REIN_TRY(rn_sw_find_array(source->array, mipmapped, &array));
  *texture = array->layout;
  return view ? apply_view(array, view, texture) : REIN_OK;
}

static rein_status check_sampling(const rn_cu_sampling *sampling, const rn_cpu_texture *texture) {
  RN_SW_REQUIRE(sampling);
  for (int axis = 0; axis < 3; axis++)
    RN_SW_CHECK((unsigned)sampling->address_modes[axis] <= RN_CU_TR_ADDRESS_MODE_BORDER,
                "there is no address mode %d", sampling->address_modes[axis]);
  RN_SW_CHECK((unsigned)(sampling->filter | sampling->level_filter) <= RN_CU_TR_FILTER_MODE_LINEAR,
              "a filter mode is either point or linear");
  RN_SW_CHECK(texture->cube || !(sampling->flags & RN_CU_TRSF_SEAMLESS_CUBEMAP),
              "only a cube map can be seamless");
  return rn_sw_check_flags(sampling->flags, RN_CU_TRSF_READ_AS_INTEGER | RN_CU_TRSF_SRGB |
                                                RN_CU_TRSF_NORMALIZED_COORDINATES |
                                                RN_CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION |
                                                RN_CU_TRSF_SEAMLESS_CUBEMAP);
}

static int32_t fixed_level(float level) {
  return isnan(level) ? 0 : (int32_t)(fminf(fmaxf(level, -16), 16) * RN_FIXED_ONE);
}

static void apply_read_mode(unsigned flags, rn_texel_format *format) {
  if (format->bits < 32 && !(flags & RN_CU_TRSF_READ_AS_INTEGER)) {
    if (format->kind == RN_TEXEL_UNSIGNED) format->kind = RN_TEXEL_UNORM;
    if (format->kind == RN_TEXEL_SIGNED) format->kind = RN_TEXEL_SNORM;
  }
  format->srgb = flags & RN_CU_TRSF_SRGB && format->kind == RN_TEXEL_UNORM && format->bits == 8;
}

/* Only normalized coordinates and directions wrap or mirror. */
static void apply_sampling(const rn_cu_sampling *sampling, rn_cpu_texture *texture) {
  apply_read_mode(sampling->flags, &texture->format);
  texture->filters = sampling->filter;
  texture->filters_levels = sampling->level_filter && texture->level_count > 1;
  bool normalized = sampling->flags & RN_CU_TRSF_NORMALIZED_COORDINATES;
  texture->normalized = normalized || texture->mipmapped;
  texture->anisotropic = sampling->anisotropy > 1;
  texture->seamless = sampling->flags & RN_CU_TRSF_SEAMLESS_CUBEMAP;
  for (int axis = 0; axis < 3; axis++) {
    int mode = sampling->address_modes[axis];
    bool applies = !texture->seamless && (normalized || texture->cube || mode == RN_BORDER);
    texture->address_modes[axis] = (uint8_t)(applies ? mode : RN_CLAMP);
  }
  texture->level_bias = fixed_level(sampling->level_bias);
  texture->least_level = fixed_level(sampling->least_level);
  texture->greatest_level = fixed_level(sampling->greatest_level);
  uint32_t border[4];
  memcpy(border, sampling->border, sizeof border);
  rn_encode_texel(texture->format, border, texture->border);
}

static rein_status publish(const rn_sw_class *type, const texture_object *made,
                           rn_cu_texture *handle) {
  RN_SW_CONTEXT(context, NULL);
  RN_SW_NEW(texture_object, self, type);
  rn_sw_object object = self->object;
  *self = *made;
  self->object = object;
  self->context = context;
  self->handle = (uintptr_t)rn_sw_open_handle(self, &context->owned);
  if (!rn_cpu_texture_publish(self->handle, &self->texture)) {
    rn_sw_close_handle(self);
    return rn_sw_fail_memory();
  }
  *handle = self->handle;
  return REIN_OK;
}

rein_status rn_sw_cuTexObjectCreate(rn_cu_texture *texture, const rn_cu_texture_source *source,
                                    const rn_cu_sampling *sampling,
                                    const rn_cu_texture_view *view) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(texture);
  texture_object made = {0};
  REIN_TRY(read_source(source, view, &made.texture));
  REIN_TRY(check_sampling(sampling, &made.texture));
  apply_sampling(sampling, &made.texture);
  made.source = *source;
  made.sampling = *sampling;
  if (view) made.view = *view;
  return publish(&texture_class, &made, texture);
}

rein_status rn_sw_cuSurfObjectCreate(rn_cu_texture *surface, const rn_cu_texture_source *source) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(surface);
  RN_SW_REQUIRE(source);
  RN_SW_CHECK(source->type == RN_CU_RESOURCE_TYPE_ARRAY, "a surface is made of an array");
  texture_object made = {.source = *source};
  REIN_TRY(read_source(source, NULL, &made.texture));
  made.texture.is_surface = true;
  return publish(&surface_class, &made, surface);
}

/* Programs destroy an object straight after the launch that uses it, so it is kept behind all the
 * queued work. NVIDIA's driver lets a stale handle pass here. */
static rein_status destroy(rn_cu_texture handle, const rn_sw_class *type) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(current, NULL);
  texture_object *self = rn_sw_find((const void *)handle, type);
  if (!self) return REIN_OK;
  rn_sw_stream *barrier = self->context->barrier;
  if (!rn_sw_stream_idle(barrier))
    REIN_TRY(rn_sw_enqueue(barrier, &(rn_sw_work){RN_SW_EMPTY_COMMAND, .retained = self}));
  rn_sw_close_handle(self);
  return REIN_OK;
}

rein_status rn_sw_cuTexObjectDestroy(rn_cu_texture texture) {
  return destroy(texture, &texture_class);
}

rein_status rn_sw_cuSurfObjectDestroy(rn_cu_texture surface) {
  return destroy(surface, &surface_class);
}

/* The body of a call that copies one of an object's descriptors out. */
#define DESCRIBE(member, handle, type)                                                             \
  RN_SW_ENTER();                                                                                   \
  RN_SW_REQUIRE(member);                                                                           \
  RN_SW_FIND(texture_object, self, handle, type);                                                  \
  *(member) = self->member;                                                                        \
  return REIN_OK

rein_status rn_sw_cuTexObjectGetResourceDesc(rn_cu_texture_source *source, rn_cu_texture texture) {
  DESCRIBE(source, texture, &texture_class);
}

rein_status rn_sw_cuTexObjectGetTextureDesc(rn_cu_sampling *sampling, rn_cu_texture texture) {
  DESCRIBE(sampling, texture, &texture_class);
}

rein_status rn_sw_cuTexObjectGetResourceViewDesc(rn_cu_texture_view *view, rn_cu_texture texture) {
  DESCRIBE(view, texture, &texture_class);
}

rein_status rn_sw_cuSurfObjectGetResourceDesc(rn_cu_texture_source *source, rn_cu_texture surface) {
  DESCRIBE(source, surface, &surface_class);
}
