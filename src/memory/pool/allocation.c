/* rein_buffer_create(): buffers from a pool's heap, and buffers with an allocation of their own. */
#include "base/alloc.h"
#include "memory/pool/driver_pool.h"
#include "memory/pool/growable.h"
#include "memory/pool/mappable.h"
#include "memory/pool/pools.h"
#include "memory/pool/pressure.h"
#include "memory/pool/reservation.h"
#include "object/descriptor.h"
#include "object/profiler.h"
#include "runtime/device/feature.h"
#include "runtime/tracking/deferred_free.h"

typedef struct request {
  rn_stream *stream;
  rn_pools *pools;
  rn_pool *pool;
  size_t size;
  bool shareable;
  rn_buffer *made; /* by the slow way */
} request;

/* True if the pool's reference to the context must go. */
static bool return_to_pool(rn_buffer *buffer, rn_usage usage) {
  rn_pool *pool = buffer->pool;
  RN_BIASED_LOCKED(&pool->lock);
  rn_pool_give(pool, buffer->block, usage);
  rn_pool_count_released(pool, buffer->size);
  rn_list_append(pool->spare_buffers.next, &buffer->pool_link);
  pool->pooled_buffers--;
  return rn_pool_must_release_context(pool);
}

static rein_status destroy_pooled(rn_object *object) {
  rn_buffer *buffer = (rn_buffer *)object;
  rn_context *context = buffer->resource.context;
  return return_to_pool(buffer, rn_resource_usage(&buffer->resource)) ? RN_RELEASE(context)
                                                                      : REIN_OK;
}

static const rn_class pooled_class = {.kind = RN_KIND_buffer,
                                      .never_revived = true,
                                      .destroy = destroy_pooled,
                                      .describe = rn_buffer_describe,
                                      .settle = rn_buffer_settle};

/* Makes a buffer of a taken block, or gives the block back if the host is out of memory. The pool's
 * lock is held. */
static inline rn_buffer *adopt_block(const request *wanted, rn_heap_block *block) {
  rn_pool *pool = wanted->pool;
  rn_context *context = wanted->stream->context;
  rn_buffer *buffer = RN_LIST_FIRST(rn_buffer, &pool->spare_buffers, pool_link);
  if (RN_LIKELY(buffer)) {
    rn_list_remove(&buffer->pool_link);
  } else if (!(buffer = rn_alloc(sizeof *buffer))) {
    rn_pool_give(pool, block, block->usage);
    return NULL;
  }
  if (!pool->holds_context) rn_object_retain(&context->object);
  pool->holds_context = true;
  pool->pooled_buffers++;
  rn_pool_count_live(pool, wanted->size);
  rn_resource_inherit(&buffer->resource, &pooled_class, context, block->usage);
  rn_buffer_place(buffer, pool->backing.kind, block->address, wanted->size);
  buffer->pool = pool;
  buffer->block = block;
  return buffer;
}

static rn_buffer *take_at_once(const request *wanted) {
  rn_pool *pool = wanted->pool;
  RN_BIASED_LOCKED(&pool->lock);
  rn_heap_block *block =
      pool->is_reserved ? NULL : rn_pool_take(pool, wanted->size, wanted->stream->tracked.timeline);
  rn_buffer *buffer = block ? adopt_block(wanted, block) : NULL;
  pool->stats.hits += buffer != NULL;
  return buffer;
}

static rein_status finish_pooled(request *wanted, rn_heap_block *block, bool missed) {
  rn_pool *pool = wanted->pool;
  RN_BIASED_LOCKED(&pool->lock);
  if (!(wanted->made = adopt_block(wanted, block))) return rn_fail_memory();
  ++*(missed ? &pool->stats.misses : &pool->stats.hits);
  return REIN_OK;
}

/* The driver packs small allocations into one page, all of which an importer could reach. */
static size_t held_size(size_t size, bool shareable) {
  return shareable ? rn_align_up(size, RN_CHUNK_ALIGNMENT) : size;
}

static rein_status free_memory(const rn_buffer *buffer) {
  return buffer->size ? rn_memory_free(buffer->resource.context, buffer->kind, buffer->address)
                      : REIN_OK;
}

static rein_status dispose_record(rn_resource *resource) {
  rn_buffer *buffer = (rn_buffer *)resource;
  rn_buffer_note_freed(buffer, held_size(buffer->size, buffer->shareable));
  rn_free(buffer);
  return REIN_OK;
}

static rein_status dispose_unpooled(rn_resource *resource) {
  rein_status status = free_memory((rn_buffer *)resource);
  dispose_record(resource);
  return status;
}

static rein_status enter_and_free(const rn_buffer *buffer) {
  RN_ENTER_TO_DISPOSE(buffer->resource.context);
  return free_memory(buffer);
}

static rein_status destroy_unpooled(rn_object *object) {
  rn_buffer *buffer = (rn_buffer *)object;
  rn_resource *resource = &buffer->resource;
  size_t held = held_size(buffer->size, buffer->shareable);
  rn_pools_remember_name(rn_pools_of(buffer->pool), buffer);
  rn_buffer_unlist(buffer, held);
  if (!resource->context->driver->capabilities.orders_frees || !rn_resource_is_exposed(resource))
    return rn_defer_stalling_free(resource, dispose_unpooled, held);

  /* Later work can still name a taken address, and such a driver catches that once it is told. It
   * holds the memory until the earlier work has run. */
  rn_resource_leave_fence_to_driver(resource);
  rein_status status = enter_and_free(buffer);
  return RN_AND_THEN(status, rn_defer_free(resource, dispose_record, held));
}

static const rn_class unpooled_class = {.kind = RN_KIND_buffer,
                                        .destroy = destroy_unpooled,
                                        .describe = rn_buffer_describe,
                                        .settle = rn_buffer_settle};

static rein_status allocate_counted(rn_pool *pool, size_t size, rn_cu_address *address) {
  if (size == 0) return REIN_OK;
  REIN_TRY(rn_pool_charge(pool, size));
  rein_status status = rn_memory_allocate(pool->backing.context, pool->backing.kind, size, address);
  if (status == REIN_OK)
    rn_pool_note_peak(pool);
  else
    rn_pool_refund(pool, size);
  return status;
}

static rein_status create_unpooled(void *argument, bool is_last) {
  (void)is_last;
  request *wanted = argument;
  rn_pool *pool = wanted->pool;
  rn_buffer *self = rn_alloc(sizeof *self);
  if (!self) return rn_fail_memory();
  rn_cu_address address = 0;
  rein_status status = allocate_counted(pool, held_size(wanted->size, wanted->shareable), &address);
  if (status != REIN_OK) {
    rn_free(self);
    return status;
  }
  rn_resource_init(&self->resource, &unpooled_class, wanted->stream->context);
  rn_buffer_place(self, pool->backing.kind, address, wanted->size);
  self->shareable = wanted->shareable;
  rn_buffer_enlist(self, pool);
  wanted->made = self;
  return REIN_OK;
}

static bool is_pooled(const request *wanted) {
  return wanted->size - 1 < RN_HEAP_LARGEST && wanted->pool->backing.kind != REIN_MEMORY_MANAGED &&
         atomic_load_explicit(&wanted->pools->caching, memory_order_relaxed);
}

static rein_status create_pooled(void *argument, bool is_last) {
  request *wanted = argument;
  rn_heap_block *block;
  rein_status status =
      rn_pool_obtain(wanted->pool, wanted->size, wanted->stream->tracked.timeline, &block);
  if (status == REIN_OK) return finish_pooled(wanted, block, true);
  /* The exact size may fit where whole pages do not. */
  return status == REIN_ERROR_OUT_OF_MEMORY && is_last ? create_unpooled(wanted, true) : status;
}

static rein_status create_somehow(request *wanted) {
  bool pooled = is_pooled(wanted) && !wanted->shareable, missed = false;
  rn_heap_block *block = NULL;
  if (pooled)
    REIN_TRY(rn_pool_search(wanted->pool, wanted->size, wanted->stream->tracked.timeline, &block,
                            &missed));
  if (block) return finish_pooled(wanted, block, missed);
  return rn_allocate_with_retries(wanted->pool, wanted->size,
                                  pooled ? create_pooled : create_unpooled, wanted);
}

static rein_status fail_out_of_memory(const request *wanted) {
  rn_context *context = wanted->stream->context;
  rn_pool *pool = wanted->pool;
  size_t free_bytes = 0, total_bytes = 0;
  context->driver->cuMemGetInfo(&free_bytes, &total_bytes);
  RN_BIASED_LOCKED(&pool->lock);
  rn_error_set(REIN_ERROR_OUT_OF_MEMORY,
               "out of %s memory on %s: asked for %zu bytes; rein holds %llu, of which %llu are in "
               "%llu live buffers; the device has %zu free of %zu",
               rn_memory_kind_name(pool->backing.kind), context->device->name, wanted->size,
               (unsigned long long)pool->stats.held_bytes,
               (unsigned long long)pool->stats.live_bytes,
               (unsigned long long)pool->stats.live_buffers, free_bytes, total_bytes);
  if (pool->stats.limit)
    rn_error_append("; the pool's limit is %llu", (unsigned long long)pool->stats.limit);
  return REIN_ERROR_OUT_OF_MEMORY;
}

/* Not inlined, and given a copy, which keeps a hit's request in registers. */
__attribute__((noinline)) static rein_status create_slowly(request wanted, rn_buffer **buffer) {
  rn_context *context = wanted.stream->context;
  rn_destroy_postponed();
  RN_ENTER(context);
  bool on_device = wanted.pool->backing.kind == REIN_MEMORY_DEVICE;
  bool is_possible = wanted.size <= (on_device ? context->device->total_bytes : RN_HEAP_LARGEST);
  rein_status status = is_possible ? create_somehow(&wanted) : REIN_ERROR_OUT_OF_MEMORY;
  *buffer = wanted.made;
  return status == REIN_ERROR_OUT_OF_MEMORY ? fail_out_of_memory(&wanted) : status;
}

static rein_status check_special(const rein_buffer_desc *desc) {
  if (desc->flags & ~(unsigned)(REIN_BUFFER_SHAREABLE | REIN_BUFFER_RESERVED |
                                REIN_BUFFER_MAPPABLE | REIN_BUFFER_SHAREABLE_BY_FD))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a set of buffer flags", desc->flags);
  if (desc->reserved)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_buffer_desc.reserved is not zero");
  /* The one flag implies the other, so giving both is no contradiction. */
  rein_buffer_flags flags = desc->flags & REIN_BUFFER_SHAREABLE_BY_FD
                                ? desc->flags & ~(unsigned)REIN_BUFFER_MAPPABLE
                                : desc->flags;
  if (__builtin_popcount(flags) + !!desc->max_size + !!desc->driver_pool.id > 1)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a buffer can be shareable, reserved or mappable, or have a `max_size` or a "
                   "`driver_pool`, but only one of those");
  if (desc->kind == REIN_MEMORY_DEVICE) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s memory cannot %s; use REIN_MEMORY_DEVICE",
                 rn_memory_kind_name(desc->kind),
                 desc->flags      ? "be shareable, reserved or mappable"
                 : desc->max_size ? "have a `max_size`"
                                  : "have a `driver_pool`");
}

static rein_status make_special(request wanted, const rein_buffer_desc *desc, rn_buffer **buffer) {
  if (desc->max_size) return rn_growable_create(wanted.pool, wanted.size, desc->max_size, buffer);
  if (desc->driver_pool.id)
    return rn_driver_pool_allocate(desc->driver_pool, wanted.pool, wanted.stream, wanted.size,
                                   buffer);
  if (desc->flags == REIN_BUFFER_RESERVED)
    return rn_reservation_create(wanted.pool, wanted.size, buffer);
  if (desc->flags != REIN_BUFFER_SHAREABLE)
    return rn_mappable_create(wanted.pool, wanted.size, desc->flags & REIN_BUFFER_SHAREABLE_BY_FD,
                              buffer);
  REIN_TRY(rn_require_feature(wanted.stream->context->device, REIN_FEATURE_SHARING));
  wanted.shareable = true;
  return create_slowly(wanted, buffer);
}

/* Buffers with a flag, a `max_size` or a `driver_pool`. Its arguments are copies, which keeps a
 * hit's in registers. */
RN_COLD static rein_status create_special(request wanted, rein_buffer_desc desc,
                                          rein_buffer *buffer) {
  REIN_TRY(check_special(&desc));
  RN_OWNED rn_buffer *self = NULL;
  REIN_TRY(make_special(wanted, &desc, &self));
  REIN_TRY(rn_object_set_label(&self->object, desc.label));
  return RN_PUBLISH(RN_RETAIN(self), buffer);
}

rein_status rein_buffer_create(rein_stream stream, size_t size, const rein_buffer_desc *desc,
                               rein_buffer *buffer) {
  RN_OUTPUT(buffer);
  RN_DESCRIPTOR(rein_buffer_desc, options, desc);
  REIN_TRY(rn_memory_kind_check(options.kind));
  RN_PIN(stream, queue, stream);
  REIN_TRY(rn_context_check(queue->context));
  request wanted = {.stream = queue, .size = size};
  REIN_TRY(rn_pools_get(queue->context, &wanted.pools));
  wanted.pool = &wanted.pools->of_kind[options.kind];
  if (RN_UNLIKELY(options.flags | options.reserved | options.max_size | options.driver_pool.id))
    return create_special(wanted, options, buffer);

  rn_buffer *self = is_pooled(&wanted) ? take_at_once(&wanted) : NULL;
  if (RN_UNLIKELY(!self)) REIN_TRY(create_slowly(wanted, &self));
  if (RN_UNLIKELY(options.label) && rn_object_set_label(&self->object, options.label) != REIN_OK) {
    RN_DROP(self);
    return REIN_ERROR_OUT_OF_MEMORY;
  }
  if (RN_UNLIKELY(options.label)) rn_profiler_note_label(&self->object, options.label);
  return RN_PUBLISH(self, buffer);
}
