/* rein_buffer_create_pitched(). The pools serve it, which cuMemAllocPitch would bypass. */
#include <rein/pitched.h>

#include "memory/buffer.h"
#include "memory/extent.h"
#include "memory/pool/heap.h"
#include "object/descriptor.h"

#define PITCH_ALIGNMENT 512

/* What a texture needs beyond the alignment that every buffer has. */
static rein_status find_padding(rein_stream stream, size_t *padding) {
  RN_PIN(stream, queue, stream);
  REIN_TRY(rn_context_check(queue->context));
  const rn_device *device = queue->context->device;
  int alignment;
  REIN_TRY(RN_DEVICE_CALL(device, cuDeviceGetAttribute, &alignment,
                          RN_CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, device->raw));
  *padding = (size_t)RN_MAX(alignment, RN_HEAP_ALIGNMENT) - RN_HEAP_ALIGNMENT;
  return REIN_OK;
}

static rein_status create_aligned(rein_stream stream, size_t size, const rein_buffer_desc *desc,
                                  rein_buffer *buffer) {
  size_t padding = 0;
  /* Growable and shareable buffers start on a page. */
  if (size > 0 && !desc->max_size && !desc->flags) REIN_TRY(find_padding(stream, &padding));
  if (padding == 0) return rein_buffer_create(stream, size, desc, buffer);

  REIN_SCOPED(rein_buffer, padded);
  REIN_TRY(rein_buffer_create(stream, size + padding, desc, &padded));
  RN_PIN(buffer, whole, padded);
  size_t offset = rn_align_up(whole->address, padding + RN_HEAP_ALIGNMENT) - whole->address;
  return rn_buffer_publish_view(whole, offset, size, desc->label, buffer);
}

rein_status rein_buffer_create_pitched(rein_stream stream, size_t width, size_t rows,
                                       const rein_buffer_desc *desc, rein_buffer *buffer,
                                       size_t *pitch) {
  RN_SET(pitch, 0);
  RN_OUTPUT(buffer);
  RN_REQUIRE(pitch);
  RN_DESCRIPTOR(rein_buffer_desc, options, desc);
  options.struct_size = sizeof options;
  size_t row = rn_align_up(width, PITCH_ALIGNMENT), size = rn_reach(0, rows, row);
  if (row < width || size > PTRDIFF_MAX)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the size of %zu rows of %zu bytes overflows", rows,
                   width);
  REIN_TRY(create_aligned(stream, size, &options, buffer));
  *pitch = row;
  return REIN_OK;
}
