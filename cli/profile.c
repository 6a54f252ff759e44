/* rein profile. Each of the command's processes writes a trace into one scratch folder. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "command.h"
#include "duration.h"
#include "output.h"
#include "summary.h"

#define LONGEST_EVENT ((size_t)1 << 20)
#define EACH_ROW(row, summary)                                                                     \
  for (const cli_summary_row *row = (summary)->rows; row < (summary)->rows + (summary)->row_count; \
       row++)

typedef struct reading {
  cli_summary summary;
  size_t traces, events;
  FILE *merged; /* or NULL */
} reading;

static void reading_free(reading *self) {
  cli_summary_free(&self->summary);
  if (self->merged) fclose(self->merged);
}

/* A trace has an event on each line. What does not parse is its opening, its closing, or the end of
 * one whose process was killed while writing. */
static cli_status read_trace(reading *self, FILE *file) {
  self->traces++;
  static char line[LONGEST_EVENT];
  while (fgets(line, (int)LONGEST_EVENT, file)) {
    json_error_t end;
    json_auto_t *event = json_loads(line, JSON_DISABLE_EOF_CHECK, &end);
    if (!json_object_get(event, "ph")) continue;
    CLI_TRY(cli_summary_add(&self->summary, event));
    if (self->merged)
      fprintf(self->merged, "%s\n%.*s", self->events ? "," : "", end.position, line);
    self->events++;
  }
  return CLI_DONE;
}

/* It removes the folder, on failure too. */
static cli_status consume_traces(reading *self, const char *folder, cli_status status) {
  DIR *list = opendir(folder);
  for (const struct dirent *item; list && (item = readdir(list));) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, item->d_name);
    FILE *file = status == CLI_DONE && *item->d_name != '.' ? fopen(path, "r") : NULL;
    if (file) status = read_trace(self, file);
    if (file) fclose(file);
    unlink(path);
  }
  if (list) closedir(list);
  rmdir(folder);
  return status;
}

static double device_time(const cli_summary *summary) {
  double total = 0;
  EACH_ROW(row, summary) {
    total += row->is_on_device ? row->total : 0;
  }
  return total;
}

static double idle_time(const cli_summary_device *device) {
  double idle = device->last - device->first - device->busy;
  return idle > 0 ? idle : 0;
}

static double share(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

static void print_row(const cli_summary_row *row, double whole) {
  bool is_kernel = strcmp(row->category, "kernel") == 0 || !row->is_on_device;
  printf("%9" PRIu64 "  %10s", row->calls, CLI_DURATION(row->total));
  printf("  %10s", CLI_DURATION(row->median));
  if (row->is_on_device) printf("  %5.1f%%", 100 * share(row->total, whole));
  printf("%s  %s%s%s\n", row->is_on_device ? "" : "        ", is_kernel ? "" : "[", row->name,
         is_kernel ? "" : "]");
}

static void print_table(const cli_summary *summary) {
  double whole = device_time(summary);
  printf("%9s  %10s  %10s  %6s  %s\n", "calls", "total", "median", "share", "kernel");
  EACH_ROW(row, summary) {
    if (row->is_on_device) print_row(row, whole);
  }
  printf("\n%9s  %10s  %10s  %6s  %s\n", "calls", "total", "median", "", "on the host");
  EACH_ROW(row, summary) {
    if (!row->is_on_device) print_row(row, whole);
  }
  for (size_t i = 0; i < summary->device_count; i++) {
    const cli_summary_device *device = &summary->devices[i];
    double span = device->last - device->first;
    printf("%s%s sat idle for %s, %.1f%% of the ", i ? "" : "\n", device->name,
           CLI_DURATION(idle_time(device)), 100 * share(idle_time(device), span));
    printf("%s from its first work to its last\n", CLI_DURATION(span));
  }
}

static json_t *in_ms(double us) {
  enum { DIGITS = 6 };
  return cli_json_figure(us / 1000, DIGITS);
}

static json_t *describe_rows(const cli_summary *summary, bool on_device, bool of_kernels) {
  json_t *rows = json_array();
  double whole = device_time(summary);
  EACH_ROW(row, summary) {
    if (row->is_on_device != on_device || (strcmp(row->category, "kernel") == 0) != of_kernels)
      continue;
    json_t *item =
        json_pack("{ss so so so}", "name", row->name, "calls", cli_json_count(row->calls),
                  "total_ms", in_ms(row->total), "median_ms", in_ms(row->median));
    if (on_device) cli_json_set(&item, "share", cli_json_figure(share(row->total, whole), 4));
    cli_json_append(&rows, item);
  }
  return rows;
}

static json_t *describe(const cli_summary *summary) {
  json_t *devices = json_array();
  for (const cli_summary_device *device = summary->devices;
       device < summary->devices + summary->device_count; device++)
    cli_json_append(&devices, json_pack("{ss so so}", "name", device->name, "busy_ms",
                                        in_ms(device->busy), "idle_ms", in_ms(idle_time(device))));
  return json_pack("{so so so so}", "kernels", describe_rows(summary, true, true), "other_work",
                   describe_rows(summary, true, false), "host",
                   describe_rows(summary, false, false), "devices", devices);
}

static cli_status report(cli_summary *summary, bool json) {
  cli_summary_finish(summary);
  for (void *note = json_object_iter(summary->notes); note;
       note = json_object_iter_next(summary->notes, note))
    cli_note("%s", json_object_iter_key(note));
  if (json) return cli_report_json(describe(summary));
  print_table(summary);
  return CLI_DONE;
}

static cli_status fail_to_write(const char *path) {
  return cli_fail("cannot write '%s': %s", path, strerror(errno));
}

static bool has_files(const char *folder) {
  bool found = false;
  DIR *list = opendir(folder);
  for (const struct dirent *item; list && !found && (item = readdir(list));)
    found = *item->d_name != '.';
  if (list) closedir(list);
  return found;
}

static cli_status run(const cli_arguments *arguments) {
  __attribute__((cleanup(reading_free))) reading self = {0};
  const char *output = cli_value(arguments, "output");
  bool json = cli_count(arguments, "json");
  char folder[PATH_MAX];
  int exit_status = 0;
  if (output) CLI_TRY(cli_check_outputs(&(cli_output){.path = output}, 1));
  CLI_TRY(cli_make_scratch_folder(folder));
  cli_status status =
      cli_run_program(arguments->operands, "REIN_TRACE", folder, json, &exit_status);
  if (output && has_files(folder) && !(self.merged = fopen(output, "w")))
    status = fail_to_write(output);
  if (self.merged) fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", self.merged);
  CLI_TRY(consume_traces(&self, folder, status));
  if (self.merged &&
      (fputs("\n]}\n", self.merged) < 0 || fflush(self.merged) != 0 || ferror(self.merged)))
    return fail_to_write(output);
  if (!self.traces && !exit_status)
    return cli_fail("'%s' wrote no trace: it must use rein, or run under 'rein exec'",
                    arguments->operands[0]);
  if (self.traces) CLI_TRY(report(&self.summary, json));
  return (cli_status)exit_status;
}

static const cli_option options[] = {
    {"output", "FILE", "also keep the trace, for ui.perfetto.dev", .letter = 'o'},
    {"json", .help = "print JSON, and send the command's own output to stderr"},
    {0},
};

const cli_command cli_profile_command = {
    .name = "profile",
    .summary = "run a program, and show where its device time goes",
    .details = "It covers every process of the command that uses rein. The exit status is the "
               "command's.\n",
    .example = "rein profile -o trace.json -- ./my_program",
    .operands = "-- COMMAND...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .ends_at_operand = true,
    .options = options,
    .run = run,
};
