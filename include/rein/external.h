/** @file
 * Memory, images and semaphores that Vulkan, or another API, has exported. rein links no such API.
 *
 * Find the device that it runs on with rein_device_find_uuid(). An import gives the driver's status
 * if the device refuses the object. Windows handles are built, but have never been tried.
 *
 * The CPU device takes any file that can be mapped for writing, such as a memfd, on Linux alone. An
 * image there has nothing between its rows, slices or levels, except that each level starts a
 * multiple of 16 bytes in. A semaphore is the file's first 64-bit word, which for a binary one is 0
 * or 1.
 */
#ifndef REIN_EXTERNAL_H
#define REIN_EXTERNAL_H

#include "texture.h"

/** A flag that does not suit what is being imported is REIN_ERROR_INVALID_VALUE. */
typedef uint32_t rein_external_flags;
enum {
  REIN_EXTERNAL_DEFAULT = 0,
  REIN_EXTERNAL_DEDICATED = 1,        /**< The memory is a dedicated allocation. */
  REIN_EXTERNAL_COLOR_ATTACHMENT = 2, /**< The other API can render to the image. */
  REIN_EXTERNAL_TIMELINE = 4,  /**< The semaphore counts. Needs REIN_FEATURE_TIMELINE_SEMAPHORES. */
  REIN_EXTERNAL_WIN32_KMT = 8, /**< `win32_handle` is a global share handle, and not an NT one. */
};

/** The descriptor or handle is of the kind that Vulkan calls opaque. It stays yours, and may be
 * closed at once; but a KMT handle keeps nothing alive. One that is not open, or is another
 * system's, is REIN_ERROR_INVALID_VALUE.
 */
typedef struct rein_external_desc {
  uint32_t struct_size;
  rein_external_flags flags;
  int32_t fd;         /**< On Linux. */
  uint32_t reserved;  /**< Zero. */
  void *win32_handle; /**< On Windows. */
  uint64_t size;   /**< Of memory, the whole allocation's, which is not 0. Zero for a semaphore. */
  uint64_t offset; /**< Where in that the buffer or the image is bound. */
} rein_external_desc;
#define REIN_EXTERNAL(...) REIN_DESCRIPTOR(rein_external_desc, __VA_ARGS__)

/** A device buffer over the memory from `offset` to its end. Needs REIN_FEATURE_EXTERNAL_MEMORY. An
 * offset past the end is REIN_ERROR_OUT_OF_BOUNDS. */
REIN_CHECKED rein_status rein_buffer_import_external(rein_context context,
                                                     const rein_external_desc *external,
                                                     rein_buffer *buffer);

/** An array over an image with optimal tiling. `desc` is checked as by rein_array_create(), and
 * must say what the exporter made: its format, size, layers and levels, and REIN_ARRAY_SURFACE for
 * a storage image. Needs REIN_FEATURE_EXTERNAL_MEMORY. An image whose elements do not fit the
 * memory is REIN_ERROR_OUT_OF_BOUNDS.
 */
REIN_CHECKED rein_status rein_array_import_external(rein_context context,
                                                    const rein_external_desc *external,
                                                    const rein_array_desc *desc, rein_array *array);

/** A binary or a timeline semaphore. Needs REIN_FEATURE_EXTERNAL_SEMAPHORES. A GPU may not notice
 * that the descriptor is the other kind's, or memory's. */
REIN_CHECKED rein_status rein_semaphore_import(rein_context context,
                                               const rein_external_desc *external,
                                               rein_semaphore *semaphore);

/** Queues a signal behind the stream's work. A timeline semaphore is set to `value`, which must be
 * above its present one. For a binary one, a `value` other than 0 is REIN_ERROR_INVALID_VALUE.
 * Another context's stream is REIN_ERROR_INVALID_CONTEXT, and a capturing one
 * REIN_ERROR_STREAM_CAPTURE_UNSUPPORTED.
 */
REIN_CHECKED rein_status rein_stream_signal_semaphore(rein_stream stream, rein_semaphore semaphore,
                                                      uint64_t value);

/** Makes later work on the stream wait until a timeline semaphore has reached `value`, or until a
 * binary one is signalled, which this then undoes. A binary semaphore's signal must have been
 * submitted already. Errors as rein_stream_signal_semaphore().
 */
REIN_CHECKED rein_status rein_stream_wait_semaphore(rein_stream stream, rein_semaphore semaphore,
                                                    uint64_t value);

/** The driver's CUexternalSemaphore, valid while the semaphore lives. It has the same effect as
 * rein_buffer_raw(). */
REIN_CHECKED rein_status rein_semaphore_raw(rein_semaphore semaphore, void **raw);

#endif
