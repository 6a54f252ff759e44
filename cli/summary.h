/* Adding up the events of traces, in memory that does not grow with their number. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "json.h"
#include "report.h"

/* All events of one category and name. Times are in microseconds. */
typedef struct cli_summary_row {
  char *category, *name;
  bool is_on_device;
  uint64_t calls;
  double total, median;
  double *samples; /* a fair sample of the durations */
} cli_summary_row;

typedef struct cli_interval {
  double start, end;
} cli_interval;

typedef struct cli_summary_device {
  char *name;
  double first, last, busy; /* `busy` is for the time up to `counted` */
  double counted;
  cli_interval *intervals; /* after that */
  size_t count;
} cli_summary_device;

/* Zero is empty. */
typedef struct cli_summary {
  cli_summary_row *rows;
  cli_summary_device *devices;
  size_t row_count, device_count;
  json_t *places; /* each row's index, by its category and name */
  json_t *notes;  /* an object whose keys are the notes */
} cli_summary;

/* Any event that is no span or note is passed over. */
cli_status cli_summary_add(cli_summary *summary, const json_t *event);

/* Finds the medians and the busy times, and puts the rows in order of their totals. */
void cli_summary_finish(cli_summary *summary);

void cli_summary_free(cli_summary *summary);

#endif
