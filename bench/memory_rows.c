/* Allocating and releasing: the time it takes, and the memory that the pool holds. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "bench.h"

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

/* The same number of buffers change in both, so that the host's caches favour neither. */
#define FEW_BUFFERS 1000

static double churn_round(churn *self) {
  const size_t steps = 20000;
  double start = bench_seconds();
  replace_some(self, steps, FEW_BUFFERS);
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
