#include "cpu/sanitize/checks.h"

#include <string.h>

#include "base/process.h"
#include "cpu/sanitize/races.h"
#include "cpu/sanitize/uninitialized.h"

#define VARIABLE "REIN_CPU_CHECK"

enum { RACES, UNINITIALIZED, CHECK_COUNT };
_Static_assert(CHECK_COUNT <= RN_MAX_OBSERVERS, "every check can be on at once");

/* An access that is wrong in two ways is reported by the earlier check. */
static const struct {
  const char *name, *other_spelling;
  const rn_observer *observer;
} checks[CHECK_COUNT] = {
    [RACES] = {"races", "", &rn_race_check},
    [UNINITIALIZED] = {"uninitialized", "uninitialised", &rn_uninitialized_check},
};

static bool is_word(const char *text, size_t size, const char *word) {
  return strlen(word) == size && memcmp(text, word, size) == 0;
}

/* Sets a bit for each check that is named. Returns false at a word that names none. */
static bool read_checks(uint32_t *chosen) {
  *chosen = 0;
  for (const char *text = rn_env(VARIABLE); text && *(text += strspn(text, ", "));) {
    size_t size = strcspn(text, ", ");
    unsigned i = 0;
    while (i < CHECK_COUNT && !is_word(text, size, checks[i].name) &&
           !is_word(text, size, checks[i].other_spelling))
      i++;
    if (i == CHECK_COUNT) return false;
    *chosen |= 1U << i;
    text += size;
  }
  return true;
}

bool rn_choose_checks(rn_observers *observers, char *problem, size_t capacity) {
  uint32_t chosen;
  if (!read_checks(&chosen)) {
    rn_format(problem, capacity,
              VARIABLE
              " is \"%.100s\"; set it to races, uninitialized, or both with a comma between",
              rn_env(VARIABLE));
    return false;
  }
  *observers = (rn_observers){0};
  RN_EACH_BIT (i, chosen)
    observers->items[observers->count++] = checks[i].observer;
  return true;
}

void rn_cpu_mark_unwritten(uint64_t base, uint64_t size) {
  uint32_t chosen;
  rn_note_allocation(base, size, read_checks(&chosen) && chosen >> UNINITIALIZED & 1);
}
