/** @file
 * OpenGL's buffers and textures, which kernels can use while they are mapped. rein does not link
 * OpenGL.
 *
 * Register an object once, and then map and unmap it for each frame. All of that, and the last
 * release of a resource or of what is mapped from it, must happen while the object's OpenGL context
 * is current. Otherwise it is REIN_ERROR_INVALID_GRAPHICS_CONTEXT, or for registering may be
 * REIN_ERROR_INVALID_VALUE. That release waits for the resource's queued work.
 *
 * Mapping and unmapping may wait for OpenGL. On another context's stream they are
 * REIN_ERROR_INVALID_CONTEXT, and on a capturing one REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
#ifndef REIN_OPENGL_H
#define REIN_OPENGL_H

#include "handle.h"

typedef uint32_t rein_gl_flags;
enum {
  REIN_GL_DEFAULT = 0,
  REIN_GL_READ_ONLY =
      1, /**< Nothing will write to it while it is mapped. It goes with no other flag. */
  REIN_GL_WRITE_DISCARD = 2, /**< Each mapping will write all of it and read none. */
  REIN_GL_SURFACE = 4,       /**< Surfaces can be made of the texture's arrays. */
};

typedef struct rein_gl_desc {
  uint32_t struct_size;
  rein_gl_flags flags;
  uint32_t name; /**< OpenGL's name for the object, which has its storage already. */
  /** 0 for a buffer; or GL_TEXTURE_2D, _3D, _2D_ARRAY, _RECTANGLE or _CUBE_MAP, or GL_RENDERBUFFER.
   */
  uint32_t target;
  const char *label; /**< Copied. */
} rein_gl_desc;
#define REIN_GL(...) REIN_DESCRIPTOR(rein_gl_desc, __VA_ARGS__)

/** Registers an object, which must outlive the resource and keep its storage. A texture has 1, 2 or
 * 4 channels, and is not SNORM, packed, compressed, multisampled or for depth. Needs
 * REIN_FEATURE_OPENGL, but the descriptor is checked first on every device: a broken rule is
 * REIN_ERROR_INVALID_VALUE. An object that the driver refuses gives the driver's status.
 */
REIN_CHECKED rein_status rein_gl_register(rein_context context, const rein_gl_desc *desc,
                                          rein_gl_resource *resource);

/** Maps the resource, unless it is mapped, and gives a buffer over it. Work on that, on any stream,
 * follows the OpenGL commands issued before the mapping. OpenGL must leave the object alone until
 * rein_gl_unmap(). A texture is REIN_ERROR_NOT_MAPPED_AS_POINTER. A failure leaves it mapped only
 * if it was.
 */
REIN_CHECKED rein_status rein_gl_map_buffer(rein_gl_resource resource, rein_stream stream,
                                            rein_buffer *buffer);

/** The same for one level of a texture, and one layer or face, each 0 if it has no others.
 * rein_array_get_desc() gives the array's format and size. A buffer is
 * REIN_ERROR_NOT_MAPPED_AS_ARRAY. A level or a layer that it lacks is REIN_ERROR_INVALID_VALUE, but
 * where a texture has several levels, the driver also gives the smaller ones that OpenGL does not
 * use. */
REIN_CHECKED rein_status rein_gl_map_array(rein_gl_resource resource, rein_stream stream,
                                           uint32_t level, uint32_t layer, rein_array *array);

/** Gives the object back to OpenGL, whose later commands follow the work on this stream, and the
 * work on its buffers and arrays on any other.
 *
 * - REIN_ERROR_ILLEGAL_STATE: one of those is still alive. Release them first, and any view,
 * texture, surface or graph that holds one.
 * - REIN_ERROR_NOT_MAPPED: it is not mapped.
 */
REIN_CHECKED rein_status rein_gl_unmap(rein_gl_resource resource, rein_stream stream);

/** The driver's CUgraphicsResource, valid while the resource lives. Leave mapping and unmapping it
 * to rein. */
REIN_CHECKED rein_status rein_gl_resource_raw(rein_gl_resource resource, void **raw);

#endif
