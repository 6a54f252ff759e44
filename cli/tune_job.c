#include "tune_job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "npy.h"
#include "output.h"
#include "slots.h"

#define DEFAULT_TIMEOUT_S 10
#define INPUT_LIMIT ((size_t)1 << 38)
#define PROBLEM_SIZE 1000

/* Anything that is no float is compared byte for byte. */
static rein_format format_of(cli_element element) {
  size_t size = element.kind == 'c' ? element.size / 2 : element.size;
  if (element.kind == 'V' && size == 2) return REIN_FORMAT_BF16;
  if (element.kind != 'f' && element.kind != 'c') return element.kind ? REIN_FORMAT_U8 : 0;
  return size == 2 ? REIN_FORMAT_F16 : size == 4 ? REIN_FORMAT_F32 : REIN_FORMAT_F64;
}

/* Reads the N of "N=VALUE", or of "N" if `value` is NULL. */
static cli_status find_argument(const cli_job *job, const char *option, const char *text,
                                size_t *index, const char **value) {
  size_t length = value ? strcspn(text, "=") : strlen(text);
  uint64_t position;
  if (!cli_read_unsigned(text, length, job->argument_count, &position) || !position ||
      !job->arguments[position - 1].arg.is_buffer ||
      (value && (!text[length] || !text[length + 1])))
    return cli_usage("--%s %s: expected the number of a buffer among the arguments, from 1%s",
                     option, text, value ? ", then '=' and a value" : "");
  *index = position - 1;
  if (value) *value = text + length + 1;
  return CLI_DONE;
}

static cli_status read_reference(cli_tune_job *tune, const char *text) {
  size_t index, size;
  const char *path;
  cli_layout layout = {0};
  CLI_TRY(find_argument(&tune->job, "reference", text, &index, &path));
  cli_comparand *comparand = &tune->comparands[index];
  if (comparand->reference) return cli_usage("--reference %s: that argument has one already", text);
  CLI_TRY(cli_read_input(path, INPUT_LIMIT, &comparand->reference, &size));
  if (cli_is_npy(path)) CLI_TRY(cli_npy_decode(path, &comparand->reference, &size, &layout));
  if (size != tune->job.arguments[index].arg.size)
    return cli_fail("--reference %s: it has %zu bytes, but the argument has %zu", text, size,
                    tune->job.arguments[index].arg.size);
  if (!comparand->format) comparand->format = format_of(layout.element);
  return CLI_DONE;
}

static cli_status read_comparands(cli_tune_job *tune) {
  const cli_job *job = &tune->job;
  const char *text, *type;
  size_t index;
  for (size_t i = 0; i < job->argument_count; i++)
    tune->comparands[i].format = format_of(job->arguments[i].arg.layout.element);
  for (size_t i = 0; (text = cli_value_at(tune->arguments, "reference", i)); i++)
    CLI_TRY(read_reference(tune, text));
  for (size_t i = 0; (text = cli_value_at(tune->arguments, "type", i)); i++) {
    CLI_TRY(find_argument(job, "type", text, &index, &type));
    if (!(tune->comparands[index].format = format_of(cli_element_named(type, strlen(type)))))
      return cli_usage("--type %s: expected a type such as f32 or i32", text);
  }
  for (size_t i = 0; (text = cli_value_at(tune->arguments, "ignore", i)); i++) {
    CLI_TRY(find_argument(job, "ignore", text, &index, NULL));
    tune->comparands[index].ignored = true;
  }
  return CLI_DONE;
}

/* FNV-1a. */
static uint64_t add_to_hash(uint64_t hash, const char *data, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ (unsigned char)data[i]) * UINT64_C(0x100000001b3);
  return hash;
}

/* Other sizes or numbers are another problem. A struct's bytes are numbers too. */
static void describe_slot(const cli_slot *slot, char *text, size_t capacity) {
  const cli_kernel_arg *arg = &slot->arg;
  if (arg->is_buffer)
    snprintf(text, capacity, " [%zu]", arg->size);
  else if (arg->input)
    snprintf(text, capacity, " {%" PRIx64 "}", add_to_hash(1, slot->bytes, arg->size));
  else
    snprintf(text, capacity, " %s", arg->text);
}

/* A description that does not fit ends in a hash of the rest. */
static cli_status describe_problem(cli_tune_job *tune) {
  enum { PART_SIZE = 64, HASH_SIZE = 20 };
  const char *key = cli_value(tune->arguments, "key");
  if (!(tune->problem = key ? strdup(key) : calloc(PROBLEM_SIZE + HASH_SIZE, 1)))
    return cli_fail_memory();
  if (key) return CLI_DONE;
  size_t size = (size_t)snprintf(tune->problem, PROBLEM_SIZE, "arguments");
  uint64_t rest = 0;
  CLI_EACH_SLOT(slot, &tune->job) {
    char part[PART_SIZE];
    describe_slot(slot, part, sizeof part);
    if (size + sizeof part < PROBLEM_SIZE)
      size += (size_t)snprintf(tune->problem + size, sizeof part, "%s", part);
    else
      rest = add_to_hash(rest, part, strlen(part));
  }
  if (rest) snprintf(tune->problem + size, HASH_SIZE, " %" PRIx64, rest);
  return CLI_DONE;
}

static cli_status read_search_options(cli_tune_job *tune) {
  const cli_arguments *arguments = tune->arguments;
  rein_search_desc *search = &tune->search;
  double budget = 0, timeout = DEFAULT_TIMEOUT_S;
  *search = *REIN_SEARCH(.cold_l2 = cli_count(arguments, "cold-l2") > 0,
                         .retune = cli_count(arguments, "retune") > 0);
  CLI_TRY(cli_real_value(arguments, "budget", &budget));
  CLI_TRY(cli_real_value(arguments, "timeout", &timeout));
  CLI_TRY(cli_real_value(arguments, "rtol", &tune->tolerance.relative));
  CLI_TRY(cli_real_value(arguments, "atol", &tune->tolerance.absolute));
  search->budget_ms = 1000 * budget;
  search->timeout_ms = 1000 * timeout;
  if (cli_count(arguments, "rtol") || cli_count(arguments, "atol"))
    search->tolerance = &tune->tolerance;
  return cli_unsigned_value(arguments, "most-variants", UINT64_MAX, &search->most_variants);
}

cli_status cli_tune_job_import(cli_tune_job *tune, const char *path) {
  free(tune->imported);
  return cli_read_input(path, REIN_IMAGE_SIZE_LIMIT, &tune->imported, &tune->imported_size);
}

static cli_status read_files(cli_tune_job *tune) {
  const char *imported = cli_value(tune->arguments, "import");
  char *text;
  tune->source.name = tune->arguments->operands[0];
  cli_status status =
      cli_read_input(tune->source.name, REIN_IMAGE_SIZE_LIMIT, &text, &tune->source.size);
  tune->source.text = text;
  CLI_TRY(status);
  if (!tune->source.size) return cli_fail("'%s' is empty", tune->source.name);
  if (imported) CLI_TRY(cli_tune_job_import(tune, imported));
  return cli_read_inputs(&tune->job, INPUT_LIMIT);
}

cli_status cli_tune_job_read(const cli_arguments *arguments, cli_tune_job *tune) {
  const char *exported = cli_value(arguments, "export");
  tune->arguments = arguments;
  tune->job.json = cli_count(arguments, "json");
  tune->params = cli_values(arguments, "param");
  tune->constraints = cli_values(arguments, "constraint");
  if (!tune->params || !tune->constraints) return cli_fail_memory();
  CLI_TRY(cli_job_parse_lists(arguments, &tune->job));
  CLI_TRY(cli_read_code_options(arguments, &tune->build));
  tune->build.source.no_pch = 0;
  CLI_TRY(read_search_options(tune));
  if (exported) CLI_TRY(cli_check_outputs(&(cli_output){.path = exported}, 1));
  CLI_TRY(read_files(tune));
  CLI_TRY(read_comparands(tune));
  return describe_problem(tune);
}

void cli_tune_job_free(cli_tune_job *tune) {
  for (size_t i = 0; i < tune->job.argument_count; i++)
    free(tune->comparands[i].reference);
  cli_job_free(&tune->job);
  cli_build_free(&tune->build);
  free((void *)(uintptr_t)tune->source.text);
  free(tune->params);
  free(tune->constraints);
  free(tune->problem);
  free(tune->imported);
}
