/* Printing rows, as a table or as JSON. */
#include <stdio.h>

#include "base/process.h"
#include "base/text.h"
#include "bench.h"
#include "json.h"

static bool as_json;
static json_t *document, *rows; /* printed at the end, whereas the table is printed row by row */

void bench_report_begin(const bench *on, bool json) {
  char device[256];
  int32_t version;
  BENCH_OK(rein_device_describe(on->device, device, sizeof device, NULL));
  BENCH_OK(rein_device_driver_version(on->device, &version));
  as_json = json;
  if (json) {
    document = json_pack("{so si so sb}", "device", cli_json_text(device), "driver_version",
                         version, "cores", cli_json_count(rn_cpu_allowance()), "quick", on->quick);
    rows = json_array();
    return;
  }
  printf("%s, CUDA %d.%d, %u cores%s\n", device, version / 1000, version % 1000 / 10,
         rn_cpu_allowance(), on->quick ? ", quick" : "");
  printf("%-34s %17s %17s %-18s %-14s %s\n", "row", "rein", "baseline", "  ratio", "target",
         "against");
}

void bench_report_end(void) {
  if (!as_json) return;
  cli_json_set(&document, "rows", rows);
  BENCH_CHECK(cli_json_print(document, "\n"));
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
  } else if (unit == BENCH_COUNT) {
    value = figure.median;
    suffix = "";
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

static json_t *describe(const bench_row *row, bench_unit unit, bench_figure rein,
                        bench_figure baseline, double ratio) {
  static const char *const units[] = {"seconds", "bytes", "count"};
  json_t *object = json_object();
  cli_json_set(&object, "name", cli_json_text(row->name));
  cli_json_set(&object, "against", cli_json_text(row->against));
  cli_json_set(&object, "unit", json_string(units[unit]));
  cli_json_set(&object, "bytes", cli_json_count((uint64_t)row->bytes));
  cli_json_set(&object, "rein", cli_json_figure(rein.median, 6));
  cli_json_set(&object, "rein_spread", cli_json_figure(rein.spread, 3));
  cli_json_set(&object, "baseline", cli_json_figure(baseline.median, 6));
  cli_json_set(&object, "baseline_spread", cli_json_figure(baseline.spread, 3));
  cli_json_set(&object, "ratio", cli_json_figure(ratio, 5));
  cli_json_set(&object, "ratio_is", json_string(row->goal == BENCH_COST ? "cost" : "speed"));
  if (row->target > 0) {
    cli_json_set(&object, "target", cli_json_figure(row->target, 6));
    cli_json_set(&object, "met", json_boolean(meets_target(row, ratio)));
  }
  return object;
}

void bench_report(const bench_row *row, bench_unit unit, bench_figure rein, bench_figure baseline,
                  double ratio) {
  if (as_json)
    cli_json_append(&rows, describe(row, unit, rein, baseline, ratio));
  else
    print_text(row, unit, rein, baseline, ratio);
  fflush(stdout);
}
