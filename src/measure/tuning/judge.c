#include "measure/tuning/judge.h"

#include "base/alloc.h"
#include "measure/tuning/values.h"
#include "memory/extent.h"
#include "module/function.h"

#define SUMS_REMEMBERED 16

typedef struct rn_expectation {
  size_t argument; /* counted from 1, or 0 if it is only among the outputs */
  rein_format format;
  bool ignored, is_given;
  const char *values; /* NULL until there is a standard, unless they are given */
  char *owned;
  uint64_t passed[SUMS_REMEMBERED];
  size_t passed_count;
} rn_expectation;

static rein_status describe_output(const rein_tuned_output *output, size_t index, rn_key *key,
                                   rn_key *formats) {
  const rn_format_info *format = NULL;
  size_t size;
  REIN_TRY(rein_buffer_size(output->buffer, &size));
  if (output->format) REIN_TRY(rn_format_find(output->format, &format));
  if (format && size % format->size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "an output's %zu bytes are not a whole number of %s",
                   size, format->name);
  rn_key_add_number(formats, (uint64_t)output->format);
  if (output->ignored) rn_key_add_number(key, index);
  if (output->expected) rn_key_add(key, output->expected, size);
  return REIN_OK;
}

rein_status rn_judge_describe(const rein_search_desc *desc, rn_key *key, rn_key *formats) {
  const rein_tolerance *tolerance = desc->tolerance;
  if (tolerance && !(tolerance->relative >= 0 && tolerance->absolute >= 0))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "a tolerance must be 0 or more");
  if (tolerance) rn_key_add(key, tolerance, sizeof *tolerance);
  if (desc->output_count) RN_REQUIRE(desc->outputs);
  for (size_t i = 0; i < desc->output_count; i++)
    REIN_TRY(describe_output(&desc->outputs[i], i, key, formats));
  return REIN_OK;
}

rein_status rn_judge_open(rn_judge *judge, const rn_probes *probes, rn_saved *saved,
                          const rein_search_desc *desc, const rein_arg *args, size_t count) {
  *judge = (rn_judge){.probes = probes, .saved = saved, .tolerance = desc->tolerance};
  size_t most_buffers = desc->output_count;
  for (size_t i = 0; i < count; i++)
    most_buffers += rn_arg_most_buffers(&args[i]);
  judge->expectations = rn_alloc_array(most_buffers + 1, sizeof(rn_expectation));
  if (!judge->expectations) return rn_fail_memory();
  size_t at, largest = 1;
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < rn_arg_most_buffers(&args[i]); j++) {
      rein_buffer buffer = rn_arg_buffer_at(&args[i], j);
      if (!buffer.id) continue;
      REIN_TRY(rn_saved_add(saved, probes, buffer, &at));
      /* A buffer that is also a parameter by itself takes its format from there. */
      if (at != SIZE_MAX && (args[i].kind == REIN_ARG_BUFFER || !judge->expectations[at].argument))
        judge->expectations[at].argument = i + 1;
    }
  }
  for (size_t i = 0; i < desc->output_count; i++) {
    const rein_tuned_output *output = &desc->outputs[i];
    REIN_TRY(rn_saved_add(saved, probes, output->buffer, &at));
    if (at != SIZE_MAX)
      judge->expectations[at] =
          (rn_expectation){judge->expectations[at].argument, output->format, output->ignored,
                           output->expected != NULL, .values = output->expected};
  }
  for (size_t i = 0; i < saved->count; i++)
    largest = RN_MAX(largest, saved->items[i].size);
  if (!(judge->download = rn_realloc(NULL, largest))) return rn_fail_memory();
  return rn_saved_take(saved, probes, true);
}

void rn_judge_free(rn_judge *judge) {
  for (size_t i = 0; judge->expectations && i < judge->saved->count; i++)
    rn_free(judge->expectations[i].owned);
  rn_free(judge->expectations);
  rn_free(judge->download);
}

static bool has_passed(const rn_expectation *expected, uint64_t sum) {
  for (size_t i = 0; i < RN_MIN(expected->passed_count, SUMS_REMEMBERED); i++)
    if (expected->passed[i] == sum) return true;
  return false;
}

static void note_passed(rn_expectation *expected, uint64_t sum) {
  expected->passed[expected->passed_count++ % SUMS_REMEMBERED] = sum;
}

static rein_status find_format(const rn_expectation *expected, rein_function function,
                               rein_format *format) {
  RN_PIN(function, kernel, function);
  bool has_param = expected->argument && expected->argument <= kernel->param_count;
  const char *c_type = has_param ? kernel->params[expected->argument - 1].c_type : NULL;
  *format = expected->format || !c_type ? expected->format : rn_format_pointed_to(c_type);
  return REIN_OK;
}

static rein_status check_buffer(rn_judge *judge, size_t index, rein_function function, char *reason,
                                size_t capacity) {
  rn_expectation *expected = &judge->expectations[index];
  const rn_saved *saved = judge->saved;
  if (expected->ignored || !expected->values || has_passed(expected, saved->sums[index]))
    return REIN_OK;
  size_t size = saved->items[index].size;
  rein_format format = 0;
  char difference[256], place[32] = "an output";
  REIN_TRY(find_format(expected, function, &format));
  REIN_TRY(rein_download(judge->probes->stream, judge->download, saved->buffers[index], 0, size));
  if (rn_values_agree(judge->download, expected->values, size, format, judge->tolerance, difference,
                      sizeof difference)) {
    note_passed(expected, saved->sums[index]);
    return REIN_OK;
  }
  if (expected->argument) rn_format(place, sizeof place, "argument %zu", expected->argument);
  rn_format(reason, capacity, "%s differs from %s: %s", place,
            expected->is_given                  ? "the reference"
            : judge->standard.id == function.id ? "its own first run"
                                                : judge->standard_name,
            difference);
  return REIN_OK;
}

static rein_status adopt(rn_judge *judge, size_t index) {
  rn_expectation *expected = &judge->expectations[index];
  const rn_saved_buffer *item = &judge->saved->items[index];
  uint64_t sum = judge->saved->sums[index];
  if (expected->ignored || expected->values) return REIN_OK;
  note_passed(expected, sum);
  expected->values = item->host_copy;
  if (sum == item->first_sum) return REIN_OK;
  if (!(expected->values = expected->owned = rn_realloc(NULL, item->size))) return rn_fail_memory();
  return rein_download(judge->probes->stream, expected->owned, judge->saved->buffers[index], 0,
                       item->size);
}

static void drop_standard(rn_judge *judge) {
  for (rn_expectation *each = judge->expectations; each < judge->expectations + judge->saved->count;
       each++) {
    if (each->is_given) continue;
    rn_free(each->owned);
    each->values = each->owned = NULL;
    each->passed_count = 0;
  }
  judge->standard = (rein_function){0};
}

rein_status rn_judge_check(rn_judge *judge, const rein_variant *variant, rein_function function,
                           char *reason, size_t capacity) {
  *reason = '\0';
  for (size_t i = 0; i < judge->saved->count && !*reason; i++)
    REIN_TRY(check_buffer(judge, i, function, reason, capacity));
  if (*reason && judge->standard.id == function.id) drop_standard(judge);
  if (*reason || rn_judge_has_standard(judge)) return REIN_OK;
  for (size_t i = 0; i < judge->saved->count; i++)
    REIN_TRY(adopt(judge, i));
  judge->standard = function;
  rn_format(judge->standard_name, sizeof judge->standard_name, "%s", variant->name);
  return REIN_OK;
}
