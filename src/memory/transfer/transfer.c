/* rein_upload() and rein_download(): choosing how to move data to and from any host memory. */
#include <rein/copy.h>

#include "memory/buffer.h"
#include "memory/pointer.h"
#include "memory/transfer/staging.h"

/* The driver puts a pageable source up to this size in its command queue, and needs neither the
 * context nor a relaxed capture mode for that. */
#define LARGEST_INLINED (64 * RN_KIB)

RN_COLD static rein_status refuse_device_memory(rn_work *work, const void *host) {
  rn_pointer_attributes attributes;
  REIN_TRY(rn_scope_activate(&work->scope));
  REIN_TRY(rn_pointer_query(work->stream->context, (uintptr_t)host, &attributes));
  if (attributes.kind != REIN_MEMORY_DEVICE) return REIN_OK;
  return RN_FAIL(
      REIN_ERROR_INVALID_VALUE,
      "%p is device memory, not host memory; wrap it with rein_buffer_wrap and use rein_copy",
      host);
}

/* It asks for one attribute alone, since each is a twentieth of the cost of a small copy. */
RN_INLINE rein_status is_pageable(rn_work *work, const void *host, bool *pageable) {
  int attribute = RN_CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  REIN_TRY(
      RN_SUBMIT(work, cuPointerGetAttributes, 1, &attribute, &(void *){&type}, (uintptr_t)host));
  return (*pageable = type == 0) ? REIN_OK : refuse_device_memory(work, host);
}

static rein_status upload(rn_work *work, rn_buffer *buffer, const rn_host_transfer *transfer) {
  bool pageable, staged = false;
  if (transfer->size > LARGEST_INLINED || buffer->kind != REIN_MEMORY_DEVICE)
    REIN_TRY(rn_scope_activate(&work->scope));
  REIN_TRY(is_pageable(work, transfer->host, &pageable));
  if (pageable && transfer->size > LARGEST_INLINED && rn_staging_pays(buffer, transfer->size))
    REIN_TRY(rn_staging_run(work, transfer, &staged));
  if (staged) return REIN_OK;

  REIN_TRY(RN_SUBMIT(work, cuMemcpyHtoDAsync, transfer->device, transfer->host, transfer->size,
                     work->stream->raw));
  rn_work_stamp(work, buffer->owner);
  /* The driver has read a pageable source by now, but reads any other when the stream gets there.
   */
  return pageable ? REIN_OK : rn_work_wait(work);
}

static rein_status download(rn_work *work, rn_buffer *buffer, const rn_host_transfer *transfer) {
  rn_context *context = work->stream->context;
  bool pageable = false, staged = false;
  if (rn_staging_pays(buffer, transfer->size))
    REIN_TRY(is_pageable(work, transfer->host, &pageable));
  if (pageable) REIN_TRY(rn_staging_run(work, transfer, &staged));
  if (staged) return REIN_OK;

  if (transfer->size > 0)
    REIN_TRY(RN_CALL(context, cuMemcpyDtoHAsync, transfer->host, transfer->device, transfer->size,
                     work->stream->raw));
  rn_work_stamp(work, buffer->owner);
  return rn_work_wait(work);
}

rein_status rein_upload(rein_stream stream, rein_buffer buffer, size_t offset, const void *source,
                        size_t size) {
  if (size > 0) RN_REQUIRE(source);
  RN_PIN(stream, queue, stream);
  RN_PIN(buffer, target, buffer);
  RN_WORK_ADMITTED(work, queue);
  REIN_TRY(rn_buffer_check(target, queue->context, offset, size, RN_WRITE));
  REIN_TRY(
      rn_work_refuse_capture(&work, "rein_upload", "use rein_upload_async with a pinned buffer"));
  if (size == 0) return REIN_OK;
  REIN_TRY(rn_work_claim(&work, target->owner));
  return upload(&work, target,
                &(rn_host_transfer){true, (void *)source, target->address + offset, size});
}

rein_status rein_buffer_create_from(rein_stream stream, const void *source, size_t size,
                                    const rein_buffer_desc *desc, rein_buffer *buffer) {
  REIN_TRY(rein_buffer_create(stream, size, desc, buffer));
  rein_status status = rein_upload(stream, *buffer, 0, source, size);
  if (status != REIN_OK) rein_scope_exit(buffer);
  return status;
}

rein_status rein_buffer_create_zeroed(rein_stream stream, size_t size, const rein_buffer_desc *desc,
                                      rein_buffer *buffer) {
  REIN_TRY(rein_buffer_create(stream, size, desc, buffer));
  const uint32_t zero = 0;
  rein_status status =
      rein_fill(stream, *buffer, 0, &zero, size % sizeof zero ? 1 : sizeof zero, size);
  if (status != REIN_OK) rein_scope_exit(buffer);
  return status;
}

rein_status rein_download(rein_stream stream, void *destination, rein_buffer buffer, size_t offset,
                          size_t size) {
  if (size > 0) RN_REQUIRE(destination);
  RN_PIN(stream, queue, stream);
  RN_PIN(buffer, source, buffer);
  RN_WORK_UNFLUSHED(work, queue);
  REIN_TRY(rn_work_submit_held(&work));
  REIN_TRY(rn_buffer_check(source, queue->context, offset, size, RN_READ));
  REIN_TRY(rn_work_refuse_capture(&work, "rein_download",
                                  "use rein_download_async with a pinned buffer"));
  REIN_TRY(rn_work_claim(&work, source->owner));
  const rn_host_transfer transfer = {false, destination, source->address + offset, size};
  return rn_work_first_failure(&work, download(&work, source, &transfer));
}
