#include "cpu/sanitize/clock.h"

#include <stdatomic.h>

#include "base/alloc.h"

/* A node of a binary trie in which no node has only one child. */
struct rn_clock {
  atomic_size_t references;
  uint64_t bit; /* the highest in which its keys differ, or 0 for a leaf */
  uint64_t key; /* the bits above that */
  union {
    uint64_t time;
    rn_clock *child[2];
  };
};

static rn_clock everything;

static rn_clock *retain(rn_clock *clock) {
  if (clock) atomic_fetch_add_explicit(&clock->references, 1, memory_order_relaxed);
  return clock;
}

static void release(rn_clock *clock) {
  if (!clock || clock == &everything || atomic_fetch_sub(&clock->references, 1) > 1) return;
  if (clock->bit) {
    release(clock->child[0]);
    release(clock->child[1]);
  }
  rn_free(clock);
}

static uint64_t above(uint64_t key, uint64_t bit) {
  return key & ~(2 * bit - 1);
}

/* Takes over the references to the children. */
static rn_clock *branch(uint64_t key, uint64_t bit, rn_clock *low, rn_clock *high) {
  rn_clock *made =
      low != &everything && high != &everything ? rn_realloc(NULL, sizeof *made) : NULL;
  if (made) {
    *made = (rn_clock){1, bit, above(key, bit), .child = {low, high}};
    return made;
  }
  release(low);
  release(high);
  return &everything;
}

/* Gives `a` or `b` itself wherever that will do, which keeps later merges short. */
static rn_clock *merged(rn_clock *a, rn_clock *b) {
  if (!a || a == b || b == &everything) return retain(b);
  if (!b || a == &everything) return retain(a);
  if (a->bit < b->bit) return merged(b, a);
  if (!a->bit && a->key == b->key) return retain(a->time > b->time ? a : b);
  if (!a->bit || above(b->key, a->bit) != a->key) {
    uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(a->key ^ b->key));
    return branch(a->key, bit, retain(a->key & bit ? b : a), retain(a->key & bit ? a : b));
  }
  rn_clock *parts[2] = {NULL, NULL};
  if (a->bit == b->bit)
    parts[0] = b->child[0], parts[1] = b->child[1];
  else
    parts[(b->key & a->bit) != 0] = b;
  rn_clock *low = merged(a->child[0], parts[0]), *high = merged(a->child[1], parts[1]);
  rn_clock *same = low == parts[0] && high == parts[1]         ? b
                   : low == a->child[0] && high == a->child[1] ? a
                                                               : NULL;
  if (!same) return branch(a->key, a->bit, low, high);
  release(low);
  release(high);
  return retain(same);
}

uint64_t rn_clock_time(const rn_clock *clock, uint64_t key) {
  if (clock == &everything) return UINT64_MAX;
  while (clock && clock->bit)
    clock = clock->child[(key & clock->bit) != 0];
  return clock && clock->key == key ? clock->time : 0;
}

void rn_clock_merge(rn_clock **clock, rn_clock *other) {
  rn_clock *old = *clock;
  if (!other || other == old) return;
  *clock = merged(old, other);
  release(old);
}

void rn_clock_advance(rn_clock **clock, uint64_t key, uint64_t time) {
  if (rn_clock_time(*clock, key) >= time) return;
  rn_clock *leaf = rn_realloc(NULL, sizeof *leaf);
  if (leaf) *leaf = (rn_clock){1, 0, key, .time = time};
  rn_clock_merge(clock, leaf ? leaf : &everything);
  release(leaf);
}

void rn_clock_clear(rn_clock **clock) {
  release(*clock);
  *clock = NULL;
}
