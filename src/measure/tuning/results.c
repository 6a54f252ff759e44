#include "measure/tuning/results.h"

#include <stdlib.h>

#include "base/alloc.h"

static void *key_of(uint64_t number) {
  return (void *)(uintptr_t)(number + 1);
}

void rn_results_free(rn_results *results) {
  for (rn_map_entry *entry = NULL; (entry = rn_map_next(&results->problems, entry));) {
    rn_problem *problem = entry->value;
    rein_scope_exit(&problem->function);
    rn_pointer_map_free(&problem->outcomes);
  }
  rn_map_free(&results->problems);
  rn_arena_free(&results->arena);
}

static const char *keep_string(rn_results *results, const char *string) {
  return rn_arena_copy(&results->arena, string, strlen(string));
}

rein_status rn_results_open(rn_results *results, const char *text, rn_problem **problem) {
  if ((*problem = rn_results_find(results, text))) return REIN_OK;
  rn_problem *added = rn_arena_alloc(&results->arena, sizeof *added);
  if (!added || !(added->text = keep_string(results, text))) return rn_fail_memory();
  rn_lock_to_write(&results->lock);
  void **place = rn_map_place(&results->problems, added->text, strlen(text));
  if (place) *place = *problem = added;
  rn_unlock_from_write(&results->lock);
  return place ? REIN_OK : rn_fail_memory();
}

const rn_result *rn_problem_outcome(const rn_problem *problem, uint64_t number) {
  const rn_pointer_entry *entry = rn_pointer_map_find(&problem->outcomes, key_of(number));
  return entry ? entry->value : NULL;
}

void rn_problem_discard(rn_problem *problem, uint64_t number) {
  rn_pointer_entry *entry = rn_pointer_map_find(&problem->outcomes, key_of(number));
  if (entry) entry->value = NULL;
}

static rein_status add_outcome(rn_results *results, rn_problem *problem, uint64_t number,
                               const rn_record *record) {
  rn_point point;
  rn_space_point(results->space, number, &point);
  rein_variant variant = point.variant;
  rn_arena *arena = &results->arena;
  bool is_right = record->kind == REIN_VARIANT_TIMED || record->kind == REIN_VARIANT_DROPPED;
  rn_result *result = rn_arena_alloc(arena, sizeof *result);
  variant.name = keep_string(results, point.name);
  variant.texts = rn_arena_copy(arena, point.texts, variant.count * sizeof *point.texts);
  variant.values = rn_arena_copy(arena, point.values, variant.count * sizeof *point.values);
  variant.outcome = record->kind;
  variant.samples = is_right ? (uint32_t)record->count : 0;
  variant.median_us = is_right ? (double)record->ns / 1000 : 0;
  variant.reason = keep_string(results, record->reason);
  rn_pointer_entry *entry = rn_pointer_map_add(&problem->outcomes, key_of(number));
  if (!result || !variant.name || !variant.texts || !variant.values || !variant.reason || !entry)
    return rn_fail_memory();
  *result = (rn_result){variant, number, *record};
  result->record.problem = problem->text;
  result->record.variant = variant.name;
  result->record.reason = variant.reason;
  entry->value = result;
  return REIN_OK;
}

/* A thread that is launching the old choice has a handle of its own. */
static void choose(rn_results *results, rn_problem *problem, const rn_result *best) {
  rein_function old = {0};
  rn_lock_to_write(&results->lock);
  if (!best || !problem->best || best->number != problem->best->number) {
    old = problem->function;
    problem->function = (rein_function){0};
  }
  problem->best = best;
  rn_unlock_from_write(&results->lock);
  rein_scope_exit(&old);
}

rein_status rn_results_apply(rn_results *results, const rn_record *record) {
  uint64_t number = 0;
  rn_problem *problem;
  bool is_in_space = rn_space_find(results->space, record->variant, &number);
  if (!rn_key_equal(record->code, results->code) ||
      (!is_in_space && record->kind != RN_RECORD_FORGET))
    return REIN_OK;
  REIN_TRY(rn_results_open(results, record->problem, &problem));
  if (record->kind == RN_RECORD_FORGET) {
    rn_pointer_map_free(&problem->outcomes);
    choose(results, problem, NULL);
    return REIN_OK;
  }
  if (record->kind != RN_RECORD_BEST) REIN_TRY(add_outcome(results, problem, number, record));
  const rn_result *result = rn_problem_outcome(problem, number);
  bool is_right = result && rn_result_is_right(result);
  if (record->kind == RN_RECORD_BEST && is_right) {
    problem->choice = *record;
    choose(results, problem, result);
  } else if (problem->best && problem->best->number == number) {
    choose(results, problem, is_right ? result : NULL);
  }
  return REIN_OK;
}

rein_status rn_results_apply_lines(rn_results *results, rn_bytes *lines, const char *problem) {
  rn_record record;
  for (char *at = lines->data; rn_record_next(&at, &record);)
    if (!problem || strcmp(problem, record.problem) == 0)
      REIN_TRY(rn_results_apply(results, &record));
  return REIN_OK;
}

static int compare_results(const void *first, const void *second) {
  const rn_result *a = *(const rn_result *const *)first, *b = *(const rn_result *const *)second;
  uint64_t a_ns = rn_result_is_right(a) ? a->record.ns : UINT64_MAX;
  uint64_t b_ns = rn_result_is_right(b) ? b->record.ns : UINT64_MAX;
  if (a_ns != b_ns) return a_ns < b_ns ? -1 : 1;
  return (a->number > b->number) - (a->number < b->number);
}

rein_status rn_problem_rank(const rn_problem *problem, const rn_result ***ranked, size_t *count) {
  *count = 0;
  if (!(*ranked = rn_alloc_array(problem->outcomes.count + 1, sizeof(rn_result *))))
    return rn_fail_memory();
  RN_POINTER_MAP_EACH(entry, &problem->outcomes) {
    if (entry->value) (*ranked)[(*count)++] = entry->value;
  }
  qsort(*ranked, *count, sizeof(rn_result *), compare_results);
  return REIN_OK;
}

static void write_problem(const rn_problem *problem, rn_text *text) {
  const rn_result **ranked;
  size_t count;
  text->failed |= rn_problem_rank(problem, &ranked, &count) != REIN_OK;
  for (size_t i = 0; i < count; i++)
    rn_record_write(&ranked[i]->record, text);
  rn_free(ranked);
  if (!problem->best) return;
  rn_record choice = problem->choice;
  choice.problem = problem->text;
  choice.variant = problem->best->variant.name;
  choice.reason = "";
  rn_record_write(&choice, text);
}

void rn_results_write(const rn_results *results, rn_text *text) {
  for (rn_map_entry *entry = NULL; (entry = rn_map_next(&results->problems, entry));)
    write_problem(entry->value, text);
}
