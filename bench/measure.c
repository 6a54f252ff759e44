/* Timing the two sides of a row. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "base/text.h"
#include "bench.h"
#include "runtime/stream.h"

#define QUICK_ROUNDS 3
#define PAGE_BYTES 4096

void bench_fail(const char *what, bool has_error) {
  fflush(stdout);
  fprintf(stderr, "rein-bench: failed: %s\n", what);
  if (has_error) fprintf(stderr, "%s\n%s", rein_last_error()->message, rein_last_error_log());
  exit(1);
}

double bench_seconds(void) {
  return 1e-9 * (double)rn_now_ns();
}

void *bench_alloc(size_t size) {
  void *memory = aligned_alloc(PAGE_BYTES, rn_align_up(size + 1, PAGE_BYTES));
  BENCH_CHECK(memory != NULL);
  return memset(memory, 0, size);
}

const char *bench_size_name(size_t size, char name[16]) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
  size_t unit = 0;
  for (; unit + 1 < RN_COUNT(units) && size >= 1024 && size % 1024 == 0; size /= 1024)
    unit++;
  rn_format(name, 16, "%zu %s", size, units[unit]);
  return name;
}

rn_cu_stream bench_raw_stream(rein_stream stream) {
  RN_AT_EXIT(rn_unpin) rn_pin pin;
  BENCH_OK(rn_handle_pin(stream.id, RN_KIND_stream, &pin));
  return ((rn_stream *)pin.object)->raw;
}

void bench_push_context(const bench *on) {
  BENCH_RAW(on, cuCtxPushCurrent, on->raw_context);
}

void bench_pop_context(const bench *on) {
  rn_cu_context popped;
  BENCH_RAW(on, cuCtxPopCurrent, &popped);
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static bench_figure summarise(double *samples, size_t count) {
  qsort(samples, count, sizeof *samples, ascending);
  double median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  return (bench_figure){median, (samples[count - 1 - count / 4] - samples[count / 4]) / median};
}

/* Hand-written code keeps its context current. rein's users need not, so its side runs with none.
 */
static double run_baseline(const bench *on, const bench_row *row) {
  bench_push_context(on);
  double seconds = row->baseline(row->state);
  bench_pop_context(on);
  return seconds;
}

double bench_compare(const bench *on, const bench_row *row) {
  size_t rounds = on->quick ? RN_MIN(row->rounds, QUICK_ROUNDS) : row->rounds;
  double *ours = bench_alloc(3 * rounds * sizeof *ours), *theirs = ours + rounds,
         *ratios = theirs + rounds;
  row->rein(row->state);
  run_baseline(on, row);
  for (size_t i = 0; i < rounds; i++) {
    /* Taking turns to go first, and comparing neighbours, cancels a machine's drift. */
    if (i % 2 == 0) theirs[i] = run_baseline(on, row);
    ours[i] = row->rein(row->state);
    if (i % 2 == 1) theirs[i] = run_baseline(on, row);
    ratios[i] = row->goal == BENCH_COST ? ours[i] / theirs[i] : theirs[i] / ours[i];
  }
  double ratio = summarise(ratios, rounds).median;
  bench_report(row, BENCH_SECONDS, summarise(ours, rounds), summarise(theirs, rounds), ratio);
  free(ours);
  return ratio;
}
