/* Uploads and downloads of pageable memory, each timed until its data has arrived. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "bench.h"

typedef struct transfers {
  const bench *on;
  rein_buffer buffer;
  rn_cu_address address;
  char *source, *destination; /* pageable */
  void *pinned;
  size_t size;
  bool upload;
} transfers;

/* Small copies are queued several at a time, so that the wait does not hide their own cost. */
static unsigned copies_in_round(const transfers *self) {
  return (unsigned)RN_MIN(RN_MAX(4 * RN_MIB / self->size, 1), 32);
}

static double rein_round(void *state) {
  const transfers *self = state;
  rein_stream stream = self->on->stream;
  unsigned count = copies_in_round(self);
  double start = bench_seconds();
  for (unsigned i = 0; i < count; i++)
    BENCH_OK(self->upload ? rein_upload(stream, self->buffer, 0, self->source, self->size)
                          : rein_download(stream, self->destination, self->buffer, 0, self->size));
  if (self->upload) BENCH_OK(rein_stream_synchronize(stream));
  return (bench_seconds() - start) / count;
}

static double raw_round(const transfers *self, void *host) {
  const bench *on = self->on;
  unsigned count = copies_in_round(self);
  double start = bench_seconds();
  for (unsigned i = 0; i < count; i++) {
    if (self->upload)
      BENCH_RAW(on, cuMemcpyHtoDAsync, self->address, host, self->size, on->raw_stream);
    else
      BENCH_RAW(on, cuMemcpyDtoHAsync, host, self->address, self->size, on->raw_stream);
    if (!self->upload || i + 1 == count) BENCH_RAW(on, cuStreamSynchronize, on->raw_stream);
  }
  return (bench_seconds() - start) / count;
}

static double pageable_round(void *state) {
  const transfers *self = state;
  return raw_round(self, self->upload ? self->source : self->destination);
}

static double pinned_round(void *state) {
  const transfers *self = state;
  return raw_round(self, self->pinned);
}

/* Each check erases where one side's copies go, runs that side once more, and looks there. */
static void check_rein(transfers *self) {
  rein_stream stream = self->on->stream;
  memset(self->destination, 0, self->size);
  if (self->upload) BENCH_OK(rein_fill(stream, self->buffer, 0, "", 1, self->size));
  rein_round(self);
  if (self->upload) BENCH_OK(rein_download(stream, self->destination, self->buffer, 0, self->size));
  BENCH_CHECK(memcmp(self->destination, self->source, self->size) == 0);
}

static void check_baseline(transfers *self, bench_round *round) {
  const bench *on = self->on;
  void *arrived = !self->upload && round == pinned_round ? self->pinned : self->destination;
  memset(arrived, 0, self->size);
  bench_push_context(on);
  if (self->upload) {
    BENCH_RAW(on, cuMemcpyHtoDAsync, self->address, arrived, self->size, on->raw_stream);
    BENCH_RAW(on, cuStreamSynchronize, on->raw_stream);
  }
  round(self);
  if (self->upload) {
    BENCH_RAW(on, cuMemcpyDtoHAsync, arrived, self->address, self->size, on->raw_stream);
    BENCH_RAW(on, cuStreamSynchronize, on->raw_stream);
  }
  bench_pop_context(on);
  BENCH_CHECK(memcmp(arrived, self->source, self->size) == 0);
}

static void compare(transfers *self, bench_row row, const char *suffix) {
  char name[64], size_name[16];
  rn_format(name, sizeof name, "%s %s%s", self->upload ? "upload" : "download",
            bench_size_name(self->size, size_name), suffix);
  row.name = name;
  row.bytes = self->size >= RN_MIB ? (double)self->size : 0;
  row.rein = rein_round;
  row.state = self;
  row.rounds = self->size > 64 * RN_MIB ? 7 : self->size > 64 * RN_KIB ? 31 : 201;
  bench_compare(self->on, &row);
  check_rein(self);
  check_baseline(self, row.baseline);
}

static void compare_all_sizes(transfers *self, size_t largest) {
  for (self->size = 4; self->size <= largest; self->size *= 4) {
    bool is_headline = self->size == 16 * RN_MIB;
    bench_row row = {.against = "the driver's pageable copy",
                     is_headline ? BENCH_SPEEDUP : BENCH_COST,
                     is_headline ? 3 : 1.05,
                     .baseline = pageable_round};
    compare(self, row, "");
  }
  self->size = largest;
  compare(self,
          (bench_row){
              .against = "a copy of pinned memory", BENCH_SPEEDUP, 0.7, .baseline = pinned_round},
          ", of bus speed");
}

void bench_transfer(const bench *on) {
  size_t largest = on->quick ? 16 * RN_MIB : RN_GIB;
  transfers self = {on, .source = bench_alloc(largest), .destination = bench_alloc(largest)};
  for (uint64_t i = 0; i < largest / sizeof i; i++)
    ((uint64_t *)(void *)self.source)[i] = i * 0x9e3779b97f4a7c15U + 1;
  BENCH_OK(rein_buffer_create(on->stream, largest, NULL, &self.buffer));
  bench_push_context(on);
  BENCH_RAW(on, cuMemAlloc, &self.address, largest);
  BENCH_RAW(on, cuMemHostAlloc, &self.pinned, largest, 0);
  bench_pop_context(on);
  memcpy(self.pinned, self.source, largest);

  self.upload = true;
  compare_all_sizes(&self, largest);
  self.upload = false; /* the uploads have left the source on the device, on both sides */
  compare_all_sizes(&self, largest);

  bench_push_context(on);
  BENCH_RAW(on, cuMemFree, self.address);
  BENCH_RAW(on, cuMemFreeHost, self.pinned);
  bench_pop_context(on);
  BENCH_OK(rein_buffer_release(&self.buffer));
  free(self.source);
  free(self.destination);
}
