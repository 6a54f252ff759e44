#include "support/pretended_gl.h"

#include <stdatomic.h>

#include <rein/error.h>

typedef struct object {
  bool is_registered, is_texture;
  rn_cu_address address;
  rn_cu_mipmap mipmap;
} object;

static rn_driver real;
static object objects[64];
_Atomic uint32_t pretended_gl_word;

/* A reset ends its objects without a word, so the places are taken in turn. */
static rein_status add(rn_cu_graphics *resource, bool is_texture) {
  static size_t count;
  object *made = &objects[count++ % (sizeof objects / sizeof *objects)];
  *made = (object){.is_registered = true, .is_texture = is_texture};
  *resource = (rn_cu_graphics)made;
  return REIN_OK;
}

static rein_status register_buffer(rn_cu_graphics *resource, unsigned name, unsigned flags) {
  (void)flags;
  return name == PRETENDED_GL_BUFFER ? add(resource, false) : REIN_ERROR_INVALID_VALUE;
}

static rein_status register_image(rn_cu_graphics *resource, unsigned name, unsigned target,
                                  unsigned flags) {
  (void)flags;
  return name == PRETENDED_GL_TEXTURE && target == GL_TEXTURE_2D ? add(resource, true)
                                                                 : REIN_ERROR_INVALID_VALUE;
}

static bool is_mapped(const object *self) {
  return self->address || self->mipmap;
}

static rein_status free_memory(object *self) {
  rein_status status =
      self->mipmap ? real.cuMipmappedArrayDestroy(self->mipmap) : real.cuMemFree(self->address);
  self->mipmap = NULL;
  self->address = 0;
  return status;
}

static rein_status unregister(rn_cu_graphics resource) {
  object *self = (object *)resource;
  if (!self->is_registered) return REIN_ERROR_INVALID_HANDLE;
  self->is_registered = false;
  return free_memory(self);
}

static rein_status map(unsigned count, rn_cu_graphics *resources, rn_cu_stream stream) {
  object *self = (object *)*resources;
  if (count != 1 || !self->is_registered) return REIN_ERROR_INVALID_HANDLE;
  if (is_mapped(self)) return REIN_ERROR_ALREADY_MAPPED;
  if (self->is_texture)
    return real.cuMipmappedArrayCreate(
        &self->mipmap,
        &(rn_cu_array_shape){8, 4, 0, RN_CU_AD_FORMAT_FLOAT, 1, RN_CU_ARRAY_SURFACE_LDST}, 2);
  REIN_TRY(real.cuMemAlloc(&self->address, PRETENDED_GL_BYTES));
  rein_status status =
      real.cuMemsetD32Async(self->address, pretended_gl_word, PRETENDED_GL_BYTES / 4, stream);
  if (status != REIN_OK) (void)free_memory(self);
  return status;
}

static rein_status unmap(unsigned count, rn_cu_graphics *resources, rn_cu_stream stream) {
  object *self = (object *)*resources;
  if (count != 1 || !is_mapped(self)) return REIN_ERROR_NOT_MAPPED;
  uint32_t word = 0;
  rn_cu_copy_3d copy = {.from = {.memory_type = RN_CU_MEMORYTYPE_DEVICE, .address = self->address},
                        .to = {.memory_type = RN_CU_MEMORYTYPE_HOST, .host = &word},
                        .width_bytes = sizeof word,
                        .height = 1,
                        .depth = 1};
  if (self->is_texture) {
    rn_cu_array level;
    REIN_TRY(real.cuMipmappedArrayGetLevel(&level, self->mipmap, 0));
    copy.from = (rn_cu_copy_side){.memory_type = RN_CU_MEMORYTYPE_ARRAY, .array = level};
  }
  REIN_TRY(real.cuMemcpy3DAsync(&copy, stream));
  REIN_TRY(real.cuStreamSynchronize(stream));
  pretended_gl_word = word;
  return free_memory(self);
}

static rein_status get_pointer(rn_cu_address *address, size_t *size, rn_cu_graphics resource) {
  *address = ((object *)resource)->address;
  *size = PRETENDED_GL_BYTES;
  return *address ? REIN_OK : REIN_ERROR_NOT_MAPPED;
}

static rein_status get_array(rn_cu_array *array, rn_cu_graphics resource, unsigned layer,
                             unsigned level) {
  return layer ? REIN_ERROR_INVALID_VALUE
               : real.cuMipmappedArrayGetLevel(array, ((object *)resource)->mipmap, level);
}

void test_pretend_opengl(rn_driver *table) {
  real = *table;
  table->capabilities.lacks &= ~RN_FEATURE_BIT(REIN_FEATURE_OPENGL);
  table->cuGraphicsGLRegisterBuffer = register_buffer;
  table->cuGraphicsGLRegisterImage = register_image;
  table->cuGraphicsUnregisterResource = unregister;
  table->cuGraphicsMapResources = map;
  table->cuGraphicsUnmapResources = unmap;
  table->cuGraphicsResourceGetMappedPointer = get_pointer;
  table->cuGraphicsSubResourceGetMappedArray = get_array;
}
