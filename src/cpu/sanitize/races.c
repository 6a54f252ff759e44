#include "cpu/sanitize/races.h"

#include <string.h>

#include "base/alloc.h"
#include "cpu/execute/access.h"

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

typedef struct race_check {
  rn_block *block;
  uint32_t threads;
  timestamp now;
  timestamp floor;     /* everything earlier comes before everything from now on */
  timestamp *known;    /* [a][b]: what b did before this time comes before what a does next */
  timestamp *released; /* the same for whichever thread next acquires */
  timestamp *joined;   /* scratch space for join() */
  history *bytes;      /* one for each byte of shared memory */
} race_check;

static void detach(void *state) {
  race_check *races = state;
  rn_free(races->known);
  rn_free(races->bytes);
  rn_free(races);
}

static void *attach(const rn_observer *self, rn_block *block) {
  (void)self;
  race_check *races = rn_alloc(sizeof *races);
  if (!races) return NULL;
  races->block = block;
  size_t threads = races->threads = block->run->thread_count;
  races->known = rn_alloc_array((threads + 2) * threads, sizeof(timestamp));
  races->bytes = rn_alloc_array(rn_shared_bytes(block->run) + 1, sizeof(history));
  if (!races->known || !races->bytes) {
    detach(races);
    return NULL;
  }
  races->released = races->known + threads * threads;
  races->joined = races->released + threads;
  return races;
}

static timestamp *clock_of(const race_check *races, uint32_t thread) {
  return races->known + (size_t)thread * races->threads;
}

static void merge(const race_check *races, timestamp *restrict into,
                  const timestamp *restrict from) {
  for (uint32_t i = 0, count = races->threads; i < count; i++)
    into[i] = RN_MAX(into[i], from[i]);
}

static void publish(race_check *races, timestamp *into, uint32_t thread) {
  merge(races, into, clock_of(races, thread));
  into[thread] = ++races->now;
}

static void join_block(race_check *races) {
  races->floor = ++races->now;
}

/* What the threads `before` have done so far comes before what those `after` do from now on. */
static void join(race_check *races, const rn_mask *before, const rn_mask *after) {
  if (memcmp(after, &races->block->root->members, sizeof *after) == 0) {
    join_block(races);
    return;
  }
  memset(races->joined, 0, races->threads * sizeof(timestamp));
  RN_EACH_THREAD (thread, before)
    publish(races, races->joined, thread);
  RN_EACH_THREAD (thread, after)
    merge(races, clock_of(races, thread), races->joined);
}

static void release(race_check *races, uint32_t thread) {
  publish(races, races->released, thread);
}

static void acquire(race_check *races, uint32_t thread) {
  merge(races, clock_of(races, thread), races->released);
}

static void synchronize(void *state, const rn_sync_event *event) {
  race_check *races = state;
  switch (event->kind) {
  case RN_SYNC_BLOCK_START: join_block(races); break;
  case RN_SYNC_BARRIER_COMPLETE:
  case RN_SYNC_WARP: join(races, event->threads, event->released); break;
  case RN_SYNC_MBARRIER_ARRIVE: release(races, rn_mask_next(event->threads, 0)); break;
  case RN_SYNC_MBARRIER_WAIT: acquire(races, rn_mask_next(event->threads, 0)); break;
  default: break;
  }
}

/* An atomic whose result nothing uses tells its thread nothing, so it only releases. */
static void after_access(void *state, const rn_access_event *event) {
  if (event->access.kind & RN_READS && event->op->results) acquire(state, event->thread);
  if (event->access.kind & (RN_WRITES | RN_ATOMIC)) release(state, event->thread);
}

static bool conflicts(const race_check *races, const past_access *earlier,
                      const past_access *current) {
  return earlier->time >= races->floor && earlier->thread != current->thread &&
         !(earlier->strong && current->strong) &&
         earlier->time >= clock_of(races, current->thread)[earlier->thread];
}

static const past_access *find_conflict(const race_check *races, const history *h,
                                        const past_access *current, bool writes, bool changes) {
  /* Threads that all store the same flag do no harm. */
  if ((!writes || changes) && conflicts(races, &h->write, current)) return &h->write;
  for (unsigned i = 0; writes && i < RN_COUNT(h->reads); i++)
    if (conflicts(races, &h->reads[i], current)) return &h->reads[i];
  return NULL;
}

static void report(const race_check *races, const rn_access_event *event, const past_access *other,
                   const char *verb) {
  char problem[400];
  rn_format(problem, sizeof problem, "race with the %s by %s, with no barrier between:", verb,
            rn_locate_thread(races->block->run, other->thread, other->op->site).text);
  rn_fault_access(
      races->block,
      (rn_fault_info){.status = REIN_ERROR_LAUNCH_FAILED, .op = event->op, .thread = event->thread},
      &event->access, problem);
}

static void before_access(void *state, const rn_access_event *event) {
  if (event->space != RN_SPACE_SHARED) return;
  race_check *races = state;
  const rn_memory_access *access = &event->access;
  const past_access current = {races->now, event->op, event->thread, rn_is_strong(event->ordering)};
  bool writes = access->kind & RN_WRITES;
  bool changes = !access->data || memcmp(access->data, event->host, access->size) != 0;
  history *first = races->bytes + (event->host - races->block->shared);
  for (history *h = first; h < first + access->size; h++) {
    const past_access *other = find_conflict(races, h, &current, writes, changes);
    if (other) {
      report(races, event, other, other == &h->write ? "write" : "read");
      return;
    }
    if (writes) {
      h->write = current;
    } else {
      if (h->reads[0].thread != current.thread) h->reads[1] = h->reads[0];
      h->reads[0] = current;
    }
  }
}

const rn_observer rn_race_check = {
    .attach = attach,
    .detach = detach,
    .before_access = before_access,
    .after_access = after_access,
    .synchronize = synchronize,
};
