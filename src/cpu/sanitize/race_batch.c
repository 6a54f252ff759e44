#include "cpu/sanitize/race_batch.h"

#include <string.h>

#include "base/alloc.h"
#include "cpu/execute/registers.h"
#include "cpu/sanitize/crowds.h"

#define WIDEST_CROWD (64 * RN_KIB) /* that is looked for in one go */
#define MOST_ASIDE_BYTES (256 * RN_KIB)

/* The planes that a batch is working in. */
typedef struct cursor {
  rn_planes *planes;
  uintptr_t start; /* the host's address of their first word */
  rn_page *page;   /* locked; or NULL for shared memory */
} cursor;

RN_INLINE bool move_to(cursor *at, uintptr_t host) {
  if (at->page && host - at->start < RN_SHADOW_PAGE) return true;
  rn_unlock_page(at->page);
  at->page = rn_lock_page(host);
  if (!at->page || !rn_spread_page(at->page)) return false;
  at->planes = &at->page->planes;
  at->start = host - host % RN_SHADOW_PAGE;
  return true;
}

/* Writes what a thread stores to `to`. */
RN_INLINE void get_stored(const rn_block *block, const rn_batch_event *batch, uint32_t thread,
                          char *to) {
  const rn_op *op = batch->op;
  if (batch->access.size != RN_WORD * (op->count - 1U)) {
    rn_access_in_batch(block, batch, thread, to);
    return;
  }
  for (size_t i = 1; i < op->count; i++, to += RN_WORD)
    memcpy(to, &(uint32_t){(uint32_t)rn_get(&block->registers[op->values[i]], thread)}, RN_WORD);
}

static void visit_thread(rn_visit *visit, const cursor *at, const rn_batch_event *batch,
                         rn_stamp stamp, uintptr_t host) {
  char data[RN_MAX_ACCESS_BYTES];
  const bool stores = batch->access.kind == RN_WRITES;
  if (stores) get_stored(visit->order->block, batch, rn_stamp_thread(stamp), data);
  rn_visit_bytes(visit, at->planes, (host - at->start) / RN_WORD, stamp, host, batch->access.size,
                 stores ? data : NULL);
}

static void store_run(const rn_block *block, const rn_batch_event *batch, uint32_t first,
                      unsigned threads, char *to) {
  const rn_register *values = &block->registers[batch->op->values[1]];
  if (batch->access.size == RN_WORD && batch->op->count == 2 && !values->wide) {
    memcpy(to, (const uint32_t *)rn_warp_data(values, first / RN_LANES, RN_WORD) + first % RN_LANES,
           threads * RN_WORD);
    return;
  }
  for (unsigned i = 0; i < threads; i++)
    get_stored(block, batch, first + i, to + i * batch->access.size);
}

/* Tries neighbouring threads whose addresses ascend. */
RN_INLINE bool visit_run(const rn_visit *visit, cursor *at, const rn_batch_event *batch,
                         rn_stamp stamp, uint32_t first, unsigned threads, bool global) {
  const uintptr_t host = batch->bias + rn_get(&batch->addresses, first);
  const uint32_t size = batch->access.size, bytes = threads * size;
  if (batch->bias + rn_get(&batch->addresses, first + threads - 1) != host + bytes - size ||
      (global && (host % RN_SHADOW_PAGE + bytes > RN_SHADOW_PAGE || !move_to(at, host))) ||
      !rn_visit_run(visit, at->planes, (host - at->start) / RN_WORD, bytes / RN_WORD,
                    stamp | (rn_stamp)first << RN_THREAD_SHIFT, rn_lowest_bit(size / RN_WORD)))
    return false;
  if (batch->access.kind == RN_WRITES)
    store_run(visit->order->block, batch, first, threads, (char *)host);
  return true;
}

/* Returns the lanes that are left to do. */
RN_INLINE uint32_t visit_runs(const rn_visit *visit, cursor *at, const rn_batch_event *batch,
                              rn_stamp stamp, unsigned warp, bool global) {
  const unsigned half = RN_LANES / 2, ascending = batch->ascending >> 2 * warp & 3;
  uint32_t lanes = batch->threads->lanes[warp];
  if (ascending == 3 && lanes == RN_ALL_LANES &&
      visit_run(visit, at, batch, stamp, warp * RN_LANES, RN_LANES, global))
    return 0;
  RN_EACH_BIT (side, ascending) {
    const uint32_t these = RN_ALL_LANES >> half << side * half;
    if ((lanes & these) == these &&
        visit_run(visit, at, batch, stamp, warp * RN_LANES + side * half, half, global))
      lanes &= ~these;
  }
  return lanes;
}

RN_INLINE bool visit_warps(rn_visit *visit, cursor *at, const rn_batch_event *batch, rn_stamp stamp,
                           bool global) {
  const rn_visit fixed = *visit; /* copies that no store to a plane can change */
  const rn_register addresses = batch->addresses;
  const uintptr_t bias = batch->bias;
  const uint32_t size = batch->access.size;
  const bool stores = batch->access.kind == RN_WRITES;
  const bool has_runs = size >= RN_WORD && !(stamp & RN_STAMP_STRONG);
  RN_EACH_BIT (warp, batch->threads->warps) {
    RN_EACH_BIT (lane, has_runs ? visit_runs(visit, at, batch, stamp, warp, global)
                                : batch->threads->lanes[warp]) {
      const uint32_t thread = warp * RN_LANES + lane;
      const uintptr_t host = bias + rn_get(&addresses, thread);
      const rn_stamp own = stamp | (rn_stamp)thread << RN_THREAD_SHIFT;
      if (global && !move_to(at, host)) return false;
      if (size != RN_WORD ||
          !rn_visit_plainly(&fixed, at->planes, (host - at->start) / RN_WORD, own | RN_STAMP_BYTES))
        visit_thread(visit, at, batch, own, host);
      if (stores) get_stored(fixed.order->block, batch, thread, (char *)host);
    }
  }
  return true;
}

static bool is_warp_crowded(const rn_work *work, const rn_batch_event *batch, unsigned warp) {
  if (batch->threads->lanes[warp] != RN_ALL_LANES || (batch->ascending >> 2 * warp & 3) != 3)
    return false;
  for (uint32_t first = warp * RN_LANES; first < (warp + 1) * RN_LANES; first += RN_LANES / 2) {
    const uintptr_t host = batch->bias + rn_get(&batch->addresses, first);
    if (!rn_is_crowded(work, host, host + RN_LANES / 2 * batch->access.size)) return false;
  }
  return true;
}

/* Weak reads of global memory by a grid whose blocks have no order. Two lanes of a warp stand for
 * all that read the same bytes. */
static bool visit_reads(rn_visit *visit, cursor *at, const rn_batch_event *batch, rn_stamp stamp) {
  const rn_work *work = visit->order->work;
  const rn_register addresses = batch->addresses;
  const uint32_t size = batch->access.size;
  if (batch->high - batch->low <= WIDEST_CROWD && rn_is_crowded(work, batch->low, batch->high))
    return true;
  RN_EACH_BIT (warp, batch->threads->warps) {
    if (is_warp_crowded(work, batch, warp)) continue;
    uintptr_t last = 0, before_last = 0;
    RN_EACH_BIT (lane, size >= RN_WORD ? visit_runs(visit, at, batch, stamp, warp, true)
                                       : batch->threads->lanes[warp]) {
      const uint32_t thread = warp * RN_LANES + lane;
      const uintptr_t host = batch->bias + rn_get(&addresses, thread);
      if (host == last && host == before_last) continue;
      before_last = last;
      last = host;
      if (rn_is_crowded(work, host, host + size)) continue;
      if (!move_to(at, host)) return false;
      rn_visit_bytes(visit, at->planes, (host - at->start) / RN_WORD,
                     stamp | (rn_stamp)thread << RN_THREAD_SHIFT, host, size, NULL);
      rn_note_crowd(visit->order, at->page, host, size);
    }
  }
  return true;
}

bool rn_visit_batch(rn_visit *visit, rn_planes *shared, const rn_batch_event *batch,
                    rn_stamp stamp) {
  cursor at = {shared, (uintptr_t)visit->order->block->shared, NULL};
  if (shared) return visit_warps(visit, &at, batch, stamp, false);
  bool done = stamp & RN_STAMP_CLASS || visit->order->work->communicates
                  ? visit_warps(visit, &at, batch, stamp, true)
                  : visit_reads(visit, &at, batch, stamp);
  rn_unlock_page(at.page);
  return done;
}

/* ---- Reads that are put aside ---- */

typedef struct rn_aside_batch {
  rn_batch_event event;
  rn_mask threads;
  rn_stamp stamp;
  size_t offset, end; /* of its addresses */
} rn_aside_batch;

static void widen(uintptr_t *low, uintptr_t *high, uintptr_t from, uintptr_t to) {
  *low = *high ? RN_MIN(*low, from) : from;
  *high = RN_MAX(*high, to);
}

bool rn_put_reads_aside(rn_put_aside *aside, const rn_block *block, const rn_batch_event *batch,
                        rn_stamp stamp) {
  const rn_register *addresses = &batch->addresses;
  const size_t offset = aside->count ? aside->batches[aside->count - 1].end : 0;
  const size_t size = rn_warp_bytes(addresses) * (addresses->varying ? block->run->warp_count : 1);
  /* A kernel's invariant registers stay as they are. */
  const size_t end = offset + (addresses->invariant ? 0 : size);
  if ((batch->low < aside->written_high && aside->written_low < batch->high) ||
      end + aside->count * sizeof(rn_aside_batch) > MOST_ASIDE_BYTES ||
      !RN_RESERVE(aside->batches, aside->capacity, aside->count + 1) ||
      !RN_RESERVE(aside->addresses, aside->address_capacity, end + 1))
    return false;
  aside->batches[aside->count++] = (rn_aside_batch){*batch, *batch->threads, stamp, offset, end};
  memcpy(aside->addresses + offset, addresses->data, end - offset);
  widen(&aside->low, &aside->high, batch->low, batch->high);
  return true;
}

void rn_catch_up(rn_put_aside *aside, rn_order *order, rn_planes *shared) {
  for (size_t i = 0; i < aside->count; i++) {
    rn_aside_batch *batch = &aside->batches[i];
    rn_visit visit = {.order = order, .floor = order->floor, .dead = order->floor};
    batch->event.threads = &batch->threads;
    if (batch->end > batch->offset) batch->event.addresses.data = aside->addresses + batch->offset;
    rn_visit_batch(&visit, shared, &batch->event, batch->stamp);
  }
  aside->count = aside->low = aside->high = 0;
}

void rn_note_shared_write(rn_put_aside *aside, rn_order *order, rn_planes *shared, uintptr_t low,
                          uintptr_t high) {
  if (low < aside->high && aside->low < high) rn_catch_up(aside, order, shared);
  widen(&aside->written_low, &aside->written_high, low, high);
}

void rn_drop_aside(rn_put_aside *aside) {
  aside->count = aside->low = aside->high = aside->written_low = aside->written_high = 0;
}

void rn_free_aside(rn_put_aside *aside) {
  rn_free(aside->batches);
  rn_free(aside->addresses);
}
