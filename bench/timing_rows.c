/* How far the timer, the comparison, the tuner's look-up and the trace can be trusted. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/text.h"
#include "child.h"
#include "counter.h"
#include "measure/timing/statistics.h"
#include "plain_nvrtc.h"

#define FLOATS ((size_t)1 << 24)
#define TRACED_RUNS 25
#define TRIALS 100

static const char source[] =
    "#define KERNEL extern \"C\" __global__ void\n"
    "#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "KERNEL saxpy(const float *x, float *y, int n) { if (INDEX < n) y[INDEX] += 2 * x[INDEX]; }\n"
    "KERNEL sum(const float *x, float *y, int n) {\n"
    "  __shared__ float part[256];\n"
    "  float own = 0;\n"
    "  for (int i = INDEX; i < n; i += gridDim.x * 256) own += x[i];\n"
    "  part[threadIdx.x] = own;\n"
    "  for (int k = 128; __syncthreads(), k; k /= 2)\n"
    "    if (threadIdx.x < k) part[threadIdx.x] += part[threadIdx.x + k];\n"
    "  if (!threadIdx.x) y[blockIdx.x] = part[0];\n"
    "}\n"
    "KERNEL product(const float *x, float *y, int n) {\n"
    "  __shared__ float a[16][16], b[16][16];\n"
    "  int r = threadIdx.x / 16, c = threadIdx.x % 16;\n"
    "  int row = blockIdx.x / (n / 16) * 16 + r, column = blockIdx.x % (n / 16) * 16 + c;\n"
    "  float own = 0;\n"
    "  for (int k = 0; k < n; k += 16) {\n"
    "    a[r][c] = x[row * n + k + c], b[r][c] = x[(k + r) * n + column];\n"
    "    __syncthreads();\n"
    "    for (int j = 0; j < 16; j++) own += a[r][j] * b[j][c];\n"
    "    __syncthreads();\n"
    "  }\n"
    "  y[row * n + column] = own;\n"
    "}\n"
    "KERNEL iterate(const float *x, float *y, int n) {\n"
    "  float v = x[INDEX];\n"
    "  _Pragma(\"unroll 1\") for (int i = 0; i < n; i++) v = v * v * 0.25f + 0.5f;\n"
    "  y[INDEX] = v;\n"
    "}\n";

/* Each has blocks of 256 threads, and touches the first `floats` of x and y. */
typedef struct sample_kernel {
  const char *name;
  int n, blocks;
  size_t floats;
} sample_kernel;

#define SAXPY(n) "saxpy", n, ((n) + 255) / 256, n
#define PRODUCT(n) "product", n, (n) * (n) / 256, (size_t)(n) * (n)
#define ITERATE(n) "iterate", n, 128, (size_t)128 * 256

static const sample_kernel ten[] = {{SAXPY(1 << 18)}, {"sum", 1 << 18, 128, 1 << 18},
                                    {PRODUCT(128)},   {SAXPY(1 << 21)},
                                    {ITERATE(1500)},  {"sum", 1 << 24, 1024, 1 << 24},
                                    {SAXPY(1 << 24)}, {PRODUCT(1024)},
                                    {PRODUCT(2048)},  {PRODUCT(3328)}};

typedef struct kernels {
  const bench *on;
  rein_module module;
  rein_buffer x, y;
} kernels;

static kernels kernels_create(const bench *on) {
  kernels self = {.on = on};
  size_t count = on->quick ? ten[0].floats : FLOATS;
  float *values = bench_alloc(count * sizeof *values);
  uint64_t seed = 1;
  for (size_t i = 0; i < count; i++)
    values[i] = (float)(rn_random(&seed) % 2001) / 1000 - 1;
  BENCH_OK(rein_module_load_source(on->context, source, NULL, &self.module));
  BENCH_OK(rein_buffer_create_from(on->stream, values, count * sizeof *values, NULL, &self.x));
  BENCH_OK(rein_buffer_create_from(on->stream, values, count * sizeof *values, NULL, &self.y));
  free(values);
  return self;
}

static void kernels_release(kernels *self) {
  rein_scope_exit(&self->module);
  rein_scope_exit(&self->x);
  rein_scope_exit(&self->y);
}

/* One of them, ready to run. It points into itself. */
typedef struct prepared {
  rein_buffer x, y;
  rein_launch_desc shape;
  rein_arg args[3];
  rein_work work;
} prepared;

static void prepare(const kernels *all, const sample_kernel *which, prepared *self) {
  BENCH_OK(rein_buffer_view(all->x, 0, which->floats * sizeof(float), &self->x));
  BENCH_OK(rein_buffer_view(all->y, 0, which->floats * sizeof(float), &self->y));
  self->shape = *REIN_LAUNCH(.grid = REIN_DIM(which->blocks), .block = REIN_DIM(256));
  memcpy(self->args, (rein_arg[]){REIN_ARG(self->x), REIN_ARG(self->y), REIN_ARG(which->n)},
         sizeof self->args);
  self->work = *REIN_WORK(.launch = &self->shape, .args = self->args, .arg_count = 3);
  BENCH_OK(rein_module_function(all->module, which->name, &self->work.function));
}

static void prepared_release(prepared *self) {
  rein_scope_exit(&self->x);
  rein_scope_exit(&self->y);
  rein_scope_exit(&self->work.function);
}

#define PREPARED(name, all, which)                                                                 \
  RN_AT_EXIT(prepared_release) prepared name;                                                      \
  prepare(all, which, &name)

static size_t kernel_count(const bench *on) {
  return on->quick ? 3 : RN_COUNT(ten);
}

/* As a program would: one launch after another. */
static void launch_all(const kernels *all) {
  const bench *on = all->on;
  for (size_t i = 0; i < kernel_count(on); i++) {
    PREPARED(it, all, &ten[i]);
    for (int run = 0; run < TRACED_RUNS; run++)
      BENCH_OK(rein_launch(on->stream, it.work.function, &it.shape, it.args, 3));
    BENCH_OK(rein_stream_synchronize(on->stream));
  }
}

/* To the end of the last, and with the writing of any trace. */
static double time_launches(const bench *on) {
  unsigned rounds = on->quick ? 2 : 400, count = 250;
  bench_counter counter = bench_counter_create(on);
  bench_counter_launch(&counter, on->stream, count);
  BENCH_OK(rein_stream_synchronize(on->stream));
  double start = bench_seconds();
  for (unsigned i = 0; i < rounds; i++) {
    bench_counter_launch(&counter, on->stream, count);
    BENCH_OK(rein_stream_synchronize(on->stream));
  }
  rein_profiler_flush();
  double seconds = bench_seconds() - start;
  bench_counter_finish(on, &counter, (uint64_t)(rounds + 1) * count);
  return seconds / rounds / count;
}

static double time_kernel(const kernels *all, const sample_kernel *which) {
  PREPARED(it, all, which);
  rein_timing time = REIN_TIMING_INIT;
  BENCH_OK(
      rein_time(all->on->stream, &it.work, REIN_TIMING(.samples = all->on->quick ? 3 : 0), &time));
  return time.median_us;
}

enum { LAUNCH_ALL, TIME_LAUNCHES, TIME_MOST_BLOCKS };

/* CUPTI adds to the time of each block, so it slows the kernel that has the most. */
#define MOST_BLOCKS 6

static double run_task(const bench *on, const char *folder, size_t task) {
  (void)folder;
  if (task == TIME_LAUNCHES) return time_launches(on);
  RN_AT_EXIT(kernels_release) kernels all = kernels_create(on);
  if (task == TIME_MOST_BLOCKS) return time_kernel(&all, &ten[MOST_BLOCKS]);
  launch_all(&all);
  return 0;
}

static double run_child(const bench *on, const bench_folder *folder, size_t task,
                        const char *trace) {
  if (trace) setenv("REIN_TRACE", trace, 1);
  double seconds = bench_time_in_child(on, (bench_task){"timing", folder, task, .caches = true});
  unsetenv("REIN_TRACE");
  return seconds;
}

/* The durations of the trace's kernels, in groups of TRACED_RUNS. A note would be of a fallback. */
static void read_durations(const char *path, rn_series *durations) {
  json_auto_t *trace = json_load_file(path, 0, NULL);
  const json_t *events = json_object_get(trace, "traceEvents");
  for (size_t i = 0, seen = 0; i < json_array_size(events); i++) {
    const json_t *event = json_array_get(events, i);
    const char *category = json_string_value(json_object_get(event, "cat"));
    BENCH_CHECK(strcmp(category, "note") != 0);
    if (strcmp(category, "kernel") != 0) continue;
    BENCH_OK(rn_series_add(&durations[seen++ / TRACED_RUNS],
                           json_number_value(json_object_get(event, "dur"))));
  }
}

static void report(bench_row row, bench_unit unit, double ours, double theirs, double ratio) {
  bench_report(&row, unit, (bench_figure){ours, 0}, (bench_figure){theirs, 0}, ratio);
}

static void report_error(const char *how, const sample_kernel *which, double us,
                         rn_series *traced) {
  char name[64];
  BENCH_CHECK(traced->count == TRACED_RUNS);
  double true_us = rn_series_median(traced);
  rn_format(name, sizeof name, "%s, %s %d", how, which->name, which->n);
  report(
      (bench_row){name, "a trace; the ratio is the error over 3% or 1 us", BENCH_COST, .target = 1},
      BENCH_SECONDS, us / 1e6, true_us / 1e6, fabs(us - true_us) / fmax(0.03 * true_us, 1));
}

static void accuracy_rows(const kernels *all, const bench_folder *folder, const char *trace) {
  rn_series durations[RN_COUNT(ten)] = {{0}};
  run_child(all->on, folder, LAUNCH_ALL, trace);
  read_durations(trace, durations);
  for (size_t i = 0; i < kernel_count(all->on); i++) {
    report_error("timer", &ten[i], time_kernel(all, &ten[i]), &durations[i]);
    if (i == MOST_BLOCKS)
      report_error("timer under trace", &ten[i],
                   run_child(all->on, folder, TIME_MOST_BLOCKS, trace), &durations[i]);
    rn_series_free(&durations[i]);
  }
}

/* How many of the trials give that verdict. */
static double count_verdicts(const kernels *all, const sample_kernel *baseline,
                             const sample_kernel *candidate, rein_verdict verdict) {
  PREPARED(first, all, baseline);
  PREPARED(second, all, candidate);
  int trials = all->on->quick ? 1 : TRIALS, count = 0;
  for (int i = 0; i < trials; i++) {
    rein_comparison result = REIN_COMPARISON_INIT;
    BENCH_OK(rein_time_compare(all->on->stream, &first.work, &second.work,
                               REIN_TIMING(.samples = all->on->quick ? 3 : 0), &result));
    count += result.verdict == verdict;
  }
  return (double)count * TRIALS / trials;
}

/* The slower of each pair does 3% more work, which with a kernel's fixed cost is a little less
 * time.
 */
static void comparison_rows(const kernels *all) {
  static const sample_kernel pairs[][2] = {{{ITERATE(1500)}, {ITERATE(1545)}},
                                           {{SAXPY(16000000)}, {SAXPY(16480000)}}};
  for (size_t i = 0; i < (all->on->quick ? 1 : RN_COUNT(pairs)); i++) {
    char name[64];
    double alarms = TRIALS - count_verdicts(all, pairs[i], pairs[i], REIN_NOT_DISTINGUISHABLE);
    double misses = TRIALS - count_verdicts(all, pairs[i], pairs[i] + 1, REIN_SLOWER);
    rn_format(name, sizeof name, "false alarms, %s", pairs[i]->name);
    report((bench_row){name, "comparisons with itself", BENCH_COST, .target = 0.05}, BENCH_COUNT,
           alarms, TRIALS, alarms / TRIALS);
    rn_format(name, sizeof name, "3%% slower missed, %s", pairs[i]->name);
    report((bench_row){name, "comparisons", BENCH_COST, .target = 0.05}, BENCH_COUNT, misses,
           TRIALS, misses / TRIALS);
  }
}

/* Among the problems of a model with many shapes, in turn. */
static void look_up_row(const kernels *all, const bench_folder *folder) {
  enum { PROBLEMS = 32, LOOK_UPS = 1000000 };
  const bench *on = all->on;
  REIN_SCOPED(rein_tuner, tuner);
  char problems[PROBLEMS][40], file[PATH_MAX];
  size_t count = on->quick ? 2 : PROBLEMS;
  rn_format(file, sizeof file, "%s/tuning", folder->path);
  BENCH_OK(rein_tuner_create(on->context,
                             REIN_TUNER(.source = &(rein_source){"timing.cu", source, 0},
                                        .kernel = "saxpy", .params = REIN_STRINGS("BLOCK=256"),
                                        .grid = "cdiv(M, BLOCK)", .block = "BLOCK", .file = file),
                             &tuner));
  PREPARED(it, all, &ten[0]);
  for (size_t i = 0; i < count; i++) {
    rn_format(problems[i], sizeof problems[i], "M=%zu,N=4096,K=11008,f16", 128 * (i + 1));
    BENCH_OK(rein_tuner_search(tuner, on->stream, problems[i], it.args, 3, NULL, NULL));
  }
  double start = bench_seconds();
  for (size_t i = 0; i < LOOK_UPS; i++) {
    const rein_variant *best;
    BENCH_OK(rein_tuner_choice(tuner, problems[i & (count - 1)], &best));
    BENCH_CHECK(best->values[0] == 256);
  }
  double seconds = (bench_seconds() - start) / LOOK_UPS;
  report((bench_row){"look up a tuned choice", "the target", BENCH_COST, .target = 1},
         BENCH_SECONDS, seconds, 100e-9, seconds / 100e-9);
}

static void tracing_row(const bench *on, const bench_folder *folder, const char *trace) {
  RN_AT_EXIT(rn_series_free) rn_series with = {0};
  RN_AT_EXIT(rn_series_free) rn_series without = {0};
  for (int i = 0; i < (on->quick ? 1 : 3); i++) {
    BENCH_OK(rn_series_add(&with, run_child(on, folder, TIME_LAUNCHES, trace)));
    BENCH_OK(rn_series_add(&without, run_child(on, folder, TIME_LAUNCHES, NULL)));
  }
  double on_seconds = rn_series_median(&with), off_seconds = rn_series_median(&without);
  report((bench_row){"launch with REIN_TRACE", "without; the ratio is the difference over 2 us",
                     BENCH_COST, .target = 1},
         BENCH_SECONDS, on_seconds, off_seconds, (on_seconds - off_seconds) / 2e-6);
}

void bench_timing(const bench *on) {
  if (bench_serve_parent(on, run_task) || !bench_has_nvrtc()) return;
  RN_AT_EXIT(kernels_release) kernels all = kernels_create(on);
  bench_folder folder = bench_folder_make();
  char trace[PATH_MAX];
  rn_format(trace, sizeof trace, "%s/trace.json", folder.path);
  accuracy_rows(&all, &folder, trace);
  comparison_rows(&all);
  look_up_row(&all, &folder);
  tracing_row(on, &folder, trace);
  bench_folder_remove(&folder);
}
