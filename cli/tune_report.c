#include "tune_report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "caveats.h"
#include "duration.h"

typedef struct ranking {
  const rein_variant **variants;
  size_t count;
} ranking;

static bool has_time(const rein_variant *variant) {
  return variant->outcome == REIN_VARIANT_TIMED || variant->outcome == REIN_VARIANT_DROPPED;
}

static json_t *describe_values(const rein_variant *variant) {
  json_t *values = json_object();
  for (size_t i = 0; i < variant->count; i++) {
    const char *text = variant->texts[i];
    bool is_number = strcmp(text, "true") != 0 && (variant->values[i] || strcmp(text, "0") == 0);
    cli_json_set(&values, variant->names[i],
                 is_number ? json_integer(variant->values[i]) : cli_json_text(text));
  }
  return values;
}

static json_t *describe_variant(const rein_variant *variant) {
  enum { DIGITS = 5 };
  bool is_timed = has_time(variant);
  return json_pack("{so ss so si so}", "params", describe_values(variant), "outcome",
                   rein_variant_outcome_name(variant->outcome), "time_ms",
                   is_timed ? cli_json_figure(variant->median_us / 1000, DIGITS) : json_null(),
                   "samples", (int)variant->samples, "reason",
                   cli_json_text(is_timed ? NULL : variant->reason));
}

static cli_status print_json(const ranking *ranked, const char *problem,
                             const rein_search_result *result) {
  json_t *variants = json_array();
  for (size_t i = 0; i < ranked->count; i++)
    cli_json_append(&variants, describe_variant(ranked->variants[i]));
  return cli_report_json(json_pack(
      "{so so sb so so so}", "best", result->best ? describe_values(result->best) : json_null(),
      "timed", cli_json_count(result->timed), "complete", (int)result->is_complete, "key",
      cli_json_text(problem), "caveats", cli_json_caveats(result->flags), "variants", variants));
}

static void print_row(const rein_variant *variant, const int *widths, double best_us) {
  for (size_t i = 0; i < variant->count; i++)
    printf("  %*s", widths[i], variant->texts[i]);
  if (has_time(variant))
    printf("  %10s  %6.2fx%s\n", CLI_DURATION(variant->median_us),
           best_us > 0 ? variant->median_us / best_us : 1,
           variant->outcome == REIN_VARIANT_DROPPED ? "  dropped early" : "");
  else
    printf("  %s: %.*s\n", rein_variant_outcome_name(variant->outcome),
           (int)strcspn(variant->reason, "\n"), variant->reason);
}

static void print_table(const ranking *ranked, const rein_search_result *result) {
  const rein_variant *first = ranked->variants[0];
  int widths[REIN_MAX_TUNED_PARAMS] = {0};
  printf("rank");
  for (size_t i = 0; i < first->count; i++) {
    size_t width = strlen(first->names[i]);
    for (size_t k = 0; k < ranked->count; k++)
      if (strlen(ranked->variants[k]->texts[i]) > width)
        width = strlen(ranked->variants[k]->texts[i]);
    printf("  %*s", widths[i] = (int)width, first->names[i]);
  }
  printf("  %10s  %7s\n", "median", "vs best");
  for (size_t k = 0; k < ranked->count; k++) {
    if (has_time(ranked->variants[k]))
      printf("%4zu", k + 1);
    else
      printf("   -");
    print_row(ranked->variants[k], widths, first->median_us);
  }
  if (result->best)
    printf("\nbest: %s at %s; %" PRIu64 " of these %zu were timed in this run%s\n", first->name,
           CLI_DURATION(first->median_us), result->timed, ranked->count,
           result->is_complete ? "" : ", and the budget left others untried");
}

/* All are held to the first, so if most differ from it, it may be the odd one out. */
static void warn_of_lonely_standard(const ranking *ranked) {
  size_t right = 0, wrong = 0;
  for (size_t i = 0; i < ranked->count; i++) {
    right += has_time(ranked->variants[i]);
    wrong += ranked->variants[i]->outcome == REIN_VARIANT_WRONG &&
             !strstr(ranked->variants[i]->reason, "the reference");
  }
  if (right && wrong > right)
    cli_note("warning: most variants differ from the first; if that one is wrong, put another "
             "first or give a --reference");
}

cli_status cli_report_tuning(rein_tuner tuner, const char *problem,
                             const rein_search_result *result, bool json) {
  ranking ranked;
  CLI_TRY_REIN(rein_tuner_variants(tuner, problem, NULL, 0, &ranked.count));
  if (!(ranked.variants = calloc(ranked.count + 1, sizeof(rein_variant *))))
    return cli_fail_memory();
  cli_status status = CLI_DONE;
  if (rein_tuner_variants(tuner, problem, ranked.variants, ranked.count, &ranked.count) != REIN_OK)
    status = cli_fail_rein();
  else if (json)
    status = print_json(&ranked, problem, result);
  else if (ranked.count)
    print_table(&ranked, result);
  warn_of_lonely_standard(&ranked);
  cli_note_caveats(result->flags);
  free(ranked.variants);
  return status;
}
