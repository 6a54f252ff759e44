#include "answers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

enum { EXAMPLES_SHOWN = 4, APPROXIMATIONS_KEPT = SAMPLES / 4 };

uint64_t hash_bytes(const void *data, size_t size) {
  uint64_t hash = size;
  for (size_t at = 0; at < size; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + at, RN_MIN(sizeof word, size - at));
    hash ^= word;
    hash = test_random(&hash);
  }
  return hash;
}

static uint32_t digest(const form *f, const column *results) {
  return (uint32_t)hash_bytes(results, f->results.count * sizeof *results);
}

void record_answer(const form *f, const column *results, bool in_full, rn_text *record) {
  rn_text_printf(record, "%s\t", f->text);
  if (!in_full && f->absolute == 0) {
    rn_text_printf(record, "#%08" PRIx32 "\n", digest(f, results));
    return;
  }
  for (size_t i = 0; i < (in_full ? f->results.count * SAMPLES : APPROXIMATIONS_KEPT); i++)
    rn_text_printf(record, "%s%" PRIx64, i ? " " : "", results[i / SAMPLES].at[i % SAMPLES]);
  rn_text_printf(record, "\n");
}

answer_book read_answers(const char *path) {
  answer_book book = {.text = test_read_file(path, NULL)};
  char *position;
  for (char *line = strtok_r(book.text, "\n", &position); line;
       line = strtok_r(NULL, "\n", &position)) {
    size_t length = strcspn(line, "\t");
    void **place = rn_map_place(&book.lines, line, length);
    assert_true(place && line[length]);
    if (place) *place = line + length + 1;
  }
  return book;
}

void free_answers(answer_book *book) {
  rn_map_free(&book->lines);
  free(book->text);
}

/* A zero must keep its sign, a NaN its bits, and an infinity may only stand for a huge number. */
static bool is_close(const form *f, const operand_kind *kind, uint64_t got, uint64_t expected) {
  if (got == expected || f->absolute == 0) return got == expected;
  for (unsigned i = 0; i < kind->bits / kind->element_bits; i++) {
    if (!((got ^ expected) >> i * kind->element_bits << (64 - kind->element_bits))) continue;
    double x = float_value(kind, got, i), y = float_value(kind, expected, i);
    if (x == y || isinf(y) || !(fabs(x - y) <= f->relative * fabs(y) + f->absolute)) return false;
  }
  return true;
}

static void show_example(trial t, size_t index, unsigned sample, uint64_t expected,
                         rn_text *report) {
  rn_text_printf(report, "  thread %u, result %zu: %" PRIx64 ", not %" PRIx64 ", from", sample,
                 index, t.results[index].at[sample], expected);
  for (size_t i = 0; i < t.form->sources.count; i++) {
    unsigned bits = t.form->sources.kinds[i]->bits;
    uint64_t value = t.sources[i].at[sample];
    rn_text_printf(report, " %" PRIx64,
                   bits == 1 ? value >> 31 & 1 : value & UINT64_MAX >> (64 - bits));
  }
  rn_text_printf(report, "\n");
}

bool agrees_with(trial t, const column *expected, rn_text *report) {
  unsigned wrong = 0;
  for (size_t i = 0; i < t.form->results.count; i++)
    for (unsigned sample = 0; sample < SAMPLES; sample++) {
      uint64_t wanted = expected[i].at[sample];
      if (is_close(t.form, t.form->results.kinds[i], t.results[i].at[sample], wanted)) continue;
      if (!wrong) rn_text_printf(report, "%s\n", t.form->text);
      if (wrong++ < EXAMPLES_SHOWN) show_example(t, i, sample, wanted, report);
    }
  if (wrong) rn_text_printf(report, "  %u results differ\n", wrong);
  return !wrong;
}

bool agrees_with_book(trial t, const answer_book *book, rn_text *report) {
  char *answer = rn_map_get(&book->lines, t.form->text, strlen(t.form->text));
  if (!answer || *answer == '#') {
    if (answer && strtoul(answer + 1, NULL, 16) == digest(t.form, t.results)) return true;
    rn_text_printf(report, "%s\n  %s\n", t.form->text,
                   answer ? "the results' hash differs" : "no answer is recorded");
    return false;
  }
  column expected[MAX_COLUMNS];
  memcpy(expected, t.results, t.form->results.count * sizeof *expected);
  for (size_t i = 0; *answer && i < t.form->results.count * SAMPLES; i++)
    expected[i / SAMPLES].at[i % SAMPLES] = strtoull(answer, &answer, 16);
  return agrees_with(t, expected, report);
}
