#include "job.h"

#include <stdlib.h>
#include <string.h>

static cli_status parse_dim(const cli_arguments *arguments, const char *option, rein_dim *dim) {
  const char *text = cli_value(arguments, option);
  int64_t *sizes[] = {&dim->x, &dim->y, &dim->z};
  *dim = (rein_dim){0, 1, 1, 1};
  for (const char *at = text; dim->rank < 3; at++) {
    uint64_t size;
    size_t length = strcspn(at, ",");
    if (!cli_read_unsigned(at, length, INT64_MAX, &size)) break;
    *sizes[dim->rank++] = (int64_t)size;
    at += length;
    if (!*at) return CLI_DONE;
  }
  return cli_usage("--%s %s: expected X, X,Y or X,Y,Z in whole numbers", option, text);
}

static char *copy_of(const char *text, size_t length) {
  char *copy = calloc(length + 1, 1);
  return copy ? memcpy(copy, text, length) : NULL;
}

static cli_status parse_setting(const char *text, cli_slot *setting) {
  size_t length = strcspn(text, "=");
  const char *value = text + length + (text[length] != '\0');
  bool is_number = cli_element_named(value, strcspn(value, ":")).kind;
  if (!length || (!is_number && strncmp(value, "in:", 3) != 0))
    return cli_usage("--set %s: expected NAME=TYPE:NUMBER or NAME=in:PATH", text);
  setting->global = copy_of(text, length);
  if (!setting->global) return cli_fail_memory();
  return cli_parse_kernel_arg(value, &setting->arg);
}

/* Up to the first colon that is not half of a C++ "::". */
static size_t subject_size(const char *text) {
  size_t size = strcspn(text, ":");
  while (text[size] && text[size + 1] == ':')
    size += 2 + strcspn(text + size + 2, ":");
  return size;
}

static cli_status parse_printout(const char *text, const cli_job *job, cli_printout *printout) {
  size_t length = subject_size(text);
  uint64_t position;
  printout->text = text;
  if (text[length])
    printout->layout.element = cli_element_named(text + length + 1, strlen(text + length + 1));
  if (!length || (text[length] && !printout->layout.element.kind))
    return cli_usage("--print %s: expected an argument's number or a global's name, and then "
                     "perhaps a type, as in 3:f32",
                     text);
  if (!cli_read_unsigned(text, length, UINT64_MAX, &position)) {
    printout->global = copy_of(text, length);
    return printout->global ? CLI_DONE : cli_fail_memory();
  }
  if (position < 1 || position > job->argument_count || !job->arguments[position - 1].arg.is_buffer)
    return cli_usage("--print %s: that is not a buffer among the arguments, which count from 1",
                     text);
  printout->argument = &job->arguments[position - 1];
  return CLI_DONE;
}

cli_status cli_job_parse_lists(const cli_arguments *arguments, cli_job *job) {
  size_t count = cli_count(arguments, "arg"), settings = cli_count(arguments, "set"),
         printouts = cli_count(arguments, "print");
  if (count > REIN_MAX_ARGS)
    return cli_usage("--arg is given %zu times, and the limit is %d", count, REIN_MAX_ARGS);
  job->arguments = calloc(count + settings + 1, sizeof *job->arguments);
  job->printouts = calloc(printouts + 1, sizeof *job->printouts);
  if (!job->arguments || !job->printouts) return cli_fail_memory();
  job->settings = job->arguments + count;
  job->argument_count = count;
  job->setting_count = settings;
  job->printout_count = printouts;
  for (size_t i = 0; i < count; i++)
    CLI_TRY(cli_parse_kernel_arg(cli_value_at(arguments, "arg", i), &job->arguments[i].arg));
  for (size_t i = 0; i < settings; i++)
    CLI_TRY(parse_setting(cli_value_at(arguments, "set", i), &job->settings[i]));
  for (size_t i = 0; i < printouts; i++)
    CLI_TRY(parse_printout(cli_value_at(arguments, "print", i), job, &job->printouts[i]));
  return CLI_DONE;
}

cli_status cli_job_parse(const cli_arguments *arguments, cli_job *job) {
  job->shape.struct_size = sizeof job->shape;
  job->json = cli_count(arguments, "json");
  CLI_TRY(parse_dim(arguments, "grid", &job->shape.grid));
  CLI_TRY(parse_dim(arguments, "block", &job->shape.block));
  CLI_TRY(cli_unsigned_value(arguments, "shared", UINT64_MAX, &job->shape.shared_bytes));
  CLI_TRY(cli_unsigned_value(arguments, "repeat", REIN_MAX_SAMPLES, &job->repeats));
  CLI_TRY(cli_unsigned_value(arguments, "bytes", UINT64_MAX, &job->bytes));
  CLI_TRY(cli_unsigned_value(arguments, "operations", UINT64_MAX, &job->operations));
  job->cold_l2 = cli_count(arguments, "cold-l2");
  if (!job->repeats && (job->bytes || job->operations || job->cold_l2))
    return cli_usage("--cold-l2, --bytes and --operations are for timing; add --repeat N");
  return cli_job_parse_lists(arguments, job);
}

void cli_job_free(cli_job *job) {
  for (size_t i = 0; i < job->argument_count + job->setting_count; i++) {
    cli_slot *slot = &job->arguments[i];
    rein_scope_exit(&slot->buffer);
    free(slot->bytes);
    free(slot->global);
    free(slot->arg.input);
  }
  for (size_t i = 0; i < job->printout_count; i++) {
    free(job->printouts[i].global);
    free(job->printouts[i].bytes);
  }
  free(job->arguments);
  free(job->printouts);
}
