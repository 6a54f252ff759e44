#include "counter.h"

#define PARAMS "(.param .f32 a, .param .u64 total, .param .u64 unused, .param .u32 step)"

static const char ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n"
                          ".visible .entry count" PARAMS " {\n"
                          "  .reg .u64 %address;\n  .reg .u32 %step;\n"
                          "  ld.param.u64 %address, [total];\n  ld.param.u32 %step, [step];\n"
                          "  red.global.add.u32 [%address], %step;\n  ret;\n}\n";

bench_counter bench_counter_create(const bench *on) {
  REIN_SCOPED(rein_module, module);
  bench_counter counter;
  const uint32_t zero = 0;
  void *raw;
  uint64_t address;
  BENCH_OK(rein_module_load_ptx(on->context, ptx, &module));
  BENCH_OK(rein_module_function(module, "count", &counter.kernel));
  BENCH_OK(rein_buffer_create(on->stream, sizeof zero, NULL, &counter.total));
  BENCH_OK(rein_buffer_create(on->stream, sizeof zero, NULL, &counter.unused));
  BENCH_OK(rein_upload(on->stream, counter.total, 0, &zero, sizeof zero));
  BENCH_OK(rein_stream_synchronize(on->stream));
  BENCH_OK(rein_function_raw(counter.kernel, &raw));
  BENCH_OK(rein_buffer_raw(counter.total, &address));
  counter.raw_kernel = raw;
  counter.raw_total = address;
  return counter;
}

void bench_counter_launch(const bench_counter *counter, rein_stream stream, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    BENCH_OK(rein_launch(stream, counter->kernel,
                         REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)),
                         REIN_ARGS(2.0F, counter->total, counter->unused, 1)));
}

void bench_counter_launch_raw(const bench *on, const bench_counter *counter, rn_cu_stream stream,
                              unsigned count) {
  float a = 2;
  int step = 1;
  rn_cu_address total = counter->raw_total;
  void *params[] = {&a, &total, &total, &step};
  rn_cu_launch_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}, .stream = stream};
  for (unsigned i = 0; i < count; i++)
    BENCH_RAW(on, cuLaunchKernelEx, &config, counter->raw_kernel, params, NULL);
}

void bench_counter_finish(const bench *on, bench_counter *counter, uint64_t launches) {
  uint32_t total;
  BENCH_OK(rein_context_synchronize(on->context));
  BENCH_OK(rein_download(on->stream, &total, counter->total, 0, sizeof total));
  BENCH_CHECK(total == (uint32_t)launches);
  BENCH_OK(rein_function_release(&counter->kernel));
  BENCH_OK(rein_buffer_release(&counter->total));
  BENCH_OK(rein_buffer_release(&counter->unused));
}
