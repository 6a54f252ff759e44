/* The rings of pinned memory that a context lends to its transfers. */
#include "memory/transfer/staging.h"

#include "base/alloc.h"
#include "base/process.h"
#include "memory/pool/backing.h"
#include "memory/transfer/pipeline.h"

/* Transfers beyond these at one time go through the driver; the bus is full by then anyway. */
#define MOST_RINGS 4
#define SMALLEST_STAGED (2 * RN_MIB)

typedef struct staging {
  rn_attachment attachment;
  rn_context *context;
  atomic_bool lent[MOST_RINGS];
  rn_ring rings[MOST_RINGS]; /* each is pinned when it is first lent */
} staging;

static rein_status create_ring(rn_context *context, rn_ring *ring) {
  for (size_t i = 0; i < RN_RING_BATCHES; i++)
    if (!ring->passed[i])
      REIN_TRY(RN_CALL(context, cuEventCreate, &ring->passed[i], RN_CU_EVENT_DISABLE_TIMING));
  rn_cu_address address = (uintptr_t)ring->memory;
  if (!address) REIN_TRY(rn_memory_allocate(context, REIN_MEMORY_PINNED, RN_RING_BYTES, &address));
  ring->memory = (char *)(uintptr_t)address;
  return REIN_OK;
}

/* A failure is no error: the driver makes the copy instead. */
static bool try_to_create_ring(rn_context *context, rn_ring *ring) {
  RN_DIVERTED(attempt);
  return create_ring(context, ring) == REIN_OK;
}

static rein_status destroy_ring(rn_context *context, rn_ring *ring) {
  rein_status status =
      ring->memory ? rn_memory_free(context, REIN_MEMORY_PINNED, (uintptr_t)ring->memory) : REIN_OK;
  for (size_t i = 0; i < RN_RING_BATCHES; i++)
    if (ring->passed[i])
      status = RN_AND_THEN(status, RN_DISPOSE(context, cuEventDestroy, ring->passed[i]));
  *ring = (rn_ring){0};
  return status;
}

/* Frees the rings that no transfer is using. */
static rein_status trim(rn_attachment *attachment) {
  staging *self = (staging *)attachment;
  rein_status status = REIN_OK;
  for (size_t i = 0; i < MOST_RINGS; i++) {
    if (atomic_exchange(&self->lent[i], true)) continue;
    status = RN_AND_THEN(status, destroy_ring(self->context, &self->rings[i]));
    atomic_store(&self->lent[i], false);
  }
  return status;
}

static rein_status destroy(rn_attachment *attachment) {
  rein_status status = trim(attachment);
  rn_free(attachment);
  return status;
}

static rn_attachment *create(rn_context *context) {
  static const rn_attachment_class type = {.trim = trim, .destroy = destroy};
  staging *self = rn_alloc(sizeof *self);
  if (!self) return NULL;
  self->attachment.type = &type;
  self->context = context;
  return &self->attachment;
}

bool rn_staging_pays(const rn_buffer *buffer, size_t size) {
  return size >= SMALLEST_STAGED &&
         !buffer->resource.context->driver->capabilities.shares_host_memory &&
         buffer->kind == REIN_MEMORY_DEVICE && rn_cpu_allowance() > 1;
}

rein_status rn_staging_run(rn_work *work, const rn_host_transfer *transfer, bool *done) {
  rn_context *context = work->stream->context;
  rn_attachment *attachment;
  REIN_TRY(rn_context_attachment(context, RN_ATTACHMENT_STAGING, create, &attachment));
  staging *self = (staging *)attachment;
  /* First, so that no thread spins, and no ring is held, behind a long kernel. */
  REIN_TRY(rn_work_wait(work));

  size_t index = 0;
  while (index < MOST_RINGS && atomic_exchange(&self->lent[index], true))
    index++;
  if (index == MOST_RINGS) return REIN_OK;
  *done = try_to_create_ring(context, &self->rings[index]);
  rein_status status =
      *done ? rn_pipeline_run(work->stream, &self->rings[index], transfer) : REIN_OK;
  atomic_store(&self->lent[index], false);
  return status;
}
