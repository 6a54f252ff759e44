/* OpenGL's buffers and textures. The driver's address or array for one holds only while it is
 * mapped, so the buffers and arrays over it are counted, and it cannot be unmapped under them. */
#include <rein/opengl.h>

#include "base/alloc.h"
#include "memory/buffer.h"
#include "memory/texture/array.h"
#include "object/descriptor.h"
#include "runtime/device/feature.h"

#define INVALID(...) RN_FAIL(REIN_ERROR_INVALID_VALUE, __VA_ARGS__)

/* OpenGL's numbers for the targets that the driver takes. */
enum {
  TEXTURE_2D = 0x0de1,
  TEXTURE_3D = 0x806f,
  TEXTURE_RECTANGLE = 0x84f5,
  TEXTURE_CUBE_MAP = 0x8513,
  TEXTURE_2D_ARRAY = 0x8c1a,
  RENDERBUFFER = 0x8d41
};

typedef struct rn_gl_resource {
  union {
    rn_object object;
    rn_resource resource; /* collects the work on its windows, as each of them ends */
  };
  rn_cu_graphics raw;
  uint32_t name, target;
  rein_gl_flags flags;
  atomic_size_t windows; /* goes up only under the lock */

  rn_mutex lock; /* guards the rest */
  bool is_mapped;
  rn_usage mapping; /* the point in its stream from which the memory is there */
} rn_gl_resource;

/* A buffer or an array over a mapped resource. */
typedef struct window {
  union {
    rn_object object;
    rn_resource resource;
    rn_buffer buffer;
    rn_array array;
  };
  rn_gl_resource *source; /* a reference */
  bool is_counted;
} window;

static const char *noun_for(uint32_t target) {
  return !target ? "buffer" : target == RENDERBUFFER ? "renderbuffer" : "texture";
}

static rein_status explain(rein_status status) {
  if (status == REIN_ERROR_INVALID_GRAPHICS_CONTEXT || status == REIN_ERROR_OPERATING_SYSTEM)
    rn_error_append(
        "; this thread needs the object's OpenGL context to be current, on an NVIDIA GPU");
  return status;
}

/* Never deferred: a later moment may be on a thread with no OpenGL context. */
static rein_status unregister(rn_gl_resource *self) {
  rn_context *context = self->resource.context;
  if (!self->raw) return REIN_OK;
  rein_status status = rn_resource_synchronize(&self->resource);
  RN_ENTER_TO_DISPOSE(context);
  if (self->is_mapped)
    status = RN_AND_THEN(status, RN_DISPOSE(context, cuGraphicsUnmapResources, 1, &self->raw,
                                            RN_CU_STREAM_PER_THREAD));
  return explain(RN_AND_THEN(status, RN_DISPOSE(context, cuGraphicsUnregisterResource, self->raw)));
}

static rein_status destroy(rn_object *object) {
  rn_gl_resource *self = (rn_gl_resource *)object;
  rn_context *context = self->resource.context;
  rein_status status = unregister(self);
  rn_free(self);
  return rn_context_finish(context, status);
}

static void describe(rn_object *object, rn_text *text) {
  rn_gl_resource *self = (rn_gl_resource *)object;
  RN_LOCKED(&self->lock);
  rn_text_printf(text, "OpenGL's %s %u, %smapped, on %s", noun_for(self->target), self->name,
                 self->is_mapped ? "" : "not ", self->resource.context->device->name);
}

static const rn_class resource_class = {.kind = RN_KIND_gl_resource,
                                        .destroy = destroy,
                                        .describe = describe,
                                        .settle = rn_resource_settle};

static rein_status destroy_window(rn_object *object) {
  window *self = (window *)object;
  rn_gl_resource *source = self->source;
  rn_resource_stamp(&source->resource, rn_resource_usage(&self->resource));
  if (self->is_counted) source->windows--;
  rn_free(self);
  return RN_RELEASE(source);
}

static const rn_class buffer_class = {.kind = RN_KIND_buffer,
                                      .destroy = destroy_window,
                                      .describe = rn_buffer_describe,
                                      .settle = rn_buffer_settle};
static const rn_class array_class = {.kind = RN_KIND_array,
                                     .destroy = destroy_window,
                                     .describe = rn_array_describe,
                                     .settle = rn_resource_settle};

static rein_status check_desc(const rein_gl_desc *desc) {
  if (desc->flags != REIN_GL_READ_ONLY &&
      desc->flags & ~(unsigned)(REIN_GL_WRITE_DISCARD | REIN_GL_SURFACE))
    return INVALID("0x%x is not a set of OpenGL flags; REIN_GL_READ_ONLY goes with no other",
                   desc->flags);
  if (!desc->name) return INVALID("`name` is 0, which is no OpenGL object's");
  switch (desc->target) {
  case 0:
    return desc->flags & REIN_GL_SURFACE
               ? INVALID("REIN_GL_SURFACE is for a texture; set its `target`")
               : REIN_OK;
  case TEXTURE_2D:
  case TEXTURE_3D:
  case TEXTURE_RECTANGLE:
  case TEXTURE_CUBE_MAP:
  case TEXTURE_2D_ARRAY:
  case RENDERBUFFER: return REIN_OK;
  default:
    return INVALID("`target` is 0x%x; use 0 for any buffer, or else GL_TEXTURE_2D, _3D, _2D_ARRAY, "
                   "_RECTANGLE or _CUBE_MAP, or GL_RENDERBUFFER",
                   desc->target);
  }
}

/* The driver's statuses say little here: a buffer with no storage is out of memory, for one. */
static rein_status explain_refusal(const rein_gl_desc *object, rein_status status) {
  rn_error_prefix("cannot register OpenGL's %s %u: ", noun_for(object->target), object->name);
  if (status == REIN_ERROR_INVALID_HANDLE)
    rn_error_append("; the current OpenGL context has none of that name");
  if (status == REIN_ERROR_OUT_OF_MEMORY && !object->target)
    rn_error_append("; it must have storage already, as from glBufferData");
  if (status == REIN_ERROR_INVALID_VALUE)
    rn_error_append("; its OpenGL context must be current%s",
                    object->target
                        ? ", and it must have storage of 1, 2 or 4 channels that is not SNORM, "
                          "packed, compressed, multisampled or for depth"
                        : "");
  return explain(status);
}

rein_status rein_gl_register(rein_context context, const rein_gl_desc *desc,
                             rein_gl_resource *resource) {
  RN_OUTPUT(resource);
  RN_REQUIRE(desc);
  RN_DESCRIPTOR(rein_gl_desc, object, desc);
  REIN_TRY(check_desc(&object));
  RN_PIN(context, owner, context);
  RN_OWNED rn_gl_resource *self = NULL;
  RN_ENTER(owner);
  REIN_TRY(rn_require_feature(owner->device, REIN_FEATURE_OPENGL));
  if (!(self = rn_alloc(sizeof *self))) return rn_fail_memory();
  rn_resource_init(&self->resource, &resource_class, owner);
  self->name = object.name;
  self->target = object.target;
  self->flags = object.flags;
  self->lock = (rn_mutex)RN_MUTEX_INIT;
  REIN_TRY(rn_object_set_label(&self->object, object.label));
  rn_cu_graphics raw;
  rein_status status =
      object.target ? RN_CALL(owner, cuGraphicsGLRegisterImage, &raw, object.name, object.target,
                              object.flags)
                    : RN_CALL(owner, cuGraphicsGLRegisterBuffer, &raw, object.name, object.flags);
  if (status != REIN_OK) return explain_refusal(&object, status);
  self->raw = raw;
  return RN_PUBLISH(RN_RETAIN(self), resource);
}

static rein_status check_stream(const rn_gl_resource *self, const rn_work *work) {
  REIN_TRY(rn_same_context(&self->object, self->resource.context, work->stream->context));
  return rn_work_refuse_capture(work, "mapping or unmapping an OpenGL object",
                                "do that outside the capture");
}

/* The lock is held for these two. */
static rein_status map(rn_gl_resource *self, const rn_work *work) {
  rn_context *context = self->resource.context;
  unsigned timeline = work->stream->tracked.timeline;
  REIN_TRY(explain(RN_CALL(context, cuGraphicsMapResources, 1, &self->raw, work->stream->raw)));
  self->is_mapped = true;
  self->mapping =
      (rn_usage){RN_TIMELINE_BIT(timeline), rn_timeline_note_use(rn_tracker_of(context), timeline)};
  rn_resource_stamp(&self->resource, self->mapping);
  return REIN_OK;
}

static rein_status unmap(rn_gl_resource *self, const rn_work *work) {
  rn_context *context = self->resource.context;
  const rn_stream *stream = work->stream;
  rn_usage elsewhere = rn_resource_usage(&self->resource);
  if (stream->tracked.timeline != RN_CONTEXT_TIMELINE)
    elsewhere.timelines &= ~RN_TIMELINE_BIT(stream->tracked.timeline);
  REIN_TRY(rn_usage_precede(context, elsewhere, stream->raw));
  REIN_TRY(explain(RN_CALL(context, cuGraphicsUnmapResources, 1, &self->raw, stream->raw)));
  self->is_mapped = false;
  /* All of that work now comes before this stream's, so later frames need not wait for it again. */
  atomic_store(&self->resource.timelines, 0);
  rn_work_stamp(work, &self->resource);
  return REIN_OK;
}

typedef struct request {
  const rn_class *type;
  uint32_t level, layer;
} request;

static rein_status look_through(window *self, request wanted) {
  const rn_gl_resource *source = self->source;
  rn_context *context = source->resource.context;
  if (wanted.type == &buffer_class) {
    rn_cu_address address;
    size_t size;
    REIN_TRY(RN_CALL(context, cuGraphicsResourceGetMappedPointer, &address, &size, source->raw));
    rn_buffer_place(&self->buffer, REIN_MEMORY_DEVICE, address, size);
    self->buffer.read_only = source->flags & REIN_GL_READ_ONLY;
    return REIN_OK;
  }
  rn_cu_array raw;
  rein_status status = RN_CALL(context, cuGraphicsSubResourceGetMappedArray, &raw, source->raw,
                               wanted.layer, wanted.level);
  if (status == REIN_ERROR_INVALID_VALUE)
    rn_error_prefix("%s has no level %u of layer %u: ", RN_NAME(source), wanted.level,
                    wanted.layer);
  REIN_TRY(status);
  REIN_TRY(rn_array_adopt(&self->array, raw));
  self->array.read_only = source->flags & REIN_GL_READ_ONLY;
  if (source->flags & REIN_GL_SURFACE) self->array.flags |= REIN_ARRAY_SURFACE;
  return REIN_OK;
}

static rein_status open_window(window *self, const rn_work *work, request wanted) {
  rn_gl_resource *source = self->source;
  RN_LOCKED(&source->lock);
  bool was_mapped = source->is_mapped;
  if (!was_mapped) REIN_TRY(map(source, work));
  rein_status status = look_through(self, wanted);
  if (status != REIN_OK) return was_mapped ? status : RN_AND_THEN(status, unmap(source, work));
  self->resource.inherited = source->mapping;
  rn_resource_stamp(&self->resource, source->mapping);
  self->is_counted = true;
  source->windows++;
  return REIN_OK;
}

static rein_status map_window(rein_gl_resource resource, rein_stream stream, request wanted,
                              uint64_t *id) {
  RN_PIN(gl_resource, source, resource);
  RN_PIN(stream, queue, stream);
  RN_OWNED window *self = NULL;
  RN_WORK(work, queue);
  REIN_TRY(check_stream(source, &work));
  if (source->target && wanted.type == &buffer_class)
    return RN_FAIL(REIN_ERROR_NOT_MAPPED_AS_POINTER, "%s is a texture; use rein_gl_map_array",
                   RN_NAME(source));
  if (!source->target && wanted.type == &array_class)
    return RN_FAIL(REIN_ERROR_NOT_MAPPED_AS_ARRAY, "%s is a buffer; use rein_gl_map_buffer",
                   RN_NAME(source));
  if (!(self = rn_alloc(sizeof *self))) return rn_fail_memory();
  rn_resource_inherit(&self->resource, wanted.type, queue->context, (rn_usage){0});
  self->source = RN_RETAIN(source);
  REIN_TRY(open_window(self, &work, wanted));
  return rn_handle_create(&RN_RETAIN(self)->object, id);
}

rein_status rein_gl_map_buffer(rein_gl_resource resource, rein_stream stream, rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  return map_window(resource, stream, (request){.type = &buffer_class}, &buffer->id);
}

rein_status rein_gl_map_array(rein_gl_resource resource, rein_stream stream, uint32_t level,
                              uint32_t layer, rein_array *array) {
  RN_OUTPUT(array);
  return map_window(resource, stream, (request){&array_class, level, layer}, &array->id);
}

rein_status rein_gl_unmap(rein_gl_resource resource, rein_stream stream) {
  RN_PIN(gl_resource, self, resource);
  RN_PIN(stream, queue, stream);
  if (!rn_in_callback) rn_destroy_postponed(); /* a callback may have released a window */
  RN_WORK(work, queue);
  REIN_TRY(check_stream(self, &work));
  RN_LOCKED(&self->lock);
  if (!self->is_mapped) return RN_FAIL(REIN_ERROR_NOT_MAPPED, "%s is not mapped", RN_NAME(self));
  if (self->windows)
    return RN_FAIL(REIN_ERROR_ILLEGAL_STATE,
                   "%s still has %s; release that first, and any view, texture, surface or graph "
                   "that holds it",
                   RN_NAME(self), self->target ? "an array" : "a buffer");
  return unmap(self, &work);
}

rein_status rein_gl_resource_raw(rein_gl_resource resource, void **raw) {
  RN_OUTPUT(raw);
  RN_PIN(gl_resource, self, resource);
  REIN_TRY(rn_context_check(self->resource.context));
  *raw = self->raw;
  return REIN_OK;
}
