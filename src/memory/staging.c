#include "memory/staging.h"

#include "base/alloc.h"
#include "base/bulk_copy.h"
#include "base/process.h"
#include "base/workers.h"
#include "memory/backing.h"

#include <stdlib.h>
static size_t tune(const char *name, size_t fallback) {
  const char *v = getenv(name);
  return v ? (size_t)atol(v) : fallback;
}

/* A context pins at most MOST_STATIONS * SLOTS * SLOT_BYTES. */
#define MOST_STATIONS 16
#define SLOTS 2
#define SLOT_BYTES (4 * RN_MIB)
#define SMALLEST_PIECE (tune("T_MIN", 512) * RN_KIB)
#define SMALLEST_STAGED (2 * RN_MIB)

/* What one thread works with: while the bus has one slot, the thread has the other. */
typedef struct station {
  struct station *next;
  char *memory;
  rn_cu_event passed[SLOTS];
  rn_cu_stream own;
} station;

typedef struct staging {
  rn_attachment attachment;
  rn_context *context;
  rn_mutex lock;
  station *idle;
  station stations[MOST_STATIONS];
} staging;

typedef struct job {
  rn_transfer transfer;
  rn_stream *stream;
  size_t piece_size;
  int streaming, own_streams;
  station *stations[MOST_STATIONS];
  _Atomic size_t claimed; /* bytes that some thread has taken on */
  atomic_flag failed;
  rn_error_slot failure;
} job;

typedef struct piece {
  size_t offset, size;
} piece;

static rein_status unequip(rn_context *context, station *self) {
  rein_status status =
      self->memory ? rn_memory_free(context, REIN_MEMORY_PINNED, (uintptr_t)self->memory) : REIN_OK;
  for (size_t slot = 0; slot < SLOTS; slot++)
    if (self->passed[slot])
      status = rn_first_failure(status, RN_DISPOSE(context, cuEventDestroy, self->passed[slot]));
  *self = (station){.next = self->next};
  return status;
}

static rein_status equip(rn_context *context, station *self) {
  if (!self->own) REIN_TRY(RN_CALL(context, cuStreamCreateWithPriority, &self->own, 1, 0));
  for (size_t slot = 0; slot < SLOTS; slot++)
    if (!self->passed[slot])
      REIN_TRY(RN_CALL(context, cuEventCreate, &self->passed[slot], RN_CU_EVENT_DISABLE_TIMING));
  rn_cu_address address = (uintptr_t)self->memory;
  if (!address)
    REIN_TRY(rn_memory_allocate(context, REIN_MEMORY_PINNED, SLOTS * SLOT_BYTES, &address));
  self->memory = (char *)(uintptr_t)address;
  return REIN_OK;
}

static rein_status unequip_idle(staging *self) {
  RN_LOCKED(&self->lock);
  rein_status status = REIN_OK;
  for (station *idle = self->idle; idle; idle = idle->next)
    status = rn_first_failure(status, unequip(self->context, idle));
  return status;
}

static rein_status destroy(rn_attachment *attachment) {
  rein_status status = unequip_idle((staging *)attachment);
  rn_free(attachment);
  return status;
}

static rn_attachment *create(rn_context *context) {
  static const rn_attachment_class type = {.destroy = destroy};
  staging *self = rn_alloc(sizeof *self);
  if (!self) return NULL;
  *self = (staging){
      .attachment = {&type}, .context = context, .lock = RN_MUTEX_INIT, .idle = self->stations};
  for (size_t i = 1; i < MOST_STATIONS; i++)
    self->stations[i - 1].next = &self->stations[i];
  return &self->attachment;
}

rein_status rn_staging_trim(rn_context *context) {
  rn_attachment *attachment = atomic_load(&context->attachments[RN_ATTACHMENT_STAGING]);
  return attachment ? unequip_idle((staging *)attachment) : REIN_OK;
}

static piece claim(job *shared) {
  size_t offset = atomic_fetch_add(&shared->claimed, shared->piece_size),
         size = shared->transfer.size;
  return (piece){offset, offset < size ? RN_MIN(shared->piece_size, size - offset) : 0};
}

/* Queues the bus's part of a piece. All threads queue on the caller's stream: the pieces do not
 * overlap, so their order does not matter. */
static rein_status send(const job *shared, station *own, size_t slot, piece part) {
  rn_context *context = shared->stream->context;
  rn_cu_stream stream = shared->own_streams ? own->own : shared->stream->raw;
  rn_cu_address device = shared->transfer.device + part.offset;
  char *pinned = own->memory + slot * SLOT_BYTES;
  REIN_TRY(shared->transfer.upload
               ? RN_CALL(context, cuMemcpyHtoDAsync, device, pinned, part.size, stream)
               : RN_CALL(context, cuMemcpyDtoHAsync, pinned, device, part.size, stream));
  return RN_CALL(context, cuEventRecord, own->passed[slot], stream);
}

static void copy_piece(const job *shared, void *to, const void *from, size_t size) {
  if (shared->streaming)
    rn_bulk_copy(to, from, size);
  else
    memcpy(to, from, size);
}

/* Each turn finishes the piece that a slot had, and gives it the next. */
static rein_status pump(job *shared, station *own) {
  const rn_transfer *transfer = &shared->transfer;
  rn_context *context = shared->stream->context;
  piece held[SLOTS] = {0};
  for (size_t slot = 0, idle_turns = 0; idle_turns < SLOTS; slot = (slot + 1) % SLOTS) {
    char *pinned = own->memory + slot * SLOT_BYTES, *host = transfer->host;
    if (held[slot].size) REIN_TRY(RN_CALL(context, cuEventSynchronize, own->passed[slot]));
    if (held[slot].size && !transfer->upload)
      copy_piece(shared, host + held[slot].offset, pinned, held[slot].size);

    held[slot] = claim(shared);
    idle_turns += held[slot].size == 0;
    if (held[slot].size && transfer->upload)
      copy_piece(shared, pinned, host + held[slot].offset, held[slot].size);
    if (held[slot].size) REIN_TRY(send(shared, own, slot, held[slot]));
  }
  return REIN_OK;
}

static rein_status serve(job *shared, station *own) {
  RN_ENTER(shared->stream->context);
  /* A thread that cannot pin memory leaves the work to the others. */
  rein_status status = equip(shared->stream->context, own);
  return status == REIN_ERROR_OUT_OF_MEMORY ? REIN_OK
         : status == REIN_OK                ? pump(shared, own)
                                            : status;
}

static void run_thread(void *argument, unsigned index) {
  job *shared = argument;
  rn_error_slot slot;
  rn_error_divert(&slot);
  rein_status status = serve(shared, shared->stations[index]);
  rn_error_undivert(&slot);
  if (status != REIN_OK && !atomic_flag_test_and_set(&shared->failed))
    shared->failure = slot;
  else
    rn_error_discard(&slot);
}

static unsigned borrow(staging *self, unsigned wanted, station **stations) {
  RN_LOCKED(&self->lock);
  unsigned count = 0;
  for (; count < wanted && self->idle; self->idle = self->idle->next)
    stations[count++] = self->idle;
  return count;
}

/* In reverse, so that the stations which have memory are the next to be borrowed. */
static void give_back(staging *self, unsigned count, station **stations) {
  RN_LOCKED(&self->lock);
  while (count > 0) {
    stations[--count]->next = self->idle;
    self->idle = stations[count];
  }
}

bool rn_staging_pays(const rn_stream *stream, const rn_buffer *buffer, size_t size) {
  return size >= SMALLEST_STAGED && buffer->kind == REIN_MEMORY_DEVICE &&
         stream->raw != RN_CU_STREAM_PER_THREAD && rn_cpu_allowance() > 1;
}

rein_status rn_staging_run(rn_work *work, const rn_transfer *transfer, bool *done) {
  rn_context *context = work->stream->context;
  rn_attachment *attachment;
  REIN_TRY(rn_context_attachment(context, RN_ATTACHMENT_STAGING, create, &attachment));
  /* First, so that no thread spins, and no station is held, behind a long kernel. */
  REIN_TRY(rn_work_wait(work));

  job shared = {.transfer = *transfer, .stream = work->stream, .failed = ATOMIC_FLAG_INIT};
  shared.streaming = (int)tune("T_NT", 1);
  shared.own_streams = (int)tune("T_OWN", 0);
  size_t threads = RN_MIN(RN_MIN(rn_cpu_allowance(), tune("T_THREADS", 12)),
                          transfer->size / (SLOTS * SMALLEST_PIECE));
  unsigned count = borrow((staging *)attachment, (unsigned)threads, shared.stations);
  if (count == 0) return REIN_OK;
  /* Enough pieces that filling and draining the pipeline is a small part of the whole. */
  shared.piece_size =
      RN_MIN(RN_MAX(rn_align_up(transfer->size / count / 8, 64 * RN_KIB), SMALLEST_PIECE),
             tune("T_MAX", 2048) * RN_KIB);
  rn_parallel(count, run_thread, &shared);

  rein_status status = rn_error_adopt(&shared.failure);
  if (status != REIN_OK)
    context->driver->cuStreamSynchronize(work->stream->raw); /* slots may be on the bus */
  give_back((staging *)attachment, count, shared.stations);
  *done = atomic_load(&shared.claimed) >= transfer->size;
  return status;
}
