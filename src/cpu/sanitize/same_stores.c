#include "cpu/sanitize/same_stores.h"

#include "base/alloc.h"

#define REMEMBERED 509 /* words; a prime, so that no stride crowds them */

typedef struct rn_same_store {
  const char *word;
  rn_stamp first; /* the earliest of the block's stores */
  char value[RN_WORD];
  rn_mask threads;
} rn_same_store;

static rn_same_store *place_of(const rn_order *order, uintptr_t host) {
  return &order->same_stores[host / RN_WORD % REMEMBERED];
}

static bool still_holds(const rn_order *order, const rn_same_store *same, rn_stamp stamp,
                        uintptr_t host) {
  if ((uintptr_t)same->word != host - host % RN_WORD || stamp & ~same->first & RN_STAMP_BYTES ||
      rn_stamp_actor(same->first) != order->actor)
    return false;
  RN_EACH_BIT (byte, stamp & RN_STAMP_BYTES)
    if (same->word[byte] != same->value[byte]) return false;
  return true;
}

void rn_note_same_store(rn_order *order, rn_stamp earlier, rn_stamp stamp, uintptr_t host) {
  if (!order->same_stores) order->same_stores = rn_alloc_array(REMEMBERED, sizeof(rn_same_store));
  if (!order->same_stores || (earlier ^ stamp) & RN_STAMP_BYTES) return;
  rn_same_store *same = place_of(order, host);
  if (!still_holds(order, same, stamp, host)) {
    *same = (rn_same_store){.word = (const char *)(host - host % RN_WORD), .first = stamp};
    RN_EACH_BIT (byte, stamp & RN_STAMP_BYTES)
      same->value[byte] = same->word[byte];
  }
  rn_mask_add_thread(&same->threads, rn_stamp_thread(stamp));
  if (rn_stamp_actor(earlier) == order->actor)
    rn_mask_add_thread(&same->threads, rn_stamp_thread(earlier));
}

bool rn_reads_same_store(const rn_order *order, rn_stamp stamp, uintptr_t host) {
  if (!order->same_stores) return false;
  const rn_same_store *same = place_of(order, host);
  const uint32_t thread = rn_stamp_thread(stamp), warp = thread / RN_LANES;
  return still_holds(order, same, stamp, host) &&
         (same->threads.lanes[warp] >> thread % RN_LANES & 1 || same->first < order->floor ||
          (same->threads.lanes[warp] && same->first < order->warp_floors[warp]));
}
