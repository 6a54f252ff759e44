/* The host's cost of queueing a kernel. */
#include "base/workers.h"
#include "counter.h"
#include "signatures.h"

#define MOST_THREADS 8
/* Few enough that the driver's queue never fills, which would measure the device instead. */
#define LAUNCHES 250

typedef struct launches {
  const bench *on;
  bench_counter counter; /* all threads share the kernel and the buffers */
  unsigned threads;
  rein_stream streams[MOST_THREADS];
  rein_stream wrapped; /* the first of them again */
  rn_cu_stream raw_streams[MOST_THREADS];
  double seconds[MOST_THREADS];
  uint64_t total;
} launches;

static void rein_thread(void *state, unsigned index) {
  launches *self = state;
  double start = bench_seconds();
  bench_counter_launch(&self->counter, self->streams[index], LAUNCHES);
  self->seconds[index] = bench_seconds() - start;
}

static void raw_thread(void *state, unsigned index) {
  launches *self = state;
  bench_push_context(self->on);
  double start = bench_seconds();
  bench_counter_launch_raw(self->on, &self->counter, self->raw_streams[index], LAUNCHES);
  self->seconds[index] = bench_seconds() - start;
  bench_pop_context(self->on);
}

static double run_round(launches *self, void (*thread)(void *, unsigned)) {
  rn_parallel(self->threads, thread, self);
  BENCH_OK(rein_context_synchronize(self->on->context));
  self->total += self->threads * LAUNCHES;
  double slowest = 0;
  for (unsigned i = 0; i < self->threads; i++)
    slowest = RN_MAX(slowest, self->seconds[i]);
  return slowest / (self->threads * LAUNCHES);
}

static double rein_round(void *state) {
  return run_round(state, rein_thread);
}

static double raw_round(void *state) {
  return run_round(state, raw_thread);
}

/* As in a library that is handed another's stream and tensors: no buffer has been used before, and
 * rein must ask whether the stream is capturing. Making the handles is not timed. */
static double wrapped_round(void *state) {
  launches *self = state;
  rein_stream wrapped = self->wrapped;
  bench_counter fresh[LAUNCHES];
  for (unsigned i = 0; i < LAUNCHES; i++) {
    fresh[i].kernel = self->counter.kernel;
    BENCH_OK(rein_buffer_view(self->counter.total, 0, sizeof(uint32_t), &fresh[i].total));
    BENCH_OK(rein_buffer_create(wrapped, 256, NULL, &fresh[i].unused));
  }
  double start = bench_seconds();
  for (unsigned i = 0; i < LAUNCHES; i++)
    bench_counter_launch(&fresh[i], wrapped, 1);
  double seconds = bench_seconds() - start;
  BENCH_OK(rein_context_synchronize(self->on->context));
  for (unsigned i = 0; i < LAUNCHES; i++) {
    BENCH_OK(rein_buffer_release(&fresh[i].total));
    BENCH_OK(rein_buffer_release(&fresh[i].unused));
  }
  self->total += LAUNCHES;
  return seconds / LAUNCHES;
}

typedef struct bundled {
  const bench *on;
  signatures kernels;
  rein_buffer x;
} bundled;

static double scale_round(const bundled *self, bool is_bundled) {
  rein_stream stream = self->on->stream;
  const rein_launch_desc *shape = REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1));
  double start = bench_seconds();
  for (unsigned i = 0; i < LAUNCHES; i++)
    BENCH_OK(is_bundled
                 ? signatures_scale(&self->kernels, stream, shape, 1.0f, self->x, 1)
                 : rein_launch(stream, self->kernels.scale, shape, REIN_ARGS(1.0f, self->x, 1)));
  double seconds = bench_seconds() - start;
  BENCH_OK(rein_stream_synchronize(stream));
  return seconds / LAUNCHES;
}

static double bundled_round(void *state) {
  return scale_round(state, true);
}

static double unbundled_round(void *state) {
  return scale_round(state, false);
}

/* The bundle is of CUDA 13, so an older driver goes without the row. */
static void compare_bundled(const bench *on) {
  bundled self = {.on = on};
  if (signatures_load(on->context, &self.kernels) != REIN_OK) return;
  BENCH_OK(rein_buffer_create_zeroed(on->stream, sizeof(float), NULL, &self.x));
  bench_compare(on, &(bench_row){"launch, through a bundle", "rein_launch", BENCH_COST, 1.02,
                                 .rein = bundled_round, .baseline = unbundled_round, .state = &self,
                                 .rounds = 401});
  BENCH_OK(rein_buffer_release(&self.x));
  signatures_release(&self.kernels);
}

void bench_launch(const bench *on) {
  launches self = {.on = on, .counter = bench_counter_create(on)};
  for (unsigned i = 0; i < MOST_THREADS; i++) {
    BENCH_OK(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_NON_BLOCKING),
                                &self.streams[i]));
    self.raw_streams[i] = bench_raw_stream(self.streams[i]);
  }

  bench_row row = {
      "launch, 4 checked arguments", "cuLaunchKernelEx", BENCH_COST,   1.05, .rein = rein_round,
      .baseline = raw_round,         .state = &self,     .rounds = 401};
  self.threads = 1;
  bench_compare(on, &row);
  row.name = "launch, wrapped stream, new buffers";
  row.rein = wrapped_round;
  BENCH_OK(rein_stream_wrap(on->context, self.raw_streams[0], &self.wrapped));
  bench_compare(on, &row);
  BENCH_OK(rein_stream_release(&self.wrapped));
  row.name = "launch, 8 threads";
  row.rein = rein_round;
  row.rounds = 101;
  self.threads = MOST_THREADS;
  bench_compare(on, &row);

  compare_bundled(on);

  bench_counter_finish(on, &self.counter, self.total);
  for (unsigned i = 0; i < MOST_THREADS; i++)
    BENCH_OK(rein_stream_release(&self.streams[i]));
}
