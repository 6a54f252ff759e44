/* What happens before what, as one block's threads know it. A barrier of the whole block or of a
 * whole warp only moves a floor. Anything else passes clocks between threads, whose keys name a
 * thread, a warp or a block, so a kernel pays only for the threads that communicate. */
#ifndef RN_CPU_SANITIZE_ORDER_H
#define RN_CPU_SANITIZE_ORDER_H

#include "cpu/sanitize/shadow.h"
#include "cpu/sanitize/work.h"

/* The clocks of a thread. Barriers pass the first RN_PASSED_CLOCKS of them on. */
enum {
  RN_KNOWN,  /* what comes before its next access */
  RN_FENCED, /* what its strong writes release to the whole device */
  RN_SEEN,   /* what its strong reads have found, for a fence of the device to acquire */
  RN_PASSED_CLOCKS,
  RN_FENCED_IN_BLOCK = RN_PASSED_CLOCKS,
  RN_SEEN_IN_BLOCK,
  RN_THREAD_CLOCKS
};

typedef struct rn_thread_order {
  rn_clock *clocks[RN_THREAD_CLOCKS];
  rn_stamp fenced_at, fenced_in_block_at; /* its own entries, which those clocks lack */
} rn_thread_order;

typedef struct rn_passed {
  rn_clock *clocks[RN_PASSED_CLOCKS];
} rn_passed;

typedef struct rn_order {
  rn_work *work;
  const rn_block *block; /* or NULL for a copy or a fill, which is one thread */
  rn_actor actor;
  bool lenient; /* every strong write releases, and every strong read acquires, at any address */
  bool stamped; /* some access has the time `now` */
  rn_stamp now;
  rn_stamp floor, warp_floors[RN_WARPS]; /* the last barrier of the block, and of each warp */
  rn_stamp read_floors[RN_WARPS];        /* each warp's last exchange, which only reads precede */

  rn_passed common; /* to all its threads */
  rn_thread_order *threads;
  rn_mask informed; /* those that have anything in `threads` */
  rn_mask fenced;   /* those whose RN_FENCED has more than `common` */
  rn_passed barriers[RN_BARRIERS];
  uint32_t barriers_in_use;
  unsigned grid_rounds, grid_arrivals; /* at the runtime's barrier, and at that of the headers */
  rn_pointer_map releases; /* as in rn_page, but within the block, and for its mbarriers too */

  struct rn_same_store *same_stores; /* see same_stores.h; or NULL */

  uint32_t asked_work; /* one more than the number of the work that was last asked about */
  bool follows_asked;
} rn_order;

void rn_order_start(rn_order *order, uint64_t block);
void rn_order_clear(rn_order *order);

/* Whether the access comes before the thread's next one. */
bool rn_precedes(rn_order *order, rn_stamp earlier, uint32_t thread);

/* Whether the event orders all that the block has done before all that it will do. */
bool rn_joins_block(const rn_order *order, const rn_sync_event *event);
void rn_order_synchronize(rn_order *order, const rn_sync_event *event);

/* Whether the strong writes of these threads can change what anyone acquires. */
bool rn_may_release(const rn_order *order, const rn_mask *threads, rn_ordering ordering);

/* Acquires and releases for a strong access. `page` is locked, or is NULL for shared memory. */
void rn_order_access(rn_order *order, const rn_access_event *event, rn_page *page);

/* The whole of a strong write in a lenient order. */
void rn_release_leniently(rn_order *order, const rn_mask *threads);

#endif
