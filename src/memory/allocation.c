/* rein_buffer_create(): buffers from a pool's heap, and buffers with an allocation of their own. */
#include "memory/allocation.h"

#include "base/alloc.h"
#include "base/descriptor.h"
#include "base/profiler.h"
#include "runtime/feature.h"

typedef struct request {
  rn_stream *stream;
  rn_pools *pools;
  rn_pool *pool;
  size_t size;
  bool shareable;
} request;

/* True if the pool's reference to the context must go. */
static bool return_to_pool(rn_buffer *buffer, rn_usage usage) {
  rn_pool *pool = buffer->pool;
  RN_BIASED_LOCKED(&pool->lock);
  rn_pool_give(pool, buffer->block, usage);
  rn_pool_count_released(pool, buffer->size);
  rn_list_append(pool->spare_buffers.next, &buffer->pool_link);
  pool->pooled_buffers--;
  return rn_pool_lets_go(pool);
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
static inline rn_buffer *adopt_block(const request *wanted, rn_block *block) {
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
  rn_block *block =
      rn_heap_take(&pool->heap, rn_align_up(wanted->size, RN_HEAP_ALIGNMENT), wanted->stream->lane);
  rn_buffer *buffer = block ? adopt_block(wanted, block) : NULL;
  pool->stats.hits += buffer != NULL;
  return buffer;
}

static rein_status create_pooled(const request *wanted, rn_buffer **buffer) {
  rn_pool *pool = wanted->pool;
  rn_block *block;
  bool missed = false;
  REIN_TRY(rn_pool_obtain(pool, rn_align_up(wanted->size, RN_HEAP_ALIGNMENT), wanted->stream->lane,
                          &block, &missed));
  RN_BIASED_LOCKED(&pool->lock);
  if (!(*buffer = adopt_block(wanted, block))) return rn_fail_memory();
  ++*(missed ? &pool->stats.misses : &pool->stats.hits);
  return REIN_OK;
}

/* The driver packs small allocations into one page, all of which an importer could reach. */
static size_t held_size(size_t size, bool shareable) {
  return shareable ? rn_align_up(size, RN_CHUNK_ALIGNMENT) : size;
}

static rein_status dispose_unpooled(rn_resource *resource) {
  rn_buffer *buffer = (rn_buffer *)resource;
  rein_status status =
      buffer->size ? rn_memory_free(resource->context, buffer->kind, buffer->address) : REIN_OK;
  rn_pool_settle_charge(buffer->pool, held_size(buffer->size, buffer->shareable), false);
  rn_free(buffer);
  return status;
}

void rn_buffer_enlist(rn_buffer *buffer, rn_pool *pool) {
  buffer->pool = pool;
  RN_BIASED_LOCKED(&pool->lock);
  rn_list_append(&pool->unpooled_buffers, &buffer->pool_link);
  rn_pool_count_live(pool, buffer->size);
  pool->stats.misses += buffer->size > 0;
}

void rn_buffer_unlist(rn_buffer *buffer) {
  RN_BIASED_LOCKED(&buffer->pool->lock);
  rn_list_remove(&buffer->pool_link);
  rn_pool_count_released(buffer->pool, buffer->size);
}

static rein_status destroy_unpooled(rn_object *object) {
  rn_buffer *buffer = (rn_buffer *)object;
  rn_pools_remember(RN_CONTAINER(buffer->pool - buffer->kind, rn_pools, of_kind), buffer);
  rn_buffer_unlist(buffer);
  /* Later work can still name a taken address, and such a driver catches that. */
  if (buffer->resource.context->driver->capabilities.orders_frees &&
      rn_resource_is_exposed(&buffer->resource))
    return rn_resource_hand_over(&buffer->resource, dispose_unpooled);
  return rn_resource_retire(&buffer->resource, dispose_unpooled, buffer->size);
}

static const rn_class unpooled_class = {.kind = RN_KIND_buffer,
                                        .destroy = destroy_unpooled,
                                        .describe = rn_buffer_describe,
                                        .settle = rn_buffer_settle};

static rein_status allocate_counted(rn_pool *pool, size_t size, rn_cu_address *address) {
  if (size == 0) return REIN_OK;
  REIN_TRY(rn_pool_charge(pool, size));
  rein_status status = rn_memory_allocate(pool->backing.context, pool->backing.kind, size, address);
  rn_pool_settle_charge(pool, size, status == REIN_OK);
  return status;
}

static rein_status create_unpooled(const request *wanted, rn_buffer **buffer) {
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
  *buffer = self;
  return REIN_OK;
}

static bool is_pooled(const request *wanted) {
  return wanted->size - 1 < RN_HEAP_LARGEST && wanted->pool->backing.kind != REIN_MEMORY_MANAGED &&
         atomic_load_explicit(&wanted->pools->caching, memory_order_relaxed);
}

/* Each step frees more than the last, and costs more. */
static rein_status create_persistently(const request *wanted, rn_buffer **buffer) {
  bool pooled = is_pooled(wanted) && !wanted->shareable;
  rein_status status = pooled ? create_pooled(wanted, buffer) : create_unpooled(wanted, buffer);
  if (status == REIN_ERROR_OUT_OF_MEMORY && pooled) {
    REIN_TRY(rn_pool_drain(wanted->pool));
    status = create_pooled(wanted, buffer);
  }
  if (status != REIN_ERROR_OUT_OF_MEMORY) return status;

  REIN_TRY(rn_pools_trim(wanted->pools));
  if (pooled && (status = create_pooled(wanted, buffer)) != REIN_ERROR_OUT_OF_MEMORY) return status;
  /* What the attempt mapped is of no use, and the exact size may fit where whole chunks do not. */
  if (pooled) REIN_TRY(rn_pool_shrink(wanted->pool));
  return create_unpooled(wanted, buffer);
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

/* Not inlined: its error slot would weigh on the frame of every hit. */
__attribute__((noinline)) static rein_status create_slowly(const request *wanted,
                                                           rn_buffer **buffer) {
  rn_context *context = wanted->stream->context;
  rn_destroy_postponed();
  RN_ENTER(context);
  bool on_device = wanted->pool->backing.kind == REIN_MEMORY_DEVICE;
  if (wanted->size > (on_device ? context->device->total_bytes : RN_HEAP_LARGEST))
    return fail_out_of_memory(wanted);

  /* An attempt that fails must leave no trace if a later one succeeds. */
  rn_error_slot attempts;
  rn_error_divert(&attempts);
  rein_status status = create_persistently(wanted, buffer);
  rn_error_undivert(&attempts);
  if (status != REIN_OK && status != REIN_ERROR_OUT_OF_MEMORY) return rn_error_adopt(&attempts);
  rn_error_discard(&attempts);
  return status == REIN_OK ? REIN_OK : fail_out_of_memory(wanted);
}

rein_status rn_allocate_persistently(rn_context *context, rein_status (*allocate)(void *argument),
                                     void *argument) {
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = allocate(argument);
  rn_error_undivert(&attempt);
  if (status != REIN_OK && status != REIN_ERROR_OUT_OF_MEMORY) return rn_error_adopt(&attempt);
  rn_error_discard(&attempt);
  if (status == REIN_OK) return REIN_OK;
  rn_pools *pools;
  REIN_TRY(rn_pools_get(context, &pools));
  REIN_TRY(rn_pools_trim(pools));
  return allocate(argument);
}

static rein_status check_special(const rein_buffer_desc *desc) {
  if (desc->flags & ~(unsigned)REIN_BUFFER_SHAREABLE)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "0x%x is not a set of buffer flags", desc->flags);
  if (desc->reserved)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "rein_buffer_desc.reserved is not zero");
  if (desc->flags && desc->max_size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "a buffer can be shareable or have a `max_size`, not both");
  if (desc->kind != REIN_MEMORY_DEVICE)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "%s memory cannot %s; use REIN_MEMORY_DEVICE",
                   rn_memory_kind_name(desc->kind),
                   desc->flags ? "be shareable" : "have a `max_size`");
  return REIN_OK;
}

/* Shareable and growable buffers. Its arguments are copies, which keeps a hit's in registers. */
RN_COLD static rein_status create_special(request wanted, rein_buffer_desc desc,
                                          rein_buffer *buffer) {
  REIN_TRY(check_special(&desc));
  RN_OWNED rn_buffer *self = NULL;
  wanted.shareable = desc.flags & REIN_BUFFER_SHAREABLE;
  if (wanted.shareable)
    REIN_TRY(rn_require_feature(wanted.stream->context->device, REIN_FEATURE_SHARING));
  REIN_TRY(wanted.shareable ? create_slowly(&wanted, &self)
                            : rn_growable_create(wanted.pool, wanted.size, desc.max_size, &self));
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
  if (RN_UNLIKELY(options.flags | options.reserved | options.max_size))
    return create_special(wanted, options, buffer);

  rn_buffer *self = is_pooled(&wanted) ? take_at_once(&wanted) : NULL;
  if (RN_UNLIKELY(!self)) REIN_TRY(create_slowly(&wanted, &self));
  if (RN_UNLIKELY(options.label) && rn_object_set_label(&self->object, options.label) != REIN_OK) {
    RN_DROP(self);
    return REIN_ERROR_OUT_OF_MEMORY;
  }
  if (RN_UNLIKELY(options.label)) rn_profiler_note_label(&self->object, options.label);
  return RN_PUBLISH(self, buffer);
}
