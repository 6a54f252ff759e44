#include "memory/pool/pressure.h"

#include "runtime/tracking/deferred_free.h"

/* A host that runs further ahead of the device than this, and than its peak, waits for it. */
#define MOST_BACKLOG_BYTES RN_GIB

/* Other threads' deleters look the same as nested ones, and must not prolong a wait for ever. */
#define MOST_NESTED_DELETERS 8

#define EACH_POOL(pool, pools)                                                                     \
  for (rn_pool *pool = (pools)->of_kind; pool < (pools)->of_kind + RN_MEMORY_KIND_COUNT; pool++)

/* The timelines whose work up to `epoch` holds up released memory. Each wait here is bounded by
 * such an epoch, so that other threads cannot prolong it. */
static uint64_t timelines_in_the_way(rn_pools *pools, uint64_t epoch) {
  rn_context *context = pools->of_kind->backing.context;
  uint64_t timelines = rn_deferred_timelines(context);
  EACH_POOL(pool, pools) {
    timelines |= rn_pool_reclaim(pool).timelines;
  }
  return rn_usage_pending(rn_tracker_of(context), (rn_usage){timelines, epoch});
}

static uint64_t epoch_now(const rn_context *context) {
  return atomic_load(&rn_tracker_of(context)->epoch);
}

static rein_status drain(rn_pools *pools) {
  rn_context *context = pools->of_kind->backing.context;
  for (rn_usage left = {.epoch = epoch_now(context)};
       (left.timelines = timelines_in_the_way(pools, left.epoch));)
    REIN_TRY(rn_usage_wait(context, left));
  return REIN_OK;
}

/* A deleter may release more, which has work and a deleter of its own. */
static rein_status drain_through_deleters(rn_pools *pools) {
  rn_context *context = pools->of_kind->backing.context;
  for (unsigned depth = 0; depth < MOST_NESTED_DELETERS; depth++) {
    size_t before = atomic_load(&rn_deferred_frees_of(context)->deleters_run);
    REIN_TRY(drain(pools));
    REIN_TRY(rn_collect(context, RN_COLLECT_READY));
    if (atomic_load(&rn_deferred_frees_of(context)->deleters_run) == before) break;
  }
  return REIN_OK;
}

static rein_status shrink(rn_pool *pool, uint64_t enough) {
  RN_LOCKED(&pool->backing_lock);
  return rn_pool_shrink(pool, enough);
}

static rein_status give_back_all(rn_pools *pools) {
  rn_context *context = pools->of_kind->backing.context;
  REIN_TRY(rn_collect(context, RN_COLLECT_STALLING));
  EACH_POOL(pool, pools) {
    REIN_TRY(shrink(pool, UINT64_MAX));
  }
  return rn_context_trim_attachments(context);
}

rein_status rn_pools_trim(rn_pools *pools) {
  REIN_TRY(drain_through_deleters(pools));
  return give_back_all(pools);
}

static bool is_far_ahead(rn_pool *pool) {
  rn_pool_backlog now = rn_pool_reclaim(pool);
  return now.block_bytes + now.deferred_bytes >
         RN_MAX(MOST_BACKLOG_BYTES, now.stats.peak_live_bytes);
}

static rein_status keep_pace(rn_pool *pool) {
  rn_context *context = pool->backing.context;
  for (uint64_t epoch = epoch_now(context), timelines = 1; timelines && is_far_ahead(pool);) {
    timelines = timelines_in_the_way(rn_pools_of(pool), epoch);
    if (rn_pool_reclaim(pool).deferred_bytes) REIN_TRY(rn_collect(context, RN_COLLECT_STALLING));
    if (is_far_ahead(pool)) REIN_TRY(rn_timelines_await_any(context, timelines));
  }
  return REIN_OK;
}

typedef struct need {
  rn_pool *pool;
  uint64_t size;
  rn_allocator *allocate;
  void *argument;
} need;

static rein_status attempt(const need *self) {
  RN_LOCKED(&self->pool->backing_lock);
  return self->allocate(self->argument, false);
}

/* Against a limit, only the pool's own memory counts, and freeing the rest could stall. */
static rein_status give_back_what_helps(const need *self) {
  rn_pool *pool = self->pool;
  rn_pool_backlog now = rn_pool_reclaim(pool);
  if (!now.stats.limit || now.stats.held_bytes + self->size + RN_CHUNK_ALIGNMENT <= now.stats.limit)
    return give_back_all(rn_pools_of(pool));
  if (now.deferred_bytes) REIN_TRY(rn_collect(pool->backing.context, RN_COLLECT_STALLING));
  return shrink(pool, UINT64_MAX);
}

/* Each step frees more than the last, and costs more. Other threads allocate meanwhile. */
static rein_status try_among_others(const need *self) {
  rn_context *context = self->pool->backing.context;
  rein_status status;
  for (uint64_t epoch = epoch_now(context);;) {
    uint64_t timelines = timelines_in_the_way(rn_pools_of(self->pool), epoch);
    REIN_TRY(shrink(self->pool, self->size));
    if ((status = attempt(self)) != REIN_ERROR_OUT_OF_MEMORY) return status;
    REIN_TRY(give_back_what_helps(self));
    if ((status = attempt(self)) != REIN_ERROR_OUT_OF_MEMORY || !timelines) return status;
    REIN_TRY(rn_timelines_await_any(context, timelines));
    if ((status = attempt(self)) != REIN_ERROR_OUT_OF_MEMORY) return status;
  }
}

/* Nobody else can allocate, so the backlog only shrinks. What is left of it after a round has been
 * released since, or is being freed by another thread. */
static rein_status try_until_nothing_is_left(const need *self) {
  rn_pool *pool = self->pool;
  rn_context *context = pool->backing.context;
  for (;; rn_thread_yield()) {
    REIN_TRY(drain(rn_pools_of(pool)));
    REIN_TRY(rn_collect(context, RN_COLLECT_FREEING));
    rn_pool_backlog left = rn_pool_reclaim(pool);
    REIN_TRY(rn_pool_shrink(pool, UINT64_MAX));
    rein_status status = self->allocate(self->argument, true);
    if (status != REIN_ERROR_OUT_OF_MEMORY || !(left.block_bytes + left.deferred_bytes))
      return status;
    if (rn_context_lost(context)) return rn_context_fail_lost(context);
  }
}

static void set_reserved(rn_pool *pool, bool is_reserved) {
  RN_BIASED_LOCKED(&pool->lock);
  pool->is_reserved = is_reserved;
}

/* Other threads may have taken all that was waited for. Stopping them is the last resort, because
 * one of them may be what the queued work is waiting for. */
static rein_status try_alone(const need *self) {
  RN_LOCKED(&self->pool->backing_lock);
  set_reserved(self->pool, true);
  rein_status status = try_until_nothing_is_left(self);
  set_reserved(self->pool, false);
  return status;
}

static rein_status persist(const need *self) {
  REIN_TRY(keep_pace(self->pool));
  rein_status status = attempt(self);
  if (status == REIN_ERROR_OUT_OF_MEMORY) status = try_among_others(self);
  if (status != REIN_ERROR_OUT_OF_MEMORY) return status;
  /* The callbacks that were waited for may have released buffers. */
  if (!rn_context_lost(self->pool->backing.context)) rn_finish_postponed();
  REIN_TRY(drain_through_deleters(rn_pools_of(self->pool)));
  return try_alone(self);
}

rein_status rn_allocate_with_retries(rn_pool *pool, uint64_t size, rn_allocator *allocate,
                                     void *argument) {
  /* An attempt that fails must leave no trace if a later one succeeds. */
  RN_AT_EXIT(rn_error_discard) rn_error_slot attempts;
  rn_error_divert(&attempts);
  rein_status status = persist(&(need){pool, size, allocate, argument});
  rn_error_undivert(&attempts);
  return status == REIN_OK ? REIN_OK : rn_error_adopt(&attempts);
}
