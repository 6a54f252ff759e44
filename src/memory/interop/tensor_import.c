/* DLPack tensors as buffers. */
#include "base/alloc.h"
#include "memory/buffer.h"
#include "memory/interop/tensor.h"
#include "memory/pointer.h"
#include "object/descriptor_output.h"
#include "runtime/tracking/deferred_free.h"

/* A tensor of either version: at most one is set. */
typedef struct managed {
  rn_dl_versioned *versioned;
  rn_dl_legacy *legacy;
} managed;

typedef struct borrowed {
  union {
    rn_object object;
    rn_buffer buffer;
  };
  managed tensor;
  rn_buffer *pinning; /* a reference to the registered buffer, if rein pinned the memory */
  rn_link link;       /* in `pinners`, if so */
} borrowed;

/* Memory can be pinned only once, so tensors over the same host memory share its pinning. */
static rn_link pinners = {&pinners, &pinners};
static rn_mutex pinners_lock = RN_MUTEX_INIT;

static rein_status dispose(rn_resource *resource) {
  managed tensor = ((borrowed *)resource)->tensor;
  rn_free(resource);
  if (tensor.versioned && tensor.versioned->deleter) tensor.versioned->deleter(tensor.versioned);
  if (tensor.legacy && tensor.legacy->deleter) tensor.legacy->deleter(tensor.legacy);
  return REIN_OK;
}

static rein_status destroy(rn_object *object) {
  borrowed *self = (borrowed *)object;
  rn_resource *resource = &self->buffer.resource;
  if (!self->pinning) return rn_defer_free(resource, dispose, self->buffer.size);

  /* The pinning holds the context, so it cannot wait among that context's deferred frees. */
  rn_context *context = resource->context;
  rein_status status = rn_resource_synchronize(resource);
  rn_lock(&pinners_lock);
  rn_list_remove(&self->link);
  rn_unlock(&pinners_lock);
  status = RN_AND_THEN(status, RN_RELEASE(self->pinning));
  dispose(resource);
  return rn_context_finish(context, status);
}

static const rn_class borrowed_class = {.kind = RN_KIND_buffer,
                                        .runs_user_code = true,
                                        .destroy = destroy,
                                        .describe = rn_buffer_describe,
                                        .settle = rn_buffer_settle};

/* `memory` contains `start`. */
static void place_in(borrowed *self, const rn_buffer *memory, uintptr_t start, size_t size) {
  uintptr_t offset = start - (memory->host ? (uintptr_t)memory->host : memory->address);
  rn_buffer_place(&self->buffer, memory->kind, memory->address + offset, size);
  if (memory->host) self->buffer.host = (void *)start;
}

static void use_pinning(borrowed *self, rn_buffer *pinning, uintptr_t start, size_t size) {
  self->pinning = RN_RETAIN(pinning);
  place_in(self, pinning, start, size);
  self->buffer.read_only = pinning->read_only;
  rn_list_append(&pinners, &self->link);
}

static bool share_pinning(borrowed *self, uintptr_t start, size_t size) {
  RN_LOCKED(&pinners_lock);
  RN_LIST_EACH (borrowed, other, &pinners, link) {
    rn_buffer *pinning = other->pinning;
    uintptr_t offset = start - (uintptr_t)pinning->host;
    if (offset > pinning->size || size > pinning->size - offset) continue;
    if (rn_context_lost(pinning->resource.context)) continue;
    if (pinning->resource.context->driver != self->buffer.resource.context->driver) continue;
    use_pinning(self, pinning, start, size);
    return true;
  }
  return false;
}

static rein_status is_pageable(rn_context *context, uintptr_t start, size_t size, bool *pageable) {
  RN_ENTER(context);
  rn_pointer_attributes attributes;
  REIN_TRY(rn_pointer_query(context, start, &attributes));
  *pageable = !attributes.known;
  if (attributes.known && attributes.kind == REIN_MEMORY_PINNED &&
      size > rn_pointer_bytes_left(&attributes, start))
    return RN_FAIL(REIN_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
                   "only the start of the tensor's memory is pinned; import the whole array before "
                   "its parts");
  return REIN_OK;
}

/* Makes the memory reachable by the device, and places the buffer in it. */
static rein_status reach(borrowed *self, rein_context context, bool on_host, bool read_only,
                         uintptr_t start, size_t size) {
  bool pageable = false;
  if (on_host && size > 0) {
    if (share_pinning(self, start, size)) return REIN_OK;
    REIN_TRY(is_pageable(self->buffer.resource.context, start, size, &pageable));
  }
  REIN_SCOPED(rein_buffer, handle);
  REIN_TRY(pageable ? rein_buffer_register(context, (void *)start, size,
                                           read_only ? REIN_REGISTER_READ_ONLY : 0, &handle)
                    : rein_buffer_wrap(context, start, size, &handle));
  RN_PIN(buffer, memory, handle);
  if (!pageable) {
    rn_buffer_place(&self->buffer, memory->kind, memory->address, size);
    self->buffer.host = memory->host;
    return REIN_OK;
  }
  RN_LOCKED(&pinners_lock);
  use_pinning(self, memory, start, size);
  return REIN_OK;
}

static rein_status check_device(const rn_dl_tensor *tensor, const rn_device *device) {
  int32_t type = tensor->device_type;
  if (type == RN_DL_CPU || type == RN_DL_CUDA_HOST) return REIN_OK;
  if (type != RN_DL_CUDA && type != RN_DL_CUDA_MANAGED)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                   "the tensor is on DLPack device type %d, which is neither CUDA nor the host",
                   type);
  if (!device->driver->capabilities.shares_host_memory &&
      (type != RN_DL_CUDA || tensor->device_id == device->raw))
    return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_CONTEXT,
                 "the tensor is on gpu:%d, but the context is on %s; use a context of that GPU",
                 tensor->device_id, device->name);
}

static rein_status read_layout(const rn_dl_tensor *tensor, bool accept_strides,
                               rein_tensor_desc *layout, rn_tensor_span *span) {
  static const int64_t scalar[1]; /* a NULL shape would mean the default one */
  if (tensor->rank < 0)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the tensor has rank %d", tensor->rank);
  layout->dtype = REIN_DTYPE(tensor->code, (uint32_t)tensor->bits, (uint32_t)tensor->lanes);
  layout->rank = (uint32_t)tensor->rank;
  layout->shape = tensor->rank > 0 ? tensor->shape : scalar;
  layout->strides = tensor->strides;
  REIN_TRY(rn_tensor_measure(layout, span));
  layout->offset = span->before;
  if (span->row_major) layout->strides = NULL;
  if (span->row_major || accept_strides) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the tensor is not row-major with no gaps; make it "
                                           "contiguous, or pass a descriptor for its strides");
}

static rein_status borrow(rein_context context, managed whole, bool accept_strides,
                          rein_tensor_desc *layout, rein_buffer *buffer) {
  if (!whole.versioned && !whole.legacy)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "`tensor` is NULL");
  if (whole.versioned && whole.versioned->major != RN_DL_MAJOR_VERSION)
    return RN_FAIL(REIN_ERROR_NOT_SUPPORTED,
                   "the tensor is of DLPack %u.%u, and rein reads 1.x; one from a \"dltensor\" "
                   "capsule needs rein_buffer_from_dlpack_legacy",
                   whole.versioned->major, whole.versioned->minor);
  const rn_dl_tensor *tensor = whole.versioned ? &whole.versioned->tensor : &whole.legacy->tensor;
  rn_tensor_span span;
  RN_PIN(context, owner, context);
  REIN_TRY(check_device(tensor, owner->device));
  REIN_TRY(read_layout(tensor, accept_strides, layout, &span));
  uintptr_t first = (uintptr_t)tensor->data + tensor->byte_offset, start = first - span.before;
  if (span.size > 0 && (!tensor->data || start > first || start + span.size < start))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the tensor's elements, around %p, are not in memory",
                   tensor->data);

  RN_OWNED borrowed *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_resource_init(&self->buffer.resource, &borrowed_class, owner);
  bool on_host = tensor->device_type == RN_DL_CPU || tensor->device_type == RN_DL_CUDA_HOST;
  bool read_only = whole.versioned && whole.versioned->flags & RN_DL_READ_ONLY;
  REIN_TRY(reach(self, context, on_host, read_only, start, span.size));
  layout->read_only = self->buffer.read_only |= read_only;
  REIN_TRY(RN_PUBLISH(RN_RETAIN(self), buffer));
  self->tensor = whole; /* last, so that no failure calls the deleter */
  return REIN_OK;
}

static rein_status import(rein_context context, managed tensor, rein_tensor_desc *desc,
                          rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  rein_tensor_desc layout = {0};
  if (desc) REIN_TRY(RN_DESCRIPTOR_OUTPUT(desc, NULL));
  REIN_TRY(borrow(context, tensor, desc != NULL, &layout, buffer));
  return desc ? RN_DESCRIPTOR_OUTPUT(desc, &layout) : REIN_OK;
}

rein_status rein_buffer_from_dlpack(rein_context context, struct DLManagedTensorVersioned *tensor,
                                    rein_tensor_desc *desc, rein_buffer *buffer) {
  return import(context, (managed){.versioned = tensor}, desc, buffer);
}

rein_status rein_buffer_from_dlpack_legacy(rein_context context, struct DLManagedTensor *tensor,
                                           rein_tensor_desc *desc, rein_buffer *buffer) {
  return import(context, (managed){.legacy = tensor}, desc, buffer);
}
