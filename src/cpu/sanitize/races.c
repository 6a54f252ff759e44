/* Races in shared memory: two threads touch a byte, one writes, and nothing orders them. Each
 * thread has a vector clock. Ordering through flags and atomics is taken generously, so a race may
 * be missed, but correct code is not accused. */
#include <string.h>

#include "base/alloc.h"
#include "cpu/sanitize/checks.h"

typedef uint64_t timestamp;

typedef struct past_access {
  timestamp time; /* 0 for none */
  const rn_op *op;
  uint32_t thread;
  bool strong;
} past_access;

typedef struct history {
  past_access write;
  past_access reads[2]; /* the last, and the last by another thread */
} history;

struct rn_races {
  uint32_t threads;
  timestamp now;
  timestamp floor;     /* everything earlier comes before everything from now on */
  timestamp *known;    /* [a][b]: what b did before this comes before what a does next */
  timestamp *released; /* the same for whichever thread next acquires */
  timestamp *joined;   /* scratch */
  history *bytes;
};

rn_races *rn_races_create(const rn_run *run) {
  rn_races *races = rn_alloc(sizeof *races);
  if (!races) return NULL;
  size_t threads = races->threads = run->thread_count;
  races->known = rn_alloc_array((threads + 2) * threads, sizeof(timestamp));
  races->bytes = rn_alloc_array(rn_shared_bytes(run) + 1, sizeof(history));
  if (!races->known || !races->bytes) {
    rn_races_destroy(races);
    return NULL;
  }
  races->released = races->known + threads * threads;
  races->joined = races->released + threads;
  return races;
}

void rn_races_destroy(rn_races *races) {
  if (!races) return;
  rn_free(races->known);
  rn_free(races->bytes);
  rn_free(races);
}

static timestamp *clock_of(const rn_races *races, uint32_t thread) {
  return races->known + (size_t)thread * races->threads;
}

static void merge(const rn_races *races, timestamp *restrict into, const timestamp *restrict from) {
  for (uint32_t i = 0, count = races->threads; i < count; i++)
    into[i] = RN_MAX(into[i], from[i]);
}

static void publish(rn_races *races, timestamp *into, uint32_t thread) {
  merge(races, into, clock_of(races, thread));
  into[thread] = ++races->now;
}

void rn_races_join_block(rn_races *races) {
  races->floor = ++races->now;
}

void rn_races_join(rn_block *block, const rn_mask *before, const rn_mask *after) {
  rn_races *races = block->races;
  if (memcmp(after, &block->root->members, sizeof *after) == 0) {
    rn_races_join_block(races);
    return;
  }
  memset(races->joined, 0, races->threads * sizeof(timestamp));
  RN_EACH_THREAD (thread, before)
    publish(races, races->joined, thread);
  RN_EACH_THREAD (thread, after)
    merge(races, clock_of(races, thread), races->joined);
}

void rn_races_release(rn_races *races, uint32_t thread) {
  publish(races, races->released, thread);
}

void rn_races_acquire(rn_races *races, uint32_t thread) {
  merge(races, clock_of(races, thread), races->released);
}

static bool conflicts(const rn_races *races, const past_access *earlier,
                      const past_access *current) {
  return earlier->time >= races->floor && earlier->thread != current->thread &&
         !(earlier->strong && current->strong) &&
         earlier->time >= clock_of(races, current->thread)[earlier->thread];
}

static const past_access *find_conflict(const rn_races *races, const history *h,
                                        const past_access *current, bool writes, bool changes) {
  /* Threads that all store the same flag do no harm. */
  if ((!writes || changes) && conflicts(races, &h->write, current)) return &h->write;
  for (unsigned i = 0; writes && i < RN_COUNT(h->reads); i++)
    if (conflicts(races, &h->reads[i], current)) return &h->reads[i];
  return NULL;
}

bool rn_races_check(rn_block *block, rn_fault_info info, const rn_memory_access *access,
                    size_t offset) {
  rn_races *races = block->races;
  const past_access current = {races->now, info.op, info.thread, access->kind & RN_STRONG};
  bool writes = access->kind & RN_WRITES;
  bool changes = !access->data || memcmp(access->data, block->shared + offset, access->size) != 0;
  for (history *h = races->bytes + offset; h < races->bytes + offset + access->size; h++) {
    const past_access *other = find_conflict(races, h, &current, writes, changes);
    if (other) {
      char problem[400];
      rn_format(problem, sizeof problem, "race with the %s by %s, with no barrier between:",
                other == &h->write ? "write" : "read",
                rn_locate_thread(block->run, other->thread, other->op->site).text);
      rn_fault_access(block, info, access, problem);
      return false;
    }
    if (writes) {
      h->write = current;
    } else {
      if (h->reads[0].thread != current.thread) h->reads[1] = h->reads[0];
      h->reads[0] = current;
    }
  }
  return true;
}
