/* A context's set of pools, and the public functions about them. */
#include "base/alloc.h"
#include "base/environment.h"
#include "memory/pool/pressure.h"
#include "object/descriptor.h"

static void free_spare_buffers(rn_pool *pool) {
  RN_BIASED_LOCKED(&pool->lock);
  RN_LIST_EACH (rn_buffer, buffer, &pool->spare_buffers, pool_link)
    rn_free(buffer);
  rn_list_init(&pool->spare_buffers);
}

static void after_reset(rn_attachment *attachment) {
  rn_pools *pools = (rn_pools *)attachment;
  for (rn_pool *pool = pools->of_kind; pool < pools->of_kind + RN_MEMORY_KIND_COUNT; pool++) {
    RN_LOCKED(&pool->backing_lock);
    rn_backing_clear(&pool->backing);
  }
}

static bool must_release_context(rn_pool *pool) {
  RN_BIASED_LOCKED(&pool->lock);
  return rn_pool_must_release_context(pool);
}

static void after_last_stream(rn_attachment *attachment) {
  rn_pools *pools = (rn_pools *)attachment;
  for (rn_pool *pool = pools->of_kind; pool < pools->of_kind + RN_MEMORY_KIND_COUNT; pool++)
    if (must_release_context(pool)) RN_DROP(pool->backing.context);
}

static rein_status destroy(rn_attachment *attachment) {
  rn_pools *pools = (rn_pools *)attachment;
  rein_status status = REIN_OK;
  for (rn_pool *pool = pools->of_kind; pool < pools->of_kind + RN_MEMORY_KIND_COUNT; pool++) {
    status = RN_AND_THEN(status, rn_backing_clear(&pool->backing));
    rn_heap_destroy(&pool->shared);
    rn_heap_destroy(&pool->whole);
    free_spare_buffers(pool);
  }
  rn_free(pools);
  return status;
}

void rn_pools_remember_name(rn_pools *pools, const rn_buffer *buffer) {
  if (!buffer->object.label) return;
  rn_released_buffer entry = {buffer->address, rn_object_name(&buffer->object)};
  RN_LOCKED(&pools->released_lock);
  pools->released[pools->released_count++ % RN_COUNT(pools->released)] = entry;
}

static bool name_live_buffer(rn_pool *pool, rn_cu_address base, rn_name *name) {
  RN_BIASED_LOCKED(&pool->lock);
  RN_LIST_EACH (rn_buffer, buffer, &pool->unpooled_buffers, pool_link) {
    if (buffer->address != base) continue;
    *name = rn_object_name(&buffer->object);
    return true;
  }
  return false;
}

static bool name_region(rn_attachment *attachment, rn_cu_address base, rn_name *name) {
  rn_pools *pools = (rn_pools *)attachment;
  for (size_t kind = 0; kind < RN_MEMORY_KIND_COUNT; kind++)
    if (name_live_buffer(&pools->of_kind[kind], base, name)) return true;
  RN_LOCKED(&pools->released_lock);
  for (size_t age = 1; age <= RN_MIN(pools->released_count, RN_COUNT(pools->released)); age++) {
    const rn_released_buffer *entry =
        &pools->released[(pools->released_count - age) % RN_COUNT(pools->released)];
    if (entry->address != base) continue;
    *name = entry->name;
    return true;
  }
  return false;
}

static rn_attachment *create(rn_context *context) {
  static const rn_attachment_class type = {.after_reset = after_reset,
                                           .after_last_stream = after_last_stream,
                                           .name_region = name_region,
                                           .destroy = destroy};
  rn_pools *pools = rn_alloc_aligned(sizeof *pools, RN_CACHE_LINE);
  if (!pools) return NULL;
  pools->attachment.type = &type;
  pools->released_lock = (rn_mutex)RN_MUTEX_INIT;
  atomic_init(&pools->caching,
              rn_env_flag("REIN_POOL", !context->driver->capabilities.checks_allocations));
  for (rein_memory_kind kind = 0; kind < RN_MEMORY_KIND_COUNT; kind++) {
    rn_pool *pool = &pools->of_kind[kind];
    rn_list_init(&pool->spare_buffers);
    rn_list_init(&pool->unpooled_buffers);
    rn_heap_init(&pool->shared);
    rn_heap_init(&pool->whole);
    pool->backing_lock = (rn_mutex)RN_MUTEX_INIT;
    pool->backing = (rn_backing){.context = context, .kind = kind};
  }
  return &pools->attachment;
}

rein_status rn_pools_get(rn_context *context, rn_pools **pools) {
  rn_attachment *attachment;
  REIN_TRY(rn_context_attachment(context, RN_ATTACHMENT_POOLS, create, &attachment));
  *pools = (rn_pools *)attachment;
  return REIN_OK;
}

rein_status rn_memory_kind_check(rein_memory_kind kind) {
  if (RN_LIKELY(kind >= 0 && kind < RN_MEMORY_KIND_COUNT)) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                 "%d is not a kind of memory; use REIN_MEMORY_DEVICE, _PINNED or _MANAGED", kind);
}

/* Declares the `pools` of a context handle, with the context entered. */
#define OPEN_POOLS(handle)                                                                         \
  RN_PIN(context, owner, handle);                                                                  \
  RN_ENTER(owner);                                                                                 \
  rn_pools *pools;                                                                                 \
  REIN_TRY(rn_pools_get(owner, &pools))

rein_status rein_pool_get_stats(rein_context context, rein_memory_kind kind,
                                rein_pool_stats *stats) {
  RN_REQUIRE(stats);
  uint32_t size = stats->struct_size;
  REIN_TRY(rn_descriptor_check_size(size, "rein_pool_stats"));
  memset((char *)stats + sizeof size, 0, size - sizeof size);
  REIN_TRY(rn_memory_kind_check(kind));
  OPEN_POOLS(context);

  rn_pool *pool = &pools->of_kind[kind];
  RN_BIASED_LOCKED(&pool->lock);
  rein_pool_stats now = pool->stats;
  now.struct_size = size;
  now.caching = kind != REIN_MEMORY_MANAGED && atomic_load(&pools->caching);
  memcpy(stats, &now, RN_MIN(size, sizeof now));
  return REIN_OK;
}

rein_status rein_pool_set_limit(rein_context context, rein_memory_kind kind, size_t bytes) {
  REIN_TRY(rn_memory_kind_check(kind));
  OPEN_POOLS(context);
  RN_BIASED_LOCKED(&pools->of_kind[kind].lock);
  pools->of_kind[kind].stats.limit = bytes;
  return REIN_OK;
}

rein_status rein_pool_trim(rein_context context) {
  rn_finish_postponed();
  OPEN_POOLS(context);
  for (size_t kind = 0; kind < RN_MEMORY_KIND_COUNT; kind++)
    free_spare_buffers(&pools->of_kind[kind]);
  return rn_pools_trim(pools);
}

rein_status rein_pool_set_caching(rein_context context, bool caching) {
  OPEN_POOLS(context);
  atomic_store(&pools->caching, caching);
  return REIN_OK;
}
