/* The harness of rein-bench: each row compares rein with a baseline, interleaved in one run. */
#ifndef BENCH_H
#define BENCH_H

#include <rein/rein.h>

#include "base/macros.h"
#include "driver/driver.h"

typedef struct bench {
  rein_device device;
  rein_context context; /* the primary one; current only while a baseline runs */
  rein_stream stream;
  const rn_driver *driver; /* the same device's entry points, for baselines */
  rn_cu_context raw_context;
  rn_cu_stream raw_stream; /* the same stream */
  bool quick;          /* small sizes and few rounds: for checking the benchmark, not for figures */
  const char *program; /* argv[0] */
} bench;

#define GROUP(name) void bench_##name(const bench *on);
#include "groups.def"
#undef GROUP

/* What the ratio is, and which side of `target` is good. */
typedef enum bench_goal {
  BENCH_COST,    /* rein / baseline, at most */
  BENCH_SPEEDUP, /* baseline / rein, at least */
} bench_goal;

/* Does one round and returns its seconds for each operation. It leaves set-up out of the time. */
typedef double bench_round(void *state);

typedef struct bench_row {
  const char *name, *against;
  bench_goal goal;
  double target; /* or 0 for none */
  double bytes;  /* for each operation, to show a rate; or 0 */
  bench_round *rein, *baseline;
  void *state;
  unsigned rounds; /* of each side, after one to warm up; at most 3 if quick */
} bench_row;

/* Runs the two sides in turn, reports the row, and returns its ratio: the median over the rounds.
 */
double bench_compare(const bench *on, const bench_row *row);

/* One side's median, and the distance between its quartiles as a fraction of that. */
typedef struct bench_figure {
  double median, spread;
} bench_figure;

typedef enum bench_unit { BENCH_SECONDS, BENCH_BYTES, BENCH_COUNT } bench_unit;

/* Reports a row that was measured some other way. Only its first five fields are read. */
void bench_report(const bench_row *row, bench_unit unit, bench_figure rein, bench_figure baseline,
                  double ratio);

/* Around the rows; `json` chooses between a table and one JSON object. */
void bench_report_begin(const bench *on, bool json);
void bench_report_end(void);

double bench_seconds(void);

/* Zeroed, aligned to a page and already faulted in, for free(). */
void *bench_alloc(size_t size);

/* "4 MiB". */
const char *bench_size_name(size_t size, char name[16]);

/* A failed call or a wrong result ends the program with status 1. BENCH_OK is for rein's calls. */
#define BENCH_OK(call) bench_require((call) == REIN_OK, #call, true)
#define BENCH_RAW(on, entry, ...)                                                                  \
  bench_require((on)->driver->entry(__VA_ARGS__) == REIN_OK, #entry, false)
#define BENCH_CHECK(condition) bench_require(condition, #condition, false)

_Noreturn void bench_fail(const char *what, bool has_error);
static inline void bench_require(bool holds, const char *what, bool has_error) {
  if (RN_UNLIKELY(!holds)) bench_fail(what, has_error);
}

/* Streams differ in speed by several percent, so both sides of a row use the same one. Unlike
 * rein_stream_raw(), this does not make rein look for a capture at each launch. */
rn_cu_stream bench_raw_stream(rein_stream stream);

/* For a baseline's set-up and threads: makes the context current, and undoes that. */
void bench_push_context(const bench *on);
void bench_pop_context(const bench *on);

#endif
