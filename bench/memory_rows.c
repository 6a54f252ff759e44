/* Allocating and releasing: the time it takes, and the memory that the pool holds. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/process.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/workers.h"
#include "counter.h"

typedef struct pairs {
  const bench *on;
  rein_buffer_desc desc;
  size_t size;
  unsigned count, raw_count;
} pairs;

static double rein_pairs(void *state) {
  const pairs *self = state;
  double start = bench_seconds();
  for (unsigned i = 0; i < self->count; i++) {
    rein_buffer buffer;
    BENCH_OK(rein_buffer_create(self->on->stream, self->size, &self->desc, &buffer));
    BENCH_OK(rein_buffer_release(&buffer));
  }
  return (bench_seconds() - start) / self->count;
}

static double raw_device_pairs(void *state) {
  const pairs *self = state;
  const bench *on = self->on;
  double start = bench_seconds();
  for (unsigned i = 0; i < self->raw_count; i++) {
    rn_cu_address address;
    BENCH_RAW(on, cuMemAllocAsync, &address, self->size, on->raw_stream);
    BENCH_RAW(on, cuMemFreeAsync, address, on->raw_stream);
  }
  double seconds = bench_seconds() - start;
  BENCH_RAW(on, cuStreamSynchronize, on->raw_stream);
  return seconds / self->raw_count;
}

static double raw_pinned_pairs(void *state) {
  const pairs *self = state;
  double start = bench_seconds();
  for (unsigned i = 0; i < self->raw_count; i++) {
    void *host;
    BENCH_RAW(self->on, cuMemHostAlloc, &host, self->size, 0);
    BENCH_RAW(self->on, cuMemFreeHost, host);
  }
  return (bench_seconds() - start) / self->raw_count;
}

/* The timed allocations are never used. So each side makes one more, which must keep its last word.
 */
static void check_rein_allocation(const pairs *self) {
  REIN_SCOPED(rein_buffer, buffer);
  rein_stream stream = self->on->stream;
  size_t word = self->size, got = 0, offset = self->size - sizeof word;
  BENCH_OK(rein_buffer_create(stream, self->size, &self->desc, &buffer));
  BENCH_OK(rein_upload(stream, buffer, offset, &word, sizeof word));
  BENCH_OK(rein_download(stream, &got, buffer, offset, sizeof got));
  BENCH_CHECK(got == word);
}

static void check_raw_allocation(const pairs *self) {
  const bench *on = self->on;
  bool is_pinned = self->desc.kind == REIN_MEMORY_PINNED;
  size_t word = ~self->size, got = 0, offset = self->size - sizeof word;
  void *host = NULL;
  rn_cu_address address;
  bench_push_context(on);
  if (is_pinned) {
    BENCH_RAW(on, cuMemHostAlloc, &host, self->size, 0);
    address = (uintptr_t)host;
  } else {
    BENCH_RAW(on, cuMemAllocAsync, &address, self->size, on->raw_stream);
  }
  BENCH_RAW(on, cuMemcpyAsync, address + offset, (uintptr_t)&word, sizeof word, on->raw_stream);
  BENCH_RAW(on, cuMemcpyAsync, (uintptr_t)&got, address + offset, sizeof got, on->raw_stream);
  if (!is_pinned) BENCH_RAW(on, cuMemFreeAsync, address, on->raw_stream);
  BENCH_RAW(on, cuStreamSynchronize, on->raw_stream);
  if (is_pinned) BENCH_RAW(on, cuMemFreeHost, host);
  bench_pop_context(on);
  BENCH_CHECK(got == word);
}

static void compare_pairs(const bench_row *row) {
  const pairs *self = row->state;
  bench_compare(self->on, row);
  check_rein_allocation(self);
  check_raw_allocation(self);
}

enum { THREADS = 8 };

/* Each thread has a stream of its own. */
typedef struct threaded_pairs {
  pairs each[THREADS];
  bench benches[THREADS];
  double seconds[THREADS];
  atomic_uint ready;
  bench_round *round;
} threaded_pairs;

/* The threads start together, or the first would finish before the last had woken. */
static void run_pairs_thread(void *state, unsigned index) {
  threaded_pairs *self = state;
  bool is_raw = self->round == raw_device_pairs;
  if (is_raw) bench_push_context(&self->benches[index]);
  atomic_fetch_add(&self->ready, 1);
  for (double deadline = bench_seconds() + 0.01;
       atomic_load(&self->ready) < THREADS && bench_seconds() < deadline;)
    rn_thread_yield();
  self->seconds[index] = self->round(&self->each[index]);
  if (is_raw) bench_pop_context(&self->benches[index]);
}

static double run_threaded_pairs(threaded_pairs *self, bench_round *round) {
  self->round = round;
  atomic_store(&self->ready, 0);
  rn_parallel(THREADS, run_pairs_thread, self);
  double slowest = 0;
  for (unsigned i = 0; i < THREADS; i++)
    slowest = RN_MAX(slowest, self->seconds[i]);
  return slowest / THREADS;
}

static double rein_threaded_pairs(void *state) {
  return run_threaded_pairs(state, rein_pairs);
}

static double raw_threaded_pairs(void *state) {
  return run_threaded_pairs(state, raw_device_pairs);
}

static void threaded_row(const pairs *model) {
  threaded_pairs self = {0};
  for (unsigned i = 0; i < THREADS; i++) {
    bench *on = &self.benches[i];
    *on = *model->on;
    BENCH_OK(rein_stream_create(on->context, NULL, &on->stream));
    on->raw_stream = bench_raw_stream(on->stream);
    self.each[i] = *model;
    self.each[i].on = on;
  }
  bench_compare(model->on,
                &(bench_row){"alloc + release, 1 MiB, 8 threads", "cuMemAllocAsync, memory kept",
                             BENCH_SPEEDUP, 8, .rein = rein_threaded_pairs,
                             .baseline = raw_threaded_pairs, .state = &self, .rounds = 21});
  for (unsigned i = 0; i < THREADS; i++) {
    check_rein_allocation(&self.each[i]);
    check_raw_allocation(&self.each[i]);
    BENCH_OK(rein_stream_release(&self.benches[i].stream));
  }
}

/* Each buffer is given to a kernel, which is still queued when the buffer is released. They come in
 * groups so that the launches can be left out of the time. */
enum { GROUP_SIZE = 16, GROUPS = 16 };

typedef struct used_pairs {
  const bench *on;
  bench_counter counter;
  uint64_t launches;
} used_pairs;

static void hold_up_stream(void *user) {
  (void)user;
  rn_sleep_ns(3000000);
}

static double rein_used_pairs(void *state) {
  used_pairs *self = state;
  rein_stream stream = self->on->stream;
  double seconds = 0;
  BENCH_OK(rein_stream_callback(stream, hold_up_stream, NULL));
  for (unsigned group = 0; group < GROUPS; group++) {
    bench_counter users[GROUP_SIZE];
    seconds -= bench_seconds();
    for (unsigned i = 0; i < GROUP_SIZE; i++)
      BENCH_OK(rein_buffer_create(stream, RN_MIB, NULL, &users[i].unused));
    seconds += bench_seconds();
    for (unsigned i = 0; i < GROUP_SIZE; i++) {
      users[i].kernel = self->counter.kernel;
      users[i].total = self->counter.total;
      bench_counter_launch(&users[i], stream, 1);
    }
    seconds -= bench_seconds();
    for (unsigned i = 0; i < GROUP_SIZE; i++)
      BENCH_OK(rein_buffer_release(&users[i].unused));
    seconds += bench_seconds();
  }
  BENCH_OK(rein_stream_synchronize(stream));
  self->launches += (uint64_t)GROUPS * GROUP_SIZE;
  return seconds / (GROUPS * GROUP_SIZE);
}

static double raw_used_pairs(void *state) {
  used_pairs *self = state;
  const bench *on = self->on;
  double seconds = 0;
  BENCH_RAW(on, cuLaunchHostFunc, on->raw_stream, hold_up_stream, NULL);
  for (unsigned group = 0; group < GROUPS; group++) {
    rn_cu_address addresses[GROUP_SIZE];
    seconds -= bench_seconds();
    for (unsigned i = 0; i < GROUP_SIZE; i++)
      BENCH_RAW(on, cuMemAllocAsync, &addresses[i], RN_MIB, on->raw_stream);
    seconds += bench_seconds();
    bench_counter_launch_raw(on, &self->counter, on->raw_stream, GROUP_SIZE);
    seconds -= bench_seconds();
    for (unsigned i = 0; i < GROUP_SIZE; i++)
      BENCH_RAW(on, cuMemFreeAsync, addresses[i], on->raw_stream);
    seconds += bench_seconds();
  }
  BENCH_RAW(on, cuStreamSynchronize, on->raw_stream);
  self->launches += (uint64_t)GROUPS * GROUP_SIZE;
  return seconds / (GROUPS * GROUP_SIZE);
}

static void queued_work_row(const bench *on) {
  used_pairs self = {.on = on, .counter = bench_counter_create(on)};
  bench_compare(on,
                &(bench_row){"alloc + release, 1 MiB, queued work", "cuMemAllocAsync, memory kept",
                             BENCH_SPEEDUP, 8, .rein = rein_used_pairs, .baseline = raw_used_pairs,
                             .state = &self, .rounds = 41});
  bench_counter_finish(on, &self.counter, self.launches);
}

static void make_driver_pool_keep_memory(const bench *on) {
  int32_t device;
  rn_cu_pool pool;
  uint64_t threshold = UINT64_MAX;
  BENCH_OK(rein_device_raw(on->device, &device));
  BENCH_RAW(on, cuDeviceGetDefaultMemPool, &pool, device);
  BENCH_RAW(on, cuMemPoolSetAttribute, pool, RN_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

static void pair_rows(const bench *on) {
  char name[64], size_name[16];
  pairs self = {
      on, {.struct_size = sizeof self.desc}, .count = 5000, .raw_count = on->quick ? 8 : 500};
  bench_row row = {name,
                   "cuMemAllocAsync, memory kept",
                   BENCH_SPEEDUP,
                   10,
                   .rein = rein_pairs,
                   .baseline = raw_device_pairs,
                   .state = &self,
                   .rounds = 41};
  make_driver_pool_keep_memory(on);
  for (self.size = 256; self.size <= 64 * RN_MIB; self.size *= 64) {
    rn_format(name, sizeof name, "alloc + release, %s", bench_size_name(self.size, size_name));
    compare_pairs(&row);
  }

  self.size = RN_MIB;
  threaded_row(&self);
  queued_work_row(on);

  self.desc.kind = REIN_MEMORY_PINNED;
  self.size = 4 * RN_MIB;
  self.raw_count = 4;
  compare_pairs(&(bench_row){"pinned alloc + release, 4 MiB", "cuMemHostAlloc", BENCH_SPEEDUP, 1000,
                             .rein = rein_pairs, .baseline = raw_pinned_pairs, .state = &self,
                             .rounds = 15});
}

/* A set of live buffers in which one, chosen at random, is replaced at each step. */
typedef struct churn {
  rein_context context;
  rein_stream stream;
  rein_buffer *buffers;
  size_t count, largest;
  unsigned short seed[3];
  bool touch; /* queue work on each buffer, so that its release has to respect stream order */
} churn;

/* Sizes are spread evenly over the powers of two from 256 bytes up. */
static void replace(churn *self, size_t index) {
  size_t size = (size_t)(256 * pow((double)self->largest / 256, erand48(self->seed)));
  BENCH_OK(rein_buffer_release(&self->buffers[index]));
  BENCH_OK(rein_buffer_create(self->stream, size, NULL, &self->buffers[index]));
  if (self->touch) BENCH_OK(rein_fill(self->stream, self->buffers[index], 0, "x", 1, 1));
}

static void replace_some(churn *self, size_t steps, size_t among) {
  for (size_t i = 0; i < steps; i++)
    replace(self, (size_t)nrand48(self->seed) % among);
}

/* In a context of its own, so that the pool holds nothing else. */
static churn churn_begin(const bench *on, size_t count, size_t largest, bool touch) {
  churn self = {.buffers = bench_alloc(count * sizeof(rein_buffer)),
                .count = count,
                .largest = largest,
                .seed = {1, 2, 3},
                .touch = touch};
  BENCH_OK(rein_context_create(on->device, 0, &self.context));
  BENCH_OK(rein_pool_set_caching(self.context, true));
  BENCH_OK(rein_stream_create(self.context, NULL, &self.stream));
  for (size_t i = 0; i < count; i++)
    replace(&self, i);
  return self;
}

typedef struct range {
  uint64_t start;
  size_t size;
} range;

static int by_start(const void *left, const void *right) {
  uint64_t a = ((const range *)left)->start, b = ((const range *)right)->start;
  return (a > b) - (a < b);
}

/* A pool could look small and fast by giving the same memory out twice. */
static void check_no_overlap(const churn *self) {
  range *ranges = bench_alloc(self->count * sizeof *ranges);
  for (size_t i = 0; i < self->count; i++) {
    BENCH_OK(rein_buffer_raw(self->buffers[i], &ranges[i].start));
    BENCH_OK(rein_buffer_size(self->buffers[i], &ranges[i].size));
  }
  qsort(ranges, self->count, sizeof *ranges, by_start);
  for (size_t i = 1; i < self->count; i++)
    BENCH_CHECK(ranges[i - 1].start + ranges[i - 1].size <= ranges[i].start);
  free(ranges);
}

static void churn_end(churn *self) {
  check_no_overlap(self);
  for (size_t i = 0; i < self->count; i++)
    BENCH_OK(rein_buffer_release(&self->buffers[i]));
  BENCH_OK(rein_stream_release(&self->stream));
  BENCH_OK(rein_context_release(&self->context));
  free(self->buffers);
}

static void trace_row(const bench *on) {
  churn self = churn_begin(on, 1000, on->quick ? 4 * RN_MIB : 64 * RN_MIB, true);
  /* Most steps replace one of a few short-lived buffers; the others live a hundred times longer. */
  for (unsigned i = 0; i < (on->quick ? 500 : 10000); i++) {
    replace_some(&self, 9, self.count / 10);
    replace_some(&self, 1, self.count);
  }
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  BENCH_OK(rein_pool_get_stats(self.context, REIN_MEMORY_DEVICE, &stats));
  bench_figure held = {(double)stats.peak_held_bytes, 0}, live = {(double)stats.peak_live_bytes, 0};
  bench_report(
      &(bench_row){"memory held, mixed trace", "peak of live bytes", BENCH_COST, .target = 1.25},
      BENCH_BYTES, held, live, held.median / live.median);
  churn_end(&self);
}

#define FEW_BUFFERS 1000

static double churn_round(churn *self) {
  const size_t steps = 20000;
  double start = bench_seconds();
  replace_some(self, steps, self->count);
  return (bench_seconds() - start) / (double)steps;
}

static double many_live(void *state) {
  return churn_round((churn *)state);
}

static double few_live(void *state) {
  return churn_round((churn *)state + 1);
}

static void scaling_row(const bench *on) {
  churn both[] = {churn_begin(on, 100 * FEW_BUFFERS, 16 * RN_KIB, false),
                  churn_begin(on, FEW_BUFFERS, 16 * RN_KIB, false)};
  replace_some(both, both->count, both->count); /* to leave holes all over its heap */
  bench_compare(on, &(bench_row){"mixed sizes, 100,000 live buffers", "the same with 1,000 live",
                                 BENCH_COST, .rein = many_live, .baseline = few_live, .state = both,
                                 .rounds = 21});
  churn_end(&both[0]);
  churn_end(&both[1]);
}

void bench_memory(const bench *on) {
  rein_pool_stats before = REIN_POOL_STATS_INIT;
  BENCH_OK(rein_pool_get_stats(on->context, REIN_MEMORY_DEVICE, &before));
  BENCH_OK(rein_pool_set_caching(on->context, true));
  pair_rows(on);
  BENCH_OK(rein_pool_set_caching(on->context, before.caching));
  trace_row(on);
  scaling_row(on);
}
