#include "cpu/sanitize/checks.h"

#include <string.h>

#include "base/environment.h"
#include "base/format.h"

#define VARIABLE "REIN_CPU_CHECK"

static const char *const names[RN_CHECK_COUNT] = {
#define RN_CHECK(id, name, status, observer) name,
#include "cpu/sanitize/checks.def"
#undef RN_CHECK
};

const char *rn_check_name(rn_check check) {
  return names[check];
}

static bool is_word(const char *text, size_t size, const char *word) {
  return strlen(word) == size && memcmp(text, word, size) == 0;
}

/* A bit for each check that the word names. */
static uint32_t checks_named(const char *text, size_t size) {
  if (is_word(text, size, "all")) return (1U << RN_CHECK_COUNT) - 1;
  if (is_word(text, size, "uninitialised")) return 1U << RN_CHECK_UNINITIALIZED;
  for (unsigned i = 0; i < RN_CHECK_COUNT; i++)
    if (is_word(text, size, names[i])) return 1U << i;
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

bool rn_read_checks(uint32_t *chosen, char *problem, size_t capacity) {
#define RN_CHECK(id, name, status, observer) " " name
  static const char list[] =
#include "cpu/sanitize/checks.def"
      ;
#undef RN_CHECK
  if (read_checks(chosen)) return true;
  rn_format(problem, capacity,
            VARIABLE
            " is \"%.100s\"; set it to races, to all, or to any of these with commas between:%s",
            rn_env(VARIABLE), list);
  return false;
}

bool rn_check_is_on(rn_check check) {
  uint32_t chosen;
  return read_checks(&chosen) && chosen >> check & 1;
}
