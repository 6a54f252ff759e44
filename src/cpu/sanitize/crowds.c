#include "cpu/sanitize/crowds.h"

#include "cpu/sanitize/history.h"

#define BITS 64
#define STRETCH ((uintptr_t)BITS * RN_CROWD_GRAIN) /* the bytes for one word of bits */

static uint64_t name_of(const rn_work *work) {
  return work->start | work->number;
}

static _Atomic uint64_t *word_at(rn_page *page, uintptr_t host) {
  return &page->crowded[host % RN_SHADOW_PAGE / STRETCH];
}

/* The range lies within one stretch. */
static uint64_t bits_of(uintptr_t low, uintptr_t high) {
  return UINT64_MAX << low / RN_CROWD_GRAIN % BITS &
         UINT64_MAX >> (BITS - 1 - (high - 1) / RN_CROWD_GRAIN % BITS);
}

bool rn_is_crowded(const rn_work *work, uintptr_t low, uintptr_t high) {
  rn_page *page = NULL;
  for (uintptr_t at = low, next; at < high; at = next) {
    if (!page || at % RN_SHADOW_PAGE == 0) {
      page = rn_find_page(at);
      if (!page || atomic_load_explicit(&page->crowded_by, memory_order_acquire) != name_of(work))
        return false;
    }
    next = RN_MIN(rn_align_up(at + 1, STRETCH), high);
    if (bits_of(at, next) & ~atomic_load_explicit(word_at(page, at), memory_order_relaxed))
      return false;
  }
  return true;
}

static bool has_other_reader(const rn_order *order, const rn_planes *planes, size_t word,
                             rn_stamp bytes) {
  for (uint32_t i = 1; i < planes->count; i++) {
    const rn_stamp stamp = planes->plane[i][word];
    if (stamp < order->work->start || stamp & RN_STAMP_CLASS & ~RN_STAMP_BYTES || bytes & ~stamp)
      continue;
    const rn_actor actor = rn_stamp_actor(stamp);
    if (actor != order->actor && actor >> 32 == order->work->number) return true;
  }
  return false;
}

void rn_note_crowd(const rn_order *order, rn_page *page, uintptr_t host, uint32_t size) {
  if (size % RN_CROWD_GRAIN || host % STRETCH + size > STRETCH) return;
  for (uintptr_t at = host; at < host + size; at += RN_WORD)
    if (!has_other_reader(order, &page->planes, at % RN_SHADOW_PAGE / RN_WORD,
                          rn_bytes_in_word(at, host + size - at)))
      return;
  if (page->crowded_by != name_of(order->work)) {
    for (size_t i = 0; i < RN_COUNT(page->crowded); i++)
      atomic_store_explicit(&page->crowded[i], 0, memory_order_relaxed);
    page->crowded_by = name_of(order->work);
  }
  _Atomic uint64_t *word = word_at(page, host);
  atomic_store_explicit(word, *word | bits_of(host, host + size), memory_order_relaxed);
}
