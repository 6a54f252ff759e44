#include "cpu/sanitize/history.h"
#include "cpu/sanitize/same_stores.h"

/* Of many alike accesses with no order among them, the two that lie farthest apart are enough as
 * long as only whole barriers give order: whatever follows both follows them all. */
#define ENOUGH_PEERS 2

typedef struct word_access {
  rn_stamp stamp;
  uintptr_t host;       /* of its first byte in this word */
  const char *data;     /* what a store is about to write there, or NULL */
  rn_stamp first_store; /* what the first plane had */
} word_access;

/* One word's stamps, sorted by what the new access makes of them. */
typedef struct survey {
  rn_stamp *vacant;
  rn_stamp *least_missed;
  bool least_missed_precedes;
  rn_stamp *first_peer, *last_peer;
  unsigned peers;
} survey;

static bool are_morally_strong(rn_stamp a, rn_stamp b) {
  return a & b & RN_STAMP_STRONG &&
         (a & b & RN_STAMP_WIDE || rn_stamp_actor(a) == rn_stamp_actor(b));
}

/* Whether all that could race with the earlier access would race with the later one. */
static bool covers(rn_stamp later, rn_stamp earlier) {
  return !(earlier & ~later & (RN_STAMP_BYTES | RN_STAMP_WRITES)) &&
         !(later & ~earlier & (RN_STAMP_STRONG | RN_STAMP_WIDE | RN_STAMP_ATOMIC));
}

static bool is_of_this_work(const rn_visit *visit, rn_stamp stamp) {
  return rn_stamp_actor(stamp) >> 32 == visit->order->work->number;
}

static bool is_store(rn_stamp stamp) {
  return (stamp & (RN_STAMP_WRITES | RN_STAMP_ATOMIC)) == RN_STAMP_WRITES;
}

static bool changes_nothing(const word_access *access, rn_stamp bytes) {
  RN_EACH_BIT (byte, access->data ? bytes & access->stamp & RN_STAMP_BYTES : 0) {
    const size_t offset = byte - access->host % RN_WORD;
    if (access->data[offset] != ((const char *)access->host)[offset]) return false;
  }
  return access->data;
}

/* Stores of one same value do not race with each other, nor with reads that follow one of them. */
static bool is_same_value(rn_visit *visit, rn_stamp earlier, const word_access *access) {
  rn_order *order = visit->order;
  const rn_stamp stamp = access->stamp, first = access->first_store;
  if (is_store(earlier) && changes_nothing(access, earlier)) {
    rn_note_same_store(order, earlier, stamp, access->host);
    return true;
  }
  if (order->lenient) return false;
  const bool has_first = first >= visit->dead && is_of_this_work(visit, first) &&
                         !(earlier & stamp & ~first & RN_STAMP_BYTES);
  const bool follows_first = has_first && rn_precedes(order, first, rn_stamp_thread(stamp));
  if (!(earlier & RN_STAMP_WRITES))
    return has_first && !follows_first && changes_nothing(access, earlier);
  if (!is_store(earlier) || stamp & RN_STAMP_WRITES) return false;
  /* The first plane's store was made by the same instruction, and nothing has replaced it. */
  return (follows_first && (first ^ earlier) % (1U << RN_THREAD_SHIFT) == 0) ||
         rn_reads_same_store(order, stamp, access->host);
}

/* A compare-and-swap finds out whether its guess was stale. */
static bool is_guess_and_atomic(rn_stamp a, rn_stamp b) {
  return a & b & RN_STAMP_ATOMIC && (a ^ b) & RN_STAMP_WRITES;
}

/* Judges two accesses with no order between them, one of which writes. Returns whether the earlier
 * one still matters: a write that a thread has observed comes before what that thread does next. */
static bool judge(rn_visit *visit, rn_stamp earlier, const word_access *access) {
  const rn_stamp stamp = access->stamp;
  const uintptr_t host = access->host;
  if (are_morally_strong(earlier, stamp))
    return !(visit->observes && earlier & RN_STAMP_WRITES && !(stamp & ~earlier & RN_STAMP_WIDE));
  if (visit->conflict || is_guess_and_atomic(earlier, stamp)) return true;
  if (is_of_this_work(visit, earlier) &&
      (visit->ignores_own || is_same_value(visit, earlier, access)))
    return true;
  if (rn_span_is_forgotten(earlier)) return false;
  visit->conflict = earlier;
  visit->stamp = stamp;
  visit->host = host - host % RN_WORD + rn_lowest_bit(earlier & stamp & RN_STAMP_BYTES);
  return true;
}

static void note_survivor(survey *s, rn_stamp *slot, bool precedes) {
  if (s->least_missed &&
      (precedes == s->least_missed_precedes ? *slot > *s->least_missed : !precedes))
    return;
  s->least_missed = slot;
  s->least_missed_precedes = precedes;
}

static void record(const rn_visit *visit, rn_planes *planes, size_t word, rn_stamp stamp,
                   const survey *s) {
  if (s->peers < ENOUGH_PEERS || visit->order->work->communicates) {
    if (s->vacant) {
      *s->vacant = stamp;
      return;
    }
    if (rn_planes_add(planes)) {
      planes->plane[planes->count - 1][word] = stamp;
      return;
    }
  }
  if (s->peers < ENOUGH_PEERS) {
    if (s->least_missed) *s->least_missed = stamp;
  } else if (rn_distance(*s->first_peer, stamp) >= rn_distance(*s->first_peer, *s->last_peer)) {
    *s->last_peer = stamp;
  }
}

static void visit_word(rn_visit *visit, rn_planes *planes, size_t word, rn_stamp stamp,
                       uintptr_t host, const char *data) {
  const bool weak_write = (stamp & (RN_STAMP_WRITES | RN_STAMP_STRONG)) == RN_STAMP_WRITES;
  const word_access access = {stamp, host, data, planes->plane[0][word]};
  survey s = {0};
  for (uint32_t i = 0; i < planes->count; i++) {
    rn_stamp *slot = &planes->plane[i][word], earlier = *slot;
    bool matters = earlier >= visit->dead, precedes = false;
    if (matters && earlier & stamp & RN_STAMP_BYTES) {
      precedes =
          earlier < visit->floor || rn_precedes(visit->order, earlier, rn_stamp_thread(stamp));
      if (precedes)
        matters = !covers(stamp, earlier);
      else if ((earlier | stamp) & RN_STAMP_WRITES)
        matters = judge(visit, earlier, &access);
      if (!matters) *slot = 0;
    }
    if (!i && !weak_write) continue;
    if (!matters) {
      if (!s.vacant) s.vacant = slot;
      continue;
    }
    if (i) note_survivor(&s, slot, precedes);
    if (precedes || (earlier ^ stamp) & RN_STAMP_CLASS || !is_of_this_work(visit, earlier))
      continue;
    if (!s.peers++) s.first_peer = slot;
    s.last_peer = slot;
  }
  record(visit, planes, word, stamp, &s);
}

void rn_visit_bytes(rn_visit *visit, rn_planes *planes, size_t word, rn_stamp stamp, uintptr_t host,
                    uint64_t size, const char *data) {
  for (uint64_t done = 0; done < size; done += RN_WORD - (host + done) % RN_WORD, word++) {
    const rn_stamp whole = stamp | rn_bytes_in_word(host + done, size - done);
    if (visit->observes || !rn_visit_plainly(visit, planes, word, whole))
      visit_word(visit, planes, word, whole, host + done, data ? data + done : NULL);
  }
}

/* These loops have no comparisons, so that they vectorise on any host. The top bit is the answer.
 */
RN_INLINE rn_stamp stamp_in_run(rn_stamp first, size_t index, unsigned shift) {
  return first + (index >> shift << RN_THREAD_SHIFT);
}

RN_INLINE uint64_t is_old_or_own(rn_stamp earlier, rn_stamp floor, rn_stamp stamp) {
  return (earlier - floor) | (((earlier ^ stamp) >> RN_THREAD_SHIFT) - 1);
}

RN_INLINE uint64_t is_dead_or_a_read(rn_stamp earlier, rn_stamp dead) {
  return (earlier - dead) | ((earlier & RN_STAMP_WRITES) - 1);
}

bool rn_visit_run(const rn_visit *visit, rn_planes *planes, size_t word, unsigned count,
                  rn_stamp stamp, unsigned shift) {
  const rn_stamp floor = visit->floor, dead = visit->dead;
  const bool writes = stamp & RN_STAMP_WRITES;
  const rn_stamp *written = planes->plane[0] + word, *read = planes->plane[1] + word;
  uint64_t plain = UINT64_MAX;
  for (size_t i = 0; i < count; i++) {
    const rn_stamp own = stamp_in_run(stamp, i, shift);
    plain &= is_old_or_own(written[i], floor, own) & is_old_or_own(read[i], floor, own) &
             is_dead_or_a_read(read[i], dead);
  }
  for (uint32_t k = 2; k < planes->count && plain >> 63; k++) {
    const rn_stamp *other = planes->plane[k] + word;
    for (size_t i = 0; i < count; i++)
      plain &= other[i] - floor;
  }
  if (!(plain >> 63)) return false;
  rn_stamp *to = planes->plane[!writes] + word;
  for (size_t i = 0; i < count; i++)
    to[i] = stamp_in_run(stamp | RN_STAMP_BYTES, i, shift);
  return true;
}
