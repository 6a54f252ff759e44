#include "cpu/sanitize/checks.h"

#include <string.h>

#include "base/process.h"
#include "cpu/sanitize/async_copies.h"
#include "cpu/sanitize/bounds.h"
#include "cpu/sanitize/journal.h"
#include "cpu/sanitize/leaks.h"
#include "cpu/sanitize/meetings.h"
#include "cpu/sanitize/races.h"
#include "cpu/sanitize/uninitialized.h"

#define VARIABLE "REIN_CPU_CHECK"

_Static_assert(RN_CHECK_COUNT <= RN_MAX_OBSERVERS, "every check can be on at once");

static const struct {
  const char *name;
  const rn_observer *observer;
} checks[RN_CHECK_COUNT] = {
#define RN_CHECK(id, name, status, observer) {name, observer},
#include "cpu/sanitize/checks.def"
#undef RN_CHECK
};

const char *rn_check_name(rn_check check) {
  return checks[check].name;
}

static bool is_word(const char *text, size_t size, const char *word) {
  return strlen(word) == size && memcmp(text, word, size) == 0;
}

/* A bit for each check that the word names. */
static uint32_t checks_named(const char *text, size_t size) {
  if (is_word(text, size, "all")) return (1U << RN_CHECK_COUNT) - 1;
  if (is_word(text, size, "uninitialised")) return 1U << RN_CHECK_UNINITIALIZED;
  for (unsigned i = 0; i < RN_CHECK_COUNT; i++)
    if (is_word(text, size, checks[i].name)) return 1U << i;
  return 0;
}

/* Returns false at a word that names no check. */
static bool read_checks(uint32_t *chosen) {
  *chosen = 0;
  for (const char *text = rn_env(VARIABLE); text && *(text += strspn(text, ", "));) {
    size_t size = strcspn(text, ", ");
    uint32_t named = checks_named(text, size);
    if (!named) return false;
    *chosen |= named;
    text += size;
  }
  return true;
}

static void add_once(rn_observers *observers, const rn_observer *observer) {
  for (unsigned i = 0; i < observers->count; i++)
    if (observers->items[i] == observer) return;
  observers->items[observers->count++] = observer;
}

bool rn_choose_checks(rn_observers *observers, char *problem, size_t capacity) {
  *observers = (rn_observers){0};
  if (!read_checks(&observers->checks)) {
#define RN_CHECK(id, name, status, observer) " " name
    static const char names[] =
#include "cpu/sanitize/checks.def"
        ;
#undef RN_CHECK
    rn_format(problem, capacity,
              VARIABLE
              " is \"%.100s\"; set it to races, to all, or to any of these with commas between:%s",
              rn_env(VARIABLE), names);
    return false;
  }
  RN_EACH_BIT (i, observers->checks)
    if (checks[i].observer) add_once(observers, checks[i].observer);
  observers->separates_arrays = observers->checks >> RN_CHECK_BOUNDS & 1;
  return !observers->checks || rn_journal_open(problem, capacity);
}

bool rn_check_is_on(rn_check check) {
  uint32_t chosen;
  return read_checks(&chosen) && chosen >> check & 1;
}

void rn_cpu_mark_unwritten(uint64_t base, uint64_t size) {
  rn_note_allocation(base, size, rn_check_is_on(RN_CHECK_UNINITIALIZED));
}

/* This runs after the program's own exit handlers and destructors, which may still free memory. */
__attribute__((destructor(101))) static void finish(void) {
  if (rn_process_forked()) return;
  rn_report_leaks();
  rn_journal_close();
}
