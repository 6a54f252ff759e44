/* Printing rows, as a table or as JSON. */
#include <stdio.h>

#include "base/process.h"
#include "base/text.h"
#include "bench.h"
#include "json.h"

static bool as_json;
static size_t rows_reported;

void bench_report_begin(const bench *on, bool json) {
  char device[256];
  int32_t version;
  BENCH_OK(rein_device_describe(on->device, device, sizeof device, NULL));
  BENCH_OK(rein_device_driver_version(on->device, &version));
  as_json = json;
  if (json) {
    printf("{\"device\": ");
    cli_print_json_string(device);
    printf(", \"driver_version\": %d, \"cores\": %u, \"quick\": %s, \"rows\": [", version,
           rn_cpu_allowance(), on->quick ? "true" : "false");
    return;
  }
  printf("%s, CUDA %d.%d, %u cores%s\n", device, version / 1000, version % 1000 / 10,
         rn_cpu_allowance(), on->quick ? ", quick" : "");
  printf("%-34s %17s %17s %-18s %-14s %s\n", "row", "rein", "baseline", "  ratio", "target",
         "against");
}

void bench_report_end(void) {
  if (as_json) printf("\n]}\n");
}

static bool meets_target(const bench_row *row, double ratio) {
  return row->goal == BENCH_COST ? ratio <= row->target : ratio >= row->target;
}

static void print_figure(const bench_row *row, bench_unit unit, bench_figure figure) {
  static const char *const times[] = {"ns", "us", "ms", "s"};
  double value = figure.median * 1e9;
  size_t scale = 0;
  for (; scale + 1 < RN_COUNT(times) && value >= 1000; scale++)
    value /= 1000;
  const char *suffix = times[scale];
  if (unit == BENCH_BYTES) {
    value = figure.median / (double)RN_MIB;
    suffix = "MiB";
  } else if (row->bytes > 0) {
    value = row->bytes / figure.median / 1e9;
    suffix = "GB/s";
  }
  printf(" %7.4g %-4s ~%2.0f%%", value, suffix, 100 * figure.spread);
}

static void print_text(const bench_row *row, bench_unit unit, bench_figure rein,
                       bench_figure baseline, double ratio) {
  printf("%-34s", row->name);
  print_figure(row, unit, rein);
  print_figure(row, unit, baseline);
  char target[32] = "";
  if (row->target > 0)
    rn_format(target, sizeof target, "%s %g %s", row->goal == BENCH_COST ? "<=" : ">=", row->target,
              meets_target(row, ratio) ? "met" : "MISSED");
  printf(" %8.4g x %-7s %-14s %s\n", ratio, row->goal == BENCH_COST ? "cost" : "speed", target,
         row->against);
}

static void print_json(const bench_row *row, bench_unit unit, bench_figure rein,
                       bench_figure baseline, double ratio) {
  printf("%s\n  {\"name\": ", rows_reported ? "," : "");
  cli_print_json_string(row->name);
  printf(", \"against\": ");
  cli_print_json_string(row->against);
  printf(", \"unit\": \"%s\", \"bytes\": %.0f", unit == BENCH_BYTES ? "bytes" : "seconds",
         row->bytes);
  printf(", \"rein\": %.6g, \"rein_spread\": %.3g", rein.median, rein.spread);
  printf(", \"baseline\": %.6g, \"baseline_spread\": %.3g", baseline.median, baseline.spread);
  printf(", \"ratio\": %.5g, \"ratio_is\": \"%s\"", ratio,
         row->goal == BENCH_COST ? "cost" : "speed");
  if (row->target > 0)
    printf(", \"target\": %g, \"met\": %s", row->target,
           meets_target(row, ratio) ? "true" : "false");
  printf("}");
}

void bench_report(const bench_row *row, bench_unit unit, bench_figure rein, bench_figure baseline,
                  double ratio) {
  (as_json ? print_json : print_text)(row, unit, rein, baseline, ratio);
  rows_reported++;
  fflush(stdout);
}
