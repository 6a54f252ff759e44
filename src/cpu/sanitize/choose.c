#include "cpu/sanitize/choose.h"

#include "base/process.h"
#include "cpu/sanitize/async_copies.h"
#include "cpu/sanitize/bounds.h"
#include "cpu/sanitize/checks.h"
#include "cpu/sanitize/journal.h"
#include "cpu/sanitize/leaks.h"
#include "cpu/sanitize/meetings.h"
#include "cpu/sanitize/races.h"
#include "cpu/sanitize/uninitialized.h"

_Static_assert(RN_CHECK_COUNT <= RN_MAX_OBSERVERS, "every check can be on at once");

static const rn_observer *const observer_of[RN_CHECK_COUNT] = {
#define RN_CHECK(id, name, status, observer) observer,
#include "cpu/sanitize/checks.def"
#undef RN_CHECK
};

static void add_once(rn_observers *observers, const rn_observer *observer) {
  for (unsigned i = 0; i < observers->count; i++)
    if (observers->items[i] == observer) return;
  observers->items[observers->count++] = observer;
}

bool rn_choose_checks(rn_observers *observers, char *problem, size_t capacity) {
  *observers = (rn_observers){0};
  if (!rn_read_checks(&observers->checks, problem, capacity)) return false;
  RN_EACH_BIT (i, observers->checks)
    if (observer_of[i]) add_once(observers, observer_of[i]);
  observers->separates_arrays = observers->checks >> RN_CHECK_BOUNDS & 1;
  return !observers->checks || rn_journal_open(problem, capacity);
}

/* This runs after the program's own exit handlers and destructors, which may still free memory. */
__attribute__((destructor(101))) static void finish(void) {
  if (rn_process_forked()) return;
  rn_report_leaks();
  rn_journal_close();
}
