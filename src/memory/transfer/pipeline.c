/* Progress is counted in slices. Any thread copies a slice between the caller's memory and the
 * ring. Only the caller talks to the driver, in batches of slices, so no thread waits for the
 * driver's locks. An upload's bus follows the host threads; a download's threads follow the bus. */
#include "memory/transfer/pipeline.h"

#include "base/bulk_copy.h"
#include "base/process.h"
#include "base/workers.h"

#define SLICE (64 * RN_KIB)
#define RING_SLICES (RN_RING_BYTES / SLICE)
/* Each batch costs the bus a few microseconds, but the first and the last overlap with nothing. */
#define SMALLEST_BATCH (512 * RN_KIB / SLICE)
#define LARGEST_BATCH (4 * RN_MIB / SLICE)
/* Enough to keep the bus busy, and few enough that slices gather into large batches meanwhile. */
#define MOST_UPLOADS_IN_FLIGHT 3
#define BYTES_PER_THREAD (512 * RN_KIB)
#define MOST_THREADS 12

enum { PAST_THE_CACHE, THROUGH_THE_CACHE };

typedef struct pipeline {
  rn_host_transfer transfer;
  size_t slices;
  const rn_ring *ring;
  unsigned stores;

  _Alignas(RN_CACHE_LINE) _Atomic size_t claimed;   /* by host threads */
  _Alignas(RN_CACHE_LINE) _Atomic size_t claimable; /* what the bus's progress allows them */
  atomic_bool failed;
  _Alignas(RN_CACHE_LINE) _Atomic size_t latest_copied[RING_SLICES]; /* 1 + that slice */

  /* The caller's alone: */
  _Alignas(RN_CACHE_LINE) rn_stream *stream;
  size_t copied; /* every slice before this one */
  size_t sent, arrived;
  size_t batches_sent, batches_arrived, batch_ends[RN_RING_BATCHES];
  rein_status status;
} pipeline;

static char *in_ring(const pipeline *self, size_t slice) {
  return self->ring->memory + slice % RING_SLICES * SLICE;
}

static size_t bytes_between(const pipeline *self, size_t first, size_t end) {
  return RN_MIN(end * SLICE, self->transfer.size) - first * SLICE;
}

/* False if there is none to copy just now. */
static bool copy_a_slice(pipeline *self) {
  size_t slice = atomic_load(&self->claimed);
  do {
    if (slice >= atomic_load(&self->claimable)) return false;
  } while (!atomic_compare_exchange_weak(&self->claimed, &slice, slice + 1));

  char *host = (char *)self->transfer.host + slice * SLICE, *pinned = in_ring(self, slice);
  bool upload = self->transfer.upload;
  size_t size = bytes_between(self, slice, slice + 1);
  if (self->stores == THROUGH_THE_CACHE)
    memcpy(pinned, host, size);
  else
    rn_bulk_copy(upload ? pinned : host, upload ? host : pinned, size);
  atomic_store(&self->latest_copied[slice % RING_SLICES], slice + 1);
  return true;
}

static void help(pipeline *self) {
  while (atomic_load(&self->claimed) < self->slices && !atomic_load(&self->failed))
    if (!copy_a_slice(self)) rn_thread_yield();
}

/* Each gives how many of the `left` slices to send now, or 0 to wait for more. */
static size_t upload_batch(const pipeline *self, size_t left) {
  size_t ready = RN_MIN(self->copied - self->sent, left);
  bool worth_it = ready >= RN_MIN(SMALLEST_BATCH, left) &&
                  self->batches_sent - self->batches_arrived < MOST_UPLOADS_IN_FLIGHT;
  return worth_it ? RN_MIN(ready, LARGEST_BATCH) : 0;
}

/* Small at the start, when the threads have nothing yet, and at the end, when the bus is idle. */
static size_t download_batch(const pipeline *self, size_t left) {
  size_t wanted = RN_MAX(RN_MIN((self->slices - self->sent) / 4, self->sent), SMALLEST_BATCH);
  wanted = RN_MIN(wanted, RN_MIN(LARGEST_BATCH, left));
  bool has_room = self->sent + wanted <= self->copied + RING_SLICES &&
                  self->batches_sent - self->batches_arrived < RN_RING_BATCHES;
  return has_room ? wanted : 0;
}

static size_t next_batch(const pipeline *self) {
  size_t before_wrapping =
      RN_MIN(self->slices - self->sent, RING_SLICES - self->sent % RING_SLICES);
  return (self->transfer.upload ? upload_batch : download_batch)(self, before_wrapping);
}

static rein_status send_batches(pipeline *self) {
  rn_context *context = self->stream->context;
  rn_cu_stream stream = self->stream->raw;
  for (size_t count; (count = next_batch(self)) > 0;) {
    rn_cu_address device = self->transfer.device + self->sent * SLICE;
    char *pinned = in_ring(self, self->sent);
    size_t size = bytes_between(self, self->sent, self->sent + count),
           batch = self->batches_sent++ % RN_RING_BATCHES;
    REIN_TRY(self->transfer.upload
                 ? RN_CALL(context, cuMemcpyHtoDAsync, device, pinned, size, stream)
                 : RN_CALL(context, cuMemcpyDtoHAsync, pinned, device, size, stream));
    REIN_TRY(RN_CALL(context, cuEventRecord, self->ring->passed[batch], stream));
    self->batch_ends[batch] = self->sent += count;
  }
  return REIN_OK;
}

static rein_status note_arrivals(pipeline *self) {
  for (bool passed = true; passed && self->batches_arrived < self->batches_sent;) {
    size_t batch = self->batches_arrived % RN_RING_BATCHES;
    REIN_TRY(RN_QUERY(self->stream->context, cuEventQuery, self->ring->passed[batch], &passed));
    if (!passed) break;
    self->arrived = self->batch_ends[batch];
    self->batches_arrived++;
    atomic_store(&self->claimable,
                 RN_MIN(self->slices, self->arrived + (self->transfer.upload ? RING_SLICES : 0)));
  }
  return REIN_OK;
}

static rein_status steer(pipeline *self) {
  while (self->arrived < self->slices) {
    while (atomic_load(&self->latest_copied[self->copied % RING_SLICES]) == self->copied + 1)
      self->copied++;
    REIN_TRY(note_arrivals(self));
    REIN_TRY(send_batches(self));
    if (!copy_a_slice(self)) rn_thread_yield();
  }
  return REIN_OK;
}

static void take_part(void *argument, unsigned index) {
  pipeline *self = argument;
  if (index == 0 && (self->status = steer(self)) != REIN_OK) atomic_store(&self->failed, true);
  help(self);
}

rein_status rn_pipeline_run(rn_stream *stream, rn_ring *ring, const rn_host_transfer *transfer) {
  bool competes = transfer->upload && transfer->size >= RN_LONG_UPLOAD;
  uint64_t start = rn_now_ns();
  pipeline self = {.transfer = *transfer,
                   .slices = (transfer->size + SLICE - 1) / SLICE,
                   .ring = ring,
                   .stores = competes ? rn_ab_test_pick(&ring->long_uploads) : PAST_THE_CACHE,
                   .stream = stream};
  if (transfer->upload) atomic_init(&self.claimable, RN_MIN(self.slices, RING_SLICES));
  self.status = send_batches(&self); /* a download gets going while the threads wake */
  size_t threads =
      RN_MIN(RN_MIN(rn_cpu_allowance(), MOST_THREADS), transfer->size / BYTES_PER_THREAD);
  if (self.status == REIN_OK) rn_parallel((unsigned)threads, take_part, &self);
  /* The ring must not be reused while the bus has it. */
  if (self.status != REIN_OK)
    stream->context->driver->cuStreamSynchronize(stream->raw);
  else if (competes)
    rn_ab_test_record(&ring->long_uploads, self.stores,
                      (double)(rn_now_ns() - start) / (double)transfer->size);
  return self.status;
}
