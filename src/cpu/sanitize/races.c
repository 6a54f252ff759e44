#include "cpu/sanitize/races.h"

#include <string.h>

#include "base/alloc.h"
#include "cpu/execute/fault.h"
#include "cpu/sanitize/race_batch.h"

#define CACHED_SITES 256

typedef struct race_check {
  rn_block *block;
  bool checks_shared, checks_global;
  rn_order order;
  rn_planes shared;
  rn_put_aside aside;
  rn_page *held; /* from before a strong access until after it, so that both see the same value */
  struct {
    const rn_op *op;
    rn_stamp bits;
  } sites[CACHED_SITES];
} race_check;

static void *begin_grid(const rn_run *run) {
  const bool placed = rn_run_checks(run, RN_CHECK_STREAM_RACES);
  return rn_begin_work(placed ? run->launch->position : NULL, run->launch,
                       "a kernel that has been unloaded");
}

static void end_grid(void *work) {
  rn_end_work(work);
}

static void let_go(race_check *races) {
  rn_unlock_page(races->held);
  races->held = NULL;
}

static void detach(void *state) {
  race_check *races = state;
  let_go(races);
  rn_order_clear(&races->order);
  rn_free(races->order.threads);
  rn_free(races->order.same_stores);
  rn_planes_free(&races->shared);
  rn_free_aside(&races->aside);
  rn_free(races);
}

static void *attach(const rn_observer *self, rn_block *block) {
  const rn_run *run = block->run;
  race_check *races = rn_alloc(sizeof *races);
  if (!races) return NULL;
  races->block = block;
  races->checks_shared = rn_run_checks(run, RN_CHECK_RACES);
  races->checks_global =
      rn_run_checks(run, RN_CHECK_GLOBAL_RACES) || rn_run_checks(run, RN_CHECK_STREAM_RACES);
  races->order = (rn_order){.work = rn_grid_state(run, self),
                            .block = block,
                            .lenient = !races->checks_global,
                            .threads = rn_alloc_array(run->thread_count, sizeof(rn_thread_order))};
  if (races->order.threads &&
      rn_planes_create(&races->shared, (uint32_t)rn_shared_bytes(run) / RN_WORD + 1))
    return races;
  detach(races);
  return NULL;
}

static bool is_checked(const race_check *races, rn_space space) {
  return space == RN_SPACE_SHARED ? races->checks_shared
                                  : space == RN_SPACE_GLOBAL && races->checks_global;
}

/* The stamp of an access, but for its thread and bytes. */
static rn_stamp stamp_of(race_check *races, const rn_op *op, unsigned kind, rn_space space) {
  const size_t slot = (uintptr_t)op / sizeof *op % CACHED_SITES;
  if (races->sites[slot].op != op) races->sites[slot].bits = rn_site_bits(races->order.work, op);
  races->sites[slot].op = op;
  races->order.stamped = true;
  rn_stamp stamp = races->order.now | races->sites[slot].bits |
                   (kind & RN_WRITES ? RN_STAMP_WRITES : 0) |
                   (kind & RN_ATOMIC || op->flags & RN_OP_GUESSES ? RN_STAMP_ATOMIC : 0);
  if (!rn_is_strong(op->ordering)) return stamp;
  const bool narrow = op->ordering.scope == RN_SCOPE_CTA || op->ordering.scope == RN_SCOPE_CLUSTER;
  return stamp | RN_STAMP_STRONG | (narrow && space == RN_SPACE_GLOBAL ? 0 : RN_STAMP_WIDE);
}

static rn_visit visit_of(race_check *races, rn_space space) {
  rn_order *order = &races->order;
  if (space == RN_SPACE_SHARED)
    return (rn_visit){.order = order, .floor = order->floor, .dead = order->floor};
  return (rn_visit){.order = order,
                    .floor = order->work->floor,
                    .dead = order->work->dead,
                    .ignores_own = !rn_run_checks(races->block->run, RN_CHECK_GLOBAL_RACES)};
}

static void explain(const rn_visit *visit, rn_finding *finding) {
  const rn_stamp a = visit->conflict, b = visit->stamp;
  const unsigned distance = rn_distance(a, b);
  finding->reason = distance < 3 ? "with no barrier between" : "with nothing to order the blocks";
  if (a & b & RN_STAMP_STRONG) {
    finding->reason = "whose scopes do not take in both blocks";
    finding->remedy = "Give both the scope of the device, as atomicAdd has and atomicAdd_block "
                      "has not.";
  } else if (distance < 2) {
    finding->remedy = "Put __syncwarp() or __syncthreads() between them, or make both atomic.";
  } else if (distance < 3) {
    finding->remedy = "Put __syncthreads() between them, or make both atomic.";
  } else if (visit->order->work->communicates) {
    finding->remedy = "Put __threadfence() before raising a flag or freeing a lock, and after "
                      "seeing or taking it; or release and acquire with the device's scope.";
  } else {
    finding->remedy = "Make both atomic, give each block its own bytes, or order the blocks with "
                      "__threadfence() and a flag, or with a second launch.";
  }
}

static RN_COLD void report(race_check *races, const rn_visit *visit, const rn_access_event *event) {
  const bool shared = event->space == RN_SPACE_SHARED;
  rn_finding finding =
      rn_finding_at(races->block, event, shared ? RN_CHECK_RACES : RN_CHECK_GLOBAL_RACES);
  explain(visit, &finding);
  rn_report_race(races->order.work, &finding, visit->conflict, races->block, NULL);
}

static void catch_up(race_check *races) {
  if (races->aside.count) rn_catch_up(&races->aside, &races->order, &races->shared);
}

/* Leaves the last page held. The store is made already, as in rn_visit_batch(). */
static void visit_global(race_check *races, rn_visit *visit, const rn_access_event *event,
                         rn_stamp stamp) {
  const char *data = event->access.data;
  const uintptr_t start = (uintptr_t)event->host, end = start + event->access.size;
  for (uintptr_t at = start, next; at < end; at = next) {
    next = RN_MIN(rn_align_up(at + 1, RN_SHADOW_PAGE), end);
    let_go(races);
    races->held = rn_lock_page(at);
    if (!races->held || !rn_spread_page(races->held)) {
      let_go(races);
      rn_fault_memory(races->block, event->op);
      return;
    }
    rn_visit_bytes(visit, &races->held->planes, at % RN_SHADOW_PAGE / RN_WORD, stamp, at, next - at,
                   data ? data + (at - start) : NULL);
    if (data && !(stamp & RN_STAMP_STRONG) && !visit->conflict)
      memcpy((void *)at, data + (at - start), next - at);
  }
}

static void before_access(void *state, const rn_access_event *event) {
  race_check *races = state;
  if (!is_checked(races, event->space)) return;
  const unsigned kind = event->access.kind;
  const uintptr_t host = (uintptr_t)event->host;
  const rn_stamp stamp = stamp_of(races, event->op, kind, event->space) | (rn_stamp)event->thread
                                                                              << RN_THREAD_SHIFT;
  rn_visit visit = visit_of(races, event->space);
  visit.observes = stamp & RN_STAMP_STRONG && kind & RN_READS && event->op->results;
  if (event->space == RN_SPACE_GLOBAL) {
    visit_global(races, &visit, event, stamp);
    if (visit.conflict || !(stamp & RN_STAMP_STRONG)) let_go(races);
  } else {
    if (kind & RN_WRITES)
      rn_note_shared_write(&races->aside, &races->order, &races->shared, host,
                           host + event->access.size);
    rn_visit_bytes(&visit, &races->shared, (size_t)(event->host - races->block->shared) / RN_WORD,
                   stamp, host, event->access.size, event->access.data);
  }
  if (visit.conflict) report(races, &visit, event);
}

static void after_access(void *state, const rn_access_event *event) {
  race_check *races = state;
  if (event->space == RN_SPACE_LOCAL && !races->order.lenient) return;
  if (event->access.kind & RN_READS) catch_up(races);
  if (event->space == RN_SPACE_GLOBAL && races->checks_global && !races->held)
    races->held = rn_lock_page((uintptr_t)event->host);
  rn_order_access(&races->order, event, races->held);
  let_go(races);
}

/* The writes are yet to be made, so whoever sees one will find what it released. */
static void release_batch(race_check *races, const rn_batch_event *batch) {
  if (races->order.lenient)
    rn_release_leniently(&races->order, batch->threads);
  else if (rn_may_release(&races->order, batch->threads, batch->op->ordering))
    RN_EACH_THREAD (thread, batch->threads) {
      const rn_access_event event = rn_access_in_batch(races->block, batch, thread, NULL);
      after_access(races, &event);
    }
}

static void check_batch(race_check *races, const rn_batch_event *batch) {
  const unsigned kind = batch->access.kind;
  const bool shared = batch->space == RN_SPACE_SHARED;
  const rn_stamp stamp = stamp_of(races, batch->op, kind, batch->space);
  if (shared && kind & RN_WRITES)
    rn_note_shared_write(&races->aside, &races->order, &races->shared, batch->low, batch->high);
  else if (shared && rn_put_reads_aside(&races->aside, races->block, batch, stamp))
    return;
  rn_visit visit = visit_of(races, batch->space);
  if (!rn_visit_batch(&visit, shared ? &races->shared : NULL, batch, stamp))
    rn_fault_memory(races->block, batch->op);
  if (!visit.conflict) return;
  const rn_access_event event =
      rn_access_in_batch(races->block, batch, rn_stamp_thread(visit.stamp), NULL);
  report(races, &visit, &event);
}

static void before_batch(void *state, const rn_batch_event *batch) {
  race_check *races = state;
  if (is_checked(races, batch->space)) check_batch(races, batch);
  if (rn_is_strong(batch->op->ordering)) release_batch(races, batch);
}

static void synchronize(void *state, const rn_sync_event *event) {
  race_check *races = state;
  if (event->kind == RN_SYNC_BLOCK_START || rn_joins_block(&races->order, event))
    rn_drop_aside(&races->aside);
  else if (event->released || event->kind == RN_SYNC_FENCE || event->kind == RN_SYNC_MBARRIER_WAIT)
    catch_up(races);
  rn_order_synchronize(&races->order, event);
}

/* The heap hands a block's addresses to other threads, with no order that they could see. */
static void storage(void *state, const rn_storage_event *event) {
  (void)state;
  if (event->kind == RN_STORAGE_FREED) rn_clear_shadow(event->address, event->size);
}

const rn_observer rn_race_check = {
    .begin_grid = begin_grid,
    .end_grid = end_grid,
    .attach = attach,
    .detach = detach,
    .before_access = before_access,
    .before_batch = before_batch,
    .after_access = after_access,
    .synchronize = synchronize,
    .storage = storage,
};
