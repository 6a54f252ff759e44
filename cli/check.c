/* rein check. Each of the command's processes adds its findings to one scratch file. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "command.h"
#include "exec.h"
#include "json.h"

#define LONGEST_RECORD ((size_t)1 << 20)

typedef struct tally {
  json_t *findings; /* by id, in the order in which they came */
  size_t processes;
} tally;

static json_int_t count_of(const json_t *record) {
  return json_integer_value(json_object_get(record, "count"));
}

/* A record is a process that runs kernels, a finding, or more repeats of one. */
static bool add_record(tally *self, json_t *record) {
  const char *id = json_string_value(json_object_get(record, "id"));
  self->processes += json_object_get(record, "process") != NULL;
  if (!id) return true;
  json_t *known = json_object_get(self->findings, id);
  if (known)
    return json_object_set_new(known, "count", json_integer(count_of(known) + count_of(record))) ==
           0;
  return !json_is_string(json_object_get(record, "text")) ||
         json_object_set(self->findings, id, record) == 0;
}

static cli_status read_records(tally *self, const char *path) {
  FILE *file = fopen(path, "r");
  if (!file)
    return errno == ENOENT ? CLI_DONE : cli_fail("cannot read '%s': %s", path, strerror(errno));
  char *line = malloc(LONGEST_RECORD);
  bool fits = line;
  while (fits && fgets(line, (int)LONGEST_RECORD, file)) {
    json_auto_t *record = json_loads(line, 0, NULL);
    fits = add_record(self, record);
  }
  free(line);
  fclose(file);
  return fits ? CLI_DONE : cli_fail_memory();
}

static const char *plural(size_t count, const char *ending) {
  return count == 1 ? "" : ending;
}

static void print_summary(const json_t *findings, size_t suppressed, size_t processes) {
  const size_t count = json_array_size(findings);
  for (size_t i = 0; i < count; i++) {
    const json_t *finding = json_array_get(findings, i);
    fprintf(stderr, "\n%s", json_string_value(json_object_get(finding, "text")));
    if (count_of(finding) > 1)
      fprintf(stderr, "  Seen %lld times.\n", (long long)count_of(finding));
  }
  char aside[48] = "";
  if (suppressed) snprintf(aside, sizeof aside, ", and %zu suppressed", suppressed);
  if (count) fputc('\n', stderr);
  cli_note("%zu finding%s%s; %zu process%s ran kernels on the CPU device", count,
           plural(count, "s"), aside, processes, plural(processes, "es"));
}

/* Fails if there is a finding. */
static cli_status report(const tally *self, bool json, int exit_status) {
  json_auto_t *findings = json_array();
  size_t suppressed = 0;
  for (void *at = json_object_iter(self->findings); at;
       at = json_object_iter_next(self->findings, at)) {
    json_t *finding = json_object_iter_value(at);
    bool is_suppressed = json_is_true(json_object_get(finding, "suppressed"));
    json_object_del(finding, "suppressed");
    suppressed += is_suppressed;
    if (!is_suppressed) cli_json_append(&findings, json_incref(finding));
  }
  if (!findings) return cli_fail_memory();
  if (json)
    CLI_TRY(cli_report_json(
        json_pack("{sO so so si}", "findings", findings, "suppressed", cli_json_count(suppressed),
                  "processes", cli_json_count(self->processes), "exit_status", exit_status)));
  else
    print_summary(findings, suppressed, self->processes);
  return json_array_size(findings) ? CLI_FAILED : CLI_DONE;
}

static cli_status run(const cli_arguments *arguments) {
  const char *checks = cli_value(arguments, "checks");
  const char *suppressions = cli_value(arguments, "suppressions");
  const bool json = cli_count(arguments, "json");
  char folder[PATH_MAX], path[PATH_MAX + 16];
  if (checks && !checks[strspn(checks, ", ")]) return cli_usage("--checks names no check");
  CLI_TRY(cli_enter_cpu_environment());
  CLI_TRY(cli_enter_checks(checks ? checks : "all", suppressions, !cli_count(arguments, "stop")));
  CLI_TRY(cli_make_scratch_folder(folder));
  snprintf(path, sizeof path, "%s/findings", folder);
  int exit_status = 0;
  json_auto_t *findings = json_object();
  tally self = {findings, 0};
  cli_status status =
      cli_run_program(arguments->operands, "REIN_CPU_REPORT", path, json, &exit_status);
  if (status == CLI_DONE) status = read_records(&self, path);
  unlink(path);
  rmdir(folder);
  if (status == CLI_DONE) status = report(&self, json, exit_status);
  return exit_status ? (cli_status)exit_status : status;
}

static const cli_option options[] = {
    {"checks", "LIST", .help = "only these, such as races,bounds (default: all)"},
    {"suppressions", "FILE", .help = "leave out the findings that this file lists"},
    {"stop", .help = "end a kernel at its first finding, with an error"},
    {"json", .help = "print JSON, and send the command's own output to stderr"},
    {0},
};

const cli_command cli_check_command = {
    .name = "check",
    .summary = "run a CUDA program on the CPU device, and find its races and other bugs",
    .details = "It is `rein exec` with every check on, and covers every process of the command.\n"
               "The exit status is the command's if that fails, or else 1 if there is a finding.\n",
    .example = "rein check -- ctest --test-dir build",
    .operands = "-- COMMAND...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .ends_at_operand = true,
    .options = options,
    .run = run,
};
