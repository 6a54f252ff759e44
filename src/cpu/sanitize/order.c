#include "cpu/sanitize/order.h"

#include <string.h>

#include "cpu/execute/barriers.h"

/* The low bits of a clock's key are a thread's index, or one of these. */
#define FIRST_WARP RN_MAX_THREADS
#define FIRST_WARP_READS (FIRST_WARP + RN_WARPS)
#define WHOLE_BLOCK (FIRST_WARP_READS + RN_WARPS)
#define WHO_BITS 11
_Static_assert(RN_WORK_NUMBER_BITS + 32 + WHO_BITS <= 64, "a key has room for an actor");

#define ANYWHERE 1 /* the address of every release in a lenient order */

static uint64_t key_of(rn_actor actor, uint32_t who) {
  return actor << WHO_BITS | who;
}

/* Returns a time that is later than every access so far. */
static rn_stamp tick(rn_order *order) {
  if (!order->stamped || !order->now) return order->now;
  order->stamped = false;
  order->now += RN_TICK;
  if (order->now % RN_SPAN == 0) order->now = rn_take_span(order->actor);
  return order->now;
}

static void clear_all(rn_clock **clocks, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    if (clocks[i]) rn_clock_clear(&clocks[i]);
}

static void pass_on(rn_clock **to, rn_clock *const *from) {
  for (unsigned i = 0; i < RN_PASSED_CLOCKS; i++)
    if (from[i]) rn_clock_merge(&to[i], from[i]);
}

void rn_order_clear(rn_order *order) {
  RN_EACH_THREAD (thread, &order->informed) {
    clear_all(order->threads[thread].clocks, RN_THREAD_CLOCKS);
    order->threads[thread] = (rn_thread_order){0};
  }
  if (order->informed.warps) order->informed = order->fenced = (rn_mask){0};
  RN_EACH_BIT (id, order->barriers_in_use)
    clear_all(order->barriers[id].clocks, RN_PASSED_CLOCKS);
  order->barriers_in_use = order->grid_rounds = order->grid_arrivals = 0;
  clear_all(order->common.clocks, RN_PASSED_CLOCKS);
  rn_free_releases(&order->releases);
}

void rn_order_start(rn_order *order, uint64_t block) {
  rn_order_clear(order);
  order->actor = (rn_actor)order->work->number << 32 | (uint32_t)block;
  order->floor = order->now = rn_take_span(order->actor);
  order->stamped = false;
}

static bool knows(const rn_clock *clock, rn_actor actor, rn_stamp stamp) {
  const uint32_t thread = rn_stamp_thread(stamp);
  return clock &&
         (stamp < rn_clock_time(clock, key_of(actor, WHOLE_BLOCK)) ||
          stamp < rn_clock_time(clock, key_of(actor, thread)) ||
          stamp < rn_clock_time(clock, key_of(actor, FIRST_WARP + thread / RN_LANES)) ||
          (!(stamp & RN_STAMP_WRITES) &&
           stamp < rn_clock_time(clock, key_of(actor, FIRST_WARP_READS + thread / RN_LANES))));
}

bool rn_precedes(rn_order *order, rn_stamp earlier, uint32_t thread) {
  if (earlier < order->work->floor) return true;
  const rn_actor actor = rn_stamp_actor(earlier);
  const uint32_t other = rn_stamp_thread(earlier), work = (uint32_t)(actor >> 32);
  if (actor == order->actor) {
    const unsigned warp = thread / RN_LANES;
    const rn_stamp read_floor = earlier & RN_STAMP_WRITES ? 0 : order->read_floors[warp];
    if (earlier < order->floor || other == thread ||
        (other / RN_LANES == warp && earlier < RN_MAX(order->warp_floors[warp], read_floor)))
      return true;
  } else if (work != order->work->number) {
    if (order->asked_work != work + 1) order->follows_asked = rn_work_follows(order->work, work);
    order->asked_work = work + 1;
    if (order->follows_asked) return true;
  }
  return knows(order->common.clocks[RN_KNOWN], actor, earlier) ||
         knows(order->threads[thread].clocks[RN_KNOWN], actor, earlier);
}

static rn_thread_order *inform(rn_order *order, uint32_t thread) {
  rn_mask_add_thread(&order->informed, thread);
  return &order->threads[thread];
}

static bool is_whole_warp(const rn_order *order, unsigned warp, uint32_t lanes) {
  return !(order->block->root->members.lanes[warp] & ~lanes);
}

/* Adds what all the threads of a warp know. */
static void add_common(rn_order *order, rn_clock **clock, unsigned warp) {
  rn_clock **common = &order->common.clocks[RN_KNOWN];
  rn_clock_advance(common, key_of(order->actor, WHOLE_BLOCK), order->floor);
  rn_clock_merge(clock, *common);
  if (order->warp_floors[warp] > order->floor)
    rn_clock_advance(clock, key_of(order->actor, FIRST_WARP + warp), order->warp_floors[warp]);
  if (order->read_floors[warp] > RN_MAX(order->floor, order->warp_floors[warp]))
    rn_clock_advance(clock, key_of(order->actor, FIRST_WARP_READS + warp),
                     order->read_floors[warp]);
}

static void add_lanes(const rn_order *order, rn_clock **clock, unsigned warp, uint32_t lanes,
                      rn_stamp time) {
  if (lanes == order->block->run->threads.lanes[warp])
    rn_clock_advance(clock, key_of(order->actor, FIRST_WARP + warp), time);
  else
    RN_EACH_BIT (lane, lanes)
      rn_clock_advance(clock, key_of(order->actor, warp * RN_LANES + lane), time);
}

/* Adds all that the threads have done, and all that they know. */
static void publish(rn_order *order, rn_clock **clock, unsigned warp, uint32_t lanes) {
  add_common(order, clock, warp);
  add_lanes(order, clock, warp, lanes, tick(order));
  RN_EACH_BIT (lane, lanes & order->informed.lanes[warp])
    rn_clock_merge(clock, order->threads[warp * RN_LANES + lane].clocks[RN_KNOWN]);
}

/* ---- Barriers ---- */

/* One thread often raises a flag for all those that fenced before a barrier. */
static void gather(rn_order *order, rn_passed *passed, unsigned warp, uint32_t lanes) {
  const rn_thread_order *threads = &order->threads[warp * RN_LANES];
  RN_EACH_BIT (lane, lanes & order->informed.lanes[warp])
    pass_on(passed->clocks, threads[lane].clocks);
  for (uint32_t rest = lanes & order->fenced.lanes[warp], alike; rest; rest &= ~alike) {
    const rn_stamp time = threads[rn_lowest_bit(rest)].fenced_at;
    alike = 0;
    RN_EACH_BIT (lane, rest)
      alike |= (uint32_t)(threads[lane].fenced_at == time) << lane;
    add_lanes(order, &passed->clocks[RN_FENCED], warp, alike, time);
  }
}

static void arrive(rn_order *order, rn_passed *passed, const rn_mask *threads) {
  RN_EACH_BIT (warp, threads->warps) {
    gather(order, passed, warp, threads->lanes[warp]);
    publish(order, &passed->clocks[RN_KNOWN], warp, threads->lanes[warp]);
  }
}

static void leave(rn_order *order, rn_passed *passed, const rn_mask *threads) {
  if (passed->clocks[RN_KNOWN] || passed->clocks[RN_FENCED] || passed->clocks[RN_SEEN])
    RN_EACH_THREAD (thread, threads)
      pass_on(inform(order, thread)->clocks, passed->clocks);
  clear_all(passed->clocks, RN_PASSED_CLOCKS);
}

/* Threads that have exited count as having arrived. */
static void join_block(rn_order *order) {
  RN_EACH_BIT (warp, order->informed.warps)
    gather(order, &order->common, warp, RN_ALL_LANES);
  RN_EACH_THREAD (thread, &order->informed)
    clear_all(order->threads[thread].clocks, RN_PASSED_CLOCKS);
  if (order->fenced.warps) order->fenced = (rn_mask){0};
  order->floor = tick(order);
}

static void join_lanes(rn_order *order, const rn_mask *threads) {
  const unsigned warp = rn_lowest_bit(threads->warps);
  rn_passed passed = {0};
  if (is_whole_warp(order, warp, threads->lanes[warp])) {
    gather(order, &passed, warp, RN_ALL_LANES);
    order->warp_floors[warp] = tick(order);
  } else {
    arrive(order, &passed, threads);
  }
  leave(order, &passed, threads);
}

/* Libraries count on a shuffle or a vote to pass on what one lane has acquired, and to follow the
 * lanes' reads. It does not make their writes visible. */
static void exchange(rn_order *order, const rn_mask *threads) {
  RN_EACH_BIT (warp, threads->warps) {
    rn_clock *known = NULL;
    order->read_floors[warp] = tick(order);
    RN_EACH_BIT (lane, order->informed.lanes[warp])
      rn_clock_merge(&known, order->threads[warp * RN_LANES + lane].clocks[RN_KNOWN]);
    RN_EACH_BIT (lane, known ? threads->lanes[warp] : 0)
      rn_clock_merge(&inform(order, warp * RN_LANES + lane)->clocks[RN_KNOWN], known);
    rn_clock_clear(&known);
  }
}

/* No block arrives in a round before all have left the one before the last. */
static void meet_grid(rn_order *order, bool arriving) {
  join_block(order);
  RN_LOCKED(&order->work->lock);
  rn_clock **round = &order->work->at_grid_barrier[order->grid_rounds % 2];
  if (arriving) {
    add_common(order, round, 0);
  } else {
    rn_clock_merge(&order->common.clocks[RN_KNOWN], *round);
    order->grid_rounds++;
  }
}

/* Only a barrier of the whole block waits for threads to exit. */
bool rn_joins_block(const rn_order *order, const rn_sync_event *event) {
  const rn_block *block = order->block;
  if (!event->released) return false;
  const bool awaits_all =
      event->kind == RN_SYNC_BARRIER_COMPLETE &&
      (event->object == RN_BARRIERS || !block->barriers[event->object].expected);
  const rn_mask *all = awaits_all || order->lenient ? &block->root->members : &block->run->threads;
  return memcmp(event->released, all, sizeof *all) == 0;
}

static void use_barrier(rn_order *order, const rn_sync_event *event) {
  rn_passed *passed = &order->barriers[event->object];
  if (event->kind == RN_SYNC_BARRIER_ARRIVE) {
    if (!(event->op->mode & RN_BARRIER_ARRIVE)) return;
    order->barriers_in_use |= 1U << event->object;
    arrive(order, passed, event->threads);
  } else if (rn_joins_block(order, event)) {
    clear_all(passed->clocks, RN_PASSED_CLOCKS);
    join_block(order);
  } else {
    arrive(order, passed, event->released);
    leave(order, passed, event->released);
  }
}

/* ---- Fences, releases and acquires ---- */

static bool is_wide(rn_ordering ordering) {
  return ordering.scope >= RN_SCOPE_GPU || ordering.scope == RN_SCOPE_NONE;
}

static bool acquires(rn_ordering ordering) {
  return ordering.order == RN_ORDER_ACQUIRE || ordering.order >= RN_ORDER_ACQ_REL;
}

static bool releases(rn_ordering ordering) {
  return ordering.order >= RN_ORDER_RELEASE;
}

static void fence_thread(rn_order *order, uint32_t thread, rn_ordering ordering, rn_clock *common) {
  rn_thread_order *self = inform(order, thread);
  rn_clock **clocks = self->clocks;
  const bool wide = is_wide(ordering);
  if (acquires(ordering)) {
    rn_clock_merge(&clocks[RN_KNOWN], clocks[RN_SEEN_IN_BLOCK]);
    if (wide) rn_clock_merge(&clocks[RN_KNOWN], clocks[RN_SEEN]);
    if (wide) rn_clock_merge(&clocks[RN_KNOWN], order->common.clocks[RN_SEEN]);
  }
  if (!releases(ordering)) return;
  rn_clock **fenced = &clocks[wide ? RN_FENCED : RN_FENCED_IN_BLOCK];
  rn_clock_merge(fenced, common);
  rn_clock_merge(fenced, clocks[RN_KNOWN]);
  *(wide ? &self->fenced_at : &self->fenced_in_block_at) = tick(order);
  if (wide) rn_mask_add_thread(&order->fenced, thread);
}

static void fence(rn_order *order, const rn_mask *threads, rn_ordering ordering) {
  RN_EACH_BIT (warp, threads->warps) {
    rn_clock *common = NULL;
    add_common(order, &common, warp);
    RN_EACH_BIT (lane, threads->lanes[warp])
      fence_thread(order, warp * RN_LANES + lane, ordering, common);
    rn_clock_clear(&common);
  }
}

static rn_clock *released_at(const rn_pointer_map *all, uintptr_t address) {
  const rn_pointer_entry *entry = rn_pointer_map_find(all, (const void *)address);
  return entry ? entry->value : NULL;
}

/* With no memory for the entry, the release is lost. */
static void release_at(rn_pointer_map *all, uintptr_t address, rn_clock *clock) {
  rn_pointer_entry *entry = clock ? rn_pointer_map_add(all, (void *)address) : NULL;
  if (entry) rn_clock_merge((rn_clock **)&entry->value, clock);
}

/* A store that is no atomic ends what other threads had released there. */
static void overwrite(const rn_order *order, rn_pointer_map *all, uintptr_t address,
                      uint32_t thread) {
  rn_pointer_entry *entry = rn_pointer_map_find(all, (const void *)address);
  if (entry && !rn_clock_time(entry->value, key_of(order->actor, thread)))
    rn_clock_clear((rn_clock **)&entry->value);
}

static void learn(rn_order *order, uint32_t thread, unsigned which, rn_clock *clock) {
  if (clock) rn_clock_merge(&inform(order, thread)->clocks[which], clock);
}

static void release_threads(rn_order *order, const rn_mask *threads, uintptr_t address) {
  rn_clock *clock = NULL;
  RN_EACH_BIT (warp, threads->warps)
    publish(order, &clock, warp, threads->lanes[warp]);
  release_at(&order->releases, address, clock);
  rn_clock_clear(&clock);
}

void rn_release_leniently(rn_order *order, const rn_mask *threads) {
  release_threads(order, threads, ANYWHERE);
}

/* Cooperative groups count every round of a grid's barrier in one word. A block that is slow to
 * leave may find the next round's arrivals there, but cannot rely on that. */
static bool is_grid_barrier(const rn_order *order, const rn_access_event *event) {
  return (uintptr_t)event->host - order->block->run->grid_workspace < 2 * RN_WORD;
}

static uintptr_t first_word(const rn_order *order, const rn_access_event *event) {
  return ((uintptr_t)event->host & -(uintptr_t)RN_WORD) +
         (is_grid_barrier(order, event) ? order->grid_arrivals % 2 : 0);
}

/* CUDA's guide has no fence after the atomic or the volatile read that finds a flag. A lock is
 * no such idiom. */
static void acquire(rn_order *order, const rn_access_event *event, const rn_page *page) {
  const rn_ordering ordering = event->ordering;
  const bool at_once = acquires(ordering) || (ordering.classic && !ordering.swaps);
  const uintptr_t first = first_word(order, event);
  for (uintptr_t word = first; word < (uintptr_t)event->host + event->access.size;
       word += RN_WORD) {
    learn(order, event->thread, at_once ? RN_KNOWN : RN_SEEN_IN_BLOCK,
          released_at(&order->releases, word));
    if (page && is_wide(ordering))
      learn(order, event->thread, at_once ? RN_KNOWN : RN_SEEN, released_at(&page->releases, word));
  }
}

/* Finds what a strong write releases within the block, and to the device. */
static void find_released(rn_order *order, const rn_access_event *event, rn_clock **in_block,
                          rn_clock **wide) {
  const uint32_t thread = event->thread;
  const rn_thread_order *self = &order->threads[thread];
  rn_clock_merge(wide, order->common.clocks[RN_FENCED]);
  rn_clock_merge(wide, self->clocks[RN_FENCED]);
  rn_clock_advance(wide, key_of(order->actor, thread), self->fenced_at);
  if (releases(event->ordering)) publish(order, wide, thread / RN_LANES, 1U << thread % RN_LANES);
  rn_clock_merge(in_block, *wide);
  rn_clock_merge(in_block, self->clocks[RN_FENCED_IN_BLOCK]);
  rn_clock_advance(in_block, key_of(order->actor, thread), self->fenced_in_block_at);
}

static void release(rn_order *order, const rn_access_event *event, rn_page *page) {
  rn_clock *in_block = NULL, *wide = NULL;
  find_released(order, event, &in_block, &wide);
  if (page && page->released_at < order->work->dead) rn_free_releases(&page->releases);
  if (page && wide) page->released_at = RN_MAX(page->released_at, order->now);
  const uintptr_t first = first_word(order, event);
  for (uintptr_t word = first; word < (uintptr_t)event->host + event->access.size;
       word += RN_WORD) {
    if (!(event->access.kind & RN_ATOMIC) && event->access.size >= RN_WORD) {
      overwrite(order, &order->releases, word, event->thread);
      if (page) overwrite(order, &page->releases, word, event->thread);
    }
    release_at(&order->releases, word, in_block);
    if (page && is_wide(event->ordering)) release_at(&page->releases, word, wide);
  }
  rn_clock_clear(&in_block);
  rn_clock_clear(&wide);
}

bool rn_may_release(const rn_order *order, const rn_mask *threads, rn_ordering ordering) {
  return releases(ordering) || order->common.clocks[RN_FENCED] ||
         order->informed.warps & threads->warps;
}

/* An atomic whose result nothing uses tells its thread nothing, unless it asks to acquire. */
void rn_order_access(rn_order *order, const rn_access_event *event, rn_page *page) {
  const unsigned kind = event->access.kind;
  const bool reads = kind & RN_READS && event->op->results;
  if (!order->lenient) {
    order->grid_arrivals += kind & RN_WRITES && is_grid_barrier(order, event);
    if (reads || (kind & RN_ATOMIC && !(kind & RN_REDUCTION) && acquires(event->ordering)))
      acquire(order, event, page);
    if (kind & RN_WRITES) release(order, event, page);
    return;
  }
  if (reads) learn(order, event->thread, RN_KNOWN, released_at(&order->releases, ANYWHERE));
  if (!(kind & (RN_WRITES | RN_ATOMIC))) return;
  rn_mask thread = {0};
  rn_mask_add_thread(&thread, event->thread);
  rn_release_leniently(order, &thread);
}

/* No word of the host's has an address as low as an mbarrier's. */
static uintptr_t phase_of(const rn_sync_event *event) {
  return (uintptr_t)event->object + event->phase;
}

void rn_order_synchronize(rn_order *order, const rn_sync_event *event) {
  switch (event->kind) {
  case RN_SYNC_BLOCK_START: rn_order_start(order, order->block->index); break;
  case RN_SYNC_BARRIER_ARRIVE:
  case RN_SYNC_BARRIER_COMPLETE:
    if (event->object == RN_BARRIERS)
      meet_grid(order, event->kind == RN_SYNC_BARRIER_ARRIVE);
    else
      use_barrier(order, event);
    break;
  case RN_SYNC_WARP:
    if (rn_joins_block(order, event))
      join_block(order);
    else
      join_lanes(order, event->threads);
    break;
  case RN_SYNC_EXCHANGE:
    if (!order->lenient) exchange(order, event->threads);
    break;
  case RN_SYNC_FENCE:
    if (!order->lenient) fence(order, event->threads, event->ordering);
    break;
  case RN_SYNC_MBARRIER_ARRIVE: release_threads(order, event->threads, phase_of(event)); break;
  case RN_SYNC_MBARRIER_WAIT:
    RN_EACH_THREAD (thread, event->threads)
      learn(order, thread, RN_KNOWN, released_at(&order->releases, phase_of(event)));
    break;
  default: break;
  }
}
