/* Recording a form's results, and holding other results to them. */
#ifndef TEST_DIFFERENTIAL_ANSWERS_H
#define TEST_DIFFERENTIAL_ANSWERS_H

#include "base/map.h"
#include "forms.h"

uint64_t hash_bytes(const void *data, size_t size);

/* Appends a line: the form, a tab, and a hash of an exact form's results after a #. An approximate
 * form has its first results instead, and with `in_full` every form has them all. */
void record_answer(const form *f, const column *results, bool in_full, rn_text *record);

/* Such lines, by form. */
typedef struct answer_book {
  char *text;
  rn_map lines;
} answer_book;

answer_book read_answers(const char *path);
void free_answers(answer_book *book);

/* The columns of one run of one form. */
typedef struct trial {
  const form *form;
  const column *sources, *results;
} trial;

/* Each describes any difference in `report`. */
bool agrees_with(trial t, const column *expected, rn_text *report);
bool agrees_with_book(trial t, const answer_book *book, rn_text *report);

#endif
