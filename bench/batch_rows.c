/* Batched streams, on steps of dependent kernels whose arguments all change. */
#include <stdlib.h>

#include "base/text.h"
#include "bench.h"

enum { STEP = 256, KERNELS = 8, LAYER = 6, THREADS = 256, MOST_BLOCKS = 128 };

/* out[i] = in[i] * (2 * K + 3) + amount, after `ns` nanoseconds. */
static const char kernel_format[] =
    ".visible .entry k%u(.param .u64 out, .param .u64 in, .param .u32 amount, .param .u32 ns) {\n"
    "  .reg .b64 %%to, %%from, %%offset, %%now, %%end;\n"
    "  .reg .b32 %%a, %%i, %%n, %%t, %%v;\n"
    "  .reg .pred %%p;\n"
    "  ld.param.u32 %%end, [ns]; setp.eq.u64 %%p, %%end, 0; @%%p bra work;\n"
    "  mov.u64 %%now, %%globaltimer; add.u64 %%end, %%end, %%now;\n"
    "spin:\n"
    "  mov.u64 %%now, %%globaltimer; setp.lt.u64 %%p, %%now, %%end; @%%p bra spin;\n"
    "work:\n"
    "  ld.param.u64 %%to, [out]; ld.param.u64 %%from, [in]; ld.param.u32 %%a, [amount];\n"
    "  mov.u32 %%i, %%ctaid.x; mov.u32 %%n, %%ntid.x; mov.u32 %%t, %%tid.x;\n"
    "  mad.lo.u32 %%i, %%i, %%n, %%t; mul.wide.u32 %%offset, %%i, 4;\n"
    "  add.u64 %%to, %%to, %%offset; add.u64 %%from, %%from, %%offset;\n"
    "  ld.global.u32 %%v, [%%from]; mad.lo.u32 %%v, %%v, %u, %%a; st.global.u32 [%%to], %%v; ret;\n"
    "}\n";

typedef struct workload {
  unsigned length, blocks, ns;
  bool overlaps, never_repeats, times_host;
} workload;

typedef struct steps {
  const bench *on;
  rein_stream stream;
  rn_cu_stream raw_stream;
  rein_function kernels[2][KERNELS]; /* as they are, and with overlapped starts */
  rn_cu_function raw_kernels[KERNELS];
  rein_buffer words[2];
  rn_cu_address raw_words[2];

  workload load;
  unsigned short seed[3];
  uint32_t serial;
  struct {
    unsigned kernel;
    uint32_t amount;
  } plan[STEP];
} steps;

/* A step goes through a few kernels again and again, as through a model's layers. The buffers
 * change places in each step, so no argument but the last is as it was. */
static void plan_step(steps *self) {
  self->serial++;
  for (unsigned i = 0; i < self->load.length; i++) {
    self->plan[i].kernel =
        self->load.never_repeats ? (unsigned)nrand48(self->seed) % KERNELS : i % LAYER;
    self->plan[i].amount = self->serial * STEP + i;
  }
  const uint32_t first = self->serial;
  BENCH_OK(rein_fill(self->on->stream, self->words[self->serial % 2], 0, &first, sizeof first,
                     sizeof first * THREADS * self->load.blocks));
  BENCH_OK(rein_stream_synchronize(self->on->stream));
}

static void check_step(const steps *self) {
  static uint32_t found[THREADS * MOST_BLOCKS];
  size_t count = (size_t)THREADS * self->load.blocks;
  uint32_t wanted = self->serial;
  for (unsigned i = 0; i < self->load.length; i++)
    wanted = wanted * (2 * self->plan[i].kernel + 3) + self->plan[i].amount;
  BENCH_OK(rein_download(self->on->stream, found,
                         self->words[(self->serial + self->load.length) % 2], 0,
                         count * sizeof *found));
  for (size_t i = 0; i < count; i++)
    BENCH_CHECK(found[i] == wanted);
}

static double finish_step(const steps *self, double start, double queued) {
  double seconds = (self->load.times_host ? queued : bench_seconds()) - start;
  check_step(self);
  return seconds / self->load.length;
}

static double rein_step(void *state) {
  steps *self = state;
  const workload *load = &self->load;
  plan_step(self);
  double start = bench_seconds();
  for (unsigned i = 0; i < load->length; i++) {
    unsigned from = (self->serial + i) % 2;
    BENCH_OK(rein_launch(
        self->stream, self->kernels[load->overlaps][self->plan[i].kernel],
        REIN_LAUNCH(.grid = REIN_DIM(load->blocks), .block = REIN_DIM(THREADS)),
        REIN_ARGS(self->words[1 - from], self->words[from], self->plan[i].amount, load->ns)));
  }
  if (load->times_host) BENCH_OK(rein_stream_flush(self->stream));
  double queued = bench_seconds();
  BENCH_OK(rein_stream_synchronize(self->stream));
  return finish_step(self, start, queued);
}

static double raw_step(void *state) {
  steps *self = state;
  workload *load = &self->load;
  plan_step(self);
  const rn_cu_launch_config config = {
      .grid = {load->blocks, 1, 1}, .block = {THREADS, 1, 1}, .stream = self->raw_stream};
  double start = bench_seconds();
  for (unsigned i = 0; i < load->length; i++) {
    unsigned from = (self->serial + i) % 2;
    void *params[] = {&self->raw_words[1 - from], &self->raw_words[from], &self->plan[i].amount,
                      &load->ns};
    BENCH_RAW(self->on, cuLaunchKernelEx, &config, self->raw_kernels[self->plan[i].kernel], params,
              NULL);
  }
  double queued = bench_seconds();
  BENCH_RAW(self->on, cuStreamSynchronize, self->raw_stream);
  return finish_step(self, start, queued);
}

static void load_kernels(steps *self, uint32_t overlaps) {
  REIN_SCOPED(rein_module, module);
  RN_AT_EXIT(rn_text_free) rn_text ptx = {0};
  rn_text_printf(&ptx, ".version 7.0\n.target sm_70\n.address_size 64\n");
  for (unsigned i = 0; i < KERNELS; i++)
    rn_text_printf(&ptx, kernel_format, i, 2 * i + 3);
  BENCH_OK(rein_module_load(self->on->context, ptx.data, ptx.size,
                            REIN_JIT(.overlap_starts = overlaps), &module));
  for (unsigned i = 0; i < KERNELS; i++) {
    void *raw;
    BENCH_OK(rein_module_function(module, (char[]){'k', (char)('0' + i), 0},
                                  &self->kernels[overlaps][i]));
    BENCH_OK(rein_function_raw(self->kernels[overlaps][i], &raw));
    if (!overlaps) self->raw_kernels[i] = raw;
  }
}

static const struct {
  const char *name;
  bench_goal goal;
  double target;
  workload load;
} rows[] = {
    {"batched, host time for a launch", BENCH_SPEEDUP, 5, {STEP, 8, .times_host = true}},
    {"batched, 8 blocks", BENCH_SPEEDUP, 2.6, {STEP, 8, .overlaps = false}},
    {"batched, 8 blocks, overlapped", BENCH_SPEEDUP, 3.8, {STEP, 8, .overlaps = true}},
    {"batched, 128 blocks", BENCH_SPEEDUP, 2, {STEP, MOST_BLOCKS, .overlaps = false}},
    {"batched, 128 blocks, overlapped", BENCH_SPEEDUP, 2.8, {STEP, MOST_BLOCKS, .overlaps = true}},
    {"batched, kernels of 30 us", BENCH_SPEEDUP, 1, {STEP, MOST_BLOCKS, .ns = 30000}},
    {"batched, never repeating", BENCH_COST, 1.1, {STEP, 8, .never_repeats = true}},
    {"batched, one launch and a wait", BENCH_COST, 1.1, {1, 8, .overlaps = false}},
};

void bench_batch(const bench *on) {
  steps self = {.on = on, .seed = {1, 2, 3}};
  BENCH_OK(rein_stream_create(on->context,
                              REIN_STREAM(.flags = REIN_STREAM_BATCHED | REIN_STREAM_NON_BLOCKING),
                              &self.stream));
  self.raw_stream = bench_raw_stream(self.stream);
  for (uint32_t i = 0; i < 2; i++) {
    uint64_t address;
    load_kernels(&self, i);
    BENCH_OK(rein_buffer_create(on->stream, sizeof(uint32_t) * THREADS * MOST_BLOCKS, NULL,
                                &self.words[i]));
    BENCH_OK(rein_buffer_raw(self.words[i], &address));
    self.raw_words[i] = address;
  }
  for (size_t i = 0; i < RN_COUNT(rows); i++) {
    self.load = rows[i].load;
    if (on->quick) self.load.blocks = 1;
    bench_compare(on, &(bench_row){rows[i].name, "cuLaunchKernelEx", rows[i].goal, rows[i].target,
                                   .rein = rein_step, .baseline = raw_step, .state = &self,
                                   .rounds = self.load.length == 1 ? 1001
                                             : self.load.ns        ? 21
                                                                   : 101});
  }
  for (size_t i = 0; i < 2; i++) {
    for (size_t k = 0; k < KERNELS; k++)
      BENCH_OK(rein_function_release(&self.kernels[i][k]));
    BENCH_OK(rein_buffer_release(&self.words[i]));
  }
  BENCH_OK(rein_stream_release(&self.stream));
}
