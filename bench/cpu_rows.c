/* The CPU device against scalar C, across cores, and as its input grows. It is measured whichever
 * device the other groups use. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "base/text.h"
#include "bench.h"
#include "compile/common/jobs.h"
#include "cpu_kernels.inc"
#include "cpu_program.h"
#include "cpu_scalar.h"

#define ROUNDS 9
#define MOST_KERNEL_COST 6
#define SLICE 1024 /* words */

typedef enum shape { BY_ELEMENT, BY_TILE, BY_64_ROWS, FOUR_BLOCKS } shape;

typedef struct kernel {
  const char *name, *ptx;
  scalar_fn *scalar;
  size_t n; /* words of input */
  shape shape;
  unsigned block, shared_bytes;
  bool is_float;
} kernel;

#define KERNEL(name) #name, name##_ptx, scalar_##name
static const kernel kernels[] = {
    {KERNEL(saxpy), 1 << 22, BY_ELEMENT, 256, 0, true},
    {KERNEL(collatz), 1 << 16, BY_ELEMENT, 256, 0, false},
    {KERNEL(block_reduce), 1 << 22, BY_ELEMENT, 256, 1024, false},
    {KERNEL(tiled_matmul), 1 << 18, BY_TILE, 16, 0, true},
    {KERNEL(histogram), 1 << 21, FOUR_BLOCKS, 256, 0, false},
    {KERNEL(bitonic_sort), 1 << 18, BY_ELEMENT, 1024, 0, false},
    {KERNEL(warp_scan), 1 << 22, BY_ELEMENT, 256, 0, false},
    {KERNEL(float_math), 1 << 18, BY_ELEMENT, 256, 0, true},
};

/* Its arithmetic is a tensor core's, digit for digit, so it is no part of their mean. */
static const kernel tensor = {KERNEL(tensor_product), 1 << 18, BY_64_ROWS, 512, 0, true};

typedef struct cpu {
  const bench *on;
  rein_context context;
  rein_stream stream;
} cpu;

typedef struct trial {
  const cpu *device;
  const kernel *kernel;
  size_t n;
  uint32_t *input, *expected;
  rein_buffer in, out;
  rein_function function;
} trial;

static size_t size_of(const cpu *device, const kernel *k, size_t scale) {
  return device->on->quick ? RN_MAX(k->n / 64, 4096) : k->n * scale;
}

static trial prepare(const cpu *device, const kernel *k, size_t n) {
  REIN_SCOPED(rein_module, module);
  trial t = {device, k, n, .input = bench_alloc(4 * n), .expected = bench_alloc(4 * n)};
  uint64_t state = 1;
  for (size_t i = 0; i < n; i++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    t.input[i] = (uint32_t)(state >> 32);
  }
  BENCH_OK(rein_module_load_ptx(device->context, k->ptx, &module));
  BENCH_OK(rein_module_function(module, k->name, &t.function));
  BENCH_OK(rein_buffer_create(device->stream, 4 * n, NULL, &t.in));
  BENCH_OK(rein_buffer_create(device->stream, 4 * n, NULL, &t.out));
  BENCH_OK(rein_upload(device->stream, t.in, 0, t.input, 4 * n));
  BENCH_OK(rein_upload(device->stream, t.out, 0, t.expected, 4 * n));
  return t;
}

/* Erases both outputs, has each side make its own once more, and compares them. */
static void check(trial *t, bench_round *on_device, bench_round *on_host) {
  uint32_t *got = bench_alloc(4 * t->n);
  memset(t->expected, 0, 4 * t->n);
  BENCH_OK(rein_fill(t->device->stream, t->out, 0, "", 1, 4 * t->n));
  on_device(t);
  on_host(t);
  BENCH_OK(rein_download(t->device->stream, got, t->out, 0, 4 * t->n));
  for (size_t i = 0; i < t->n; i++) {
    float ours, theirs;
    memcpy(&ours, &got[i], sizeof ours);
    memcpy(&theirs, &t->expected[i], sizeof theirs);
    BENCH_CHECK(t->kernel->is_float ? fabsf(ours - theirs) <= 1e-5F * fabsf(theirs)
                                    : got[i] == t->expected[i]);
  }
  free(got);
}

static void release_trial(trial *t) {
  rein_function_release(&t->function);
  rein_buffer_release(&t->in);
  rein_buffer_release(&t->out);
  free(t->input);
  free(t->expected);
}

static double run_kernel(const trial *t, const char *threads) {
  static const uint32_t empty_bins[256];
  const kernel *k = t->kernel;
  rein_stream stream = t->device->stream;
  rein_dim grid = REIN_DIM(k->shape == FOUR_BLOCKS ? 4 : t->n / k->block),
           block = REIN_DIM(k->block);
  if (k->shape == BY_64_ROWS) grid = REIN_DIM(t->n / 64 / 64);
  if (k->shape == BY_TILE) {
    grid = REIN_DIM(4, t->n / 64 / k->block);
    block = REIN_DIM(k->block, k->block);
  }
  BENCH_OK(rein_upload(stream, t->out, 0, empty_bins, sizeof empty_bins));
  BENCH_OK(rein_stream_synchronize(stream));
  BENCH_CHECK(setenv("REIN_CPU_THREADS", threads, 1) == 0);
  double start = bench_seconds();
  BENCH_OK(rein_launch(stream, t->function,
                       REIN_LAUNCH(.grid = grid, .block = block, .shared_bytes = k->shared_bytes),
                       REIN_ARGS(t->in, t->out, (int)t->n)));
  BENCH_OK(rein_stream_synchronize(stream));
  return bench_seconds() - start;
}

static double on_one_thread(void *state) {
  return run_kernel(state, "1");
}

static double on_every_core(void *state) {
  return run_kernel(state, "");
}

static double in_scalar_c(void *state) {
  const trial *t = state;
  double start = bench_seconds();
  t->kernel->scalar(t->input, t->expected, t->n);
  return bench_seconds() - start;
}

/* The geometric mean of rows that each compare one kernel. Its times are those of one more round.
 */
static void compare_kernels(const cpu *device, const char *title, size_t scale, bench_row row) {
  double target = row.target, ratios = 0, ours = 0, theirs = 0, count = 0; /* logarithms */
  char name[64];
  row.name = name;
  row.target = row.goal == BENCH_COST ? MOST_KERNEL_COST : 0;
  for (const kernel *k = kernels; k < kernels + RN_COUNT(kernels); k++) {
    if (row.goal == BENCH_SPEEDUP && k->shape == FOUR_BLOCKS) continue;
    trial t = prepare(device, k, size_of(device, k, scale));
    rn_format(name, sizeof name, "cpu %s, %s", k->name, title);
    row.state = &t;
    ratios += log(bench_compare(device->on, &row));
    ours += log(row.rein(&t));
    theirs += log(row.baseline(&t));
    count++;
    check(&t, row.rein, in_scalar_c);
    if (row.baseline != in_scalar_c) check(&t, row.baseline, in_scalar_c);
    release_trial(&t);
  }
  rn_format(name, sizeof name, "cpu geometric mean, %s", title);
  row.target = target;
  bench_report(&row, BENCH_SECONDS, (bench_figure){exp(ours / count), 0},
               (bench_figure){exp(theirs / count), 0}, exp(ratios / count));
}

static void compare_tensor_product(const cpu *device) {
  trial t = prepare(device, &tensor, size_of(device, &tensor, 1));
  bench_compare(device->on,
                &(bench_row){"cpu tensor_product, 1 thread", "scalar C", BENCH_COST,
                             MOST_KERNEL_COST, 0, on_one_thread, in_scalar_c, &t, ROUNDS});
  check(&t, on_one_thread, in_scalar_c);
  release_trial(&t);
}

static rein_status run_slice(void *state, size_t index) {
  const trial *t = state;
  t->kernel->scalar(t->input + index * SLICE, t->expected + index * SLICE, SLICE);
  return REIN_OK;
}

static double in_scalar_c_on_every_core(void *state) {
  trial *t = state;
  double start = bench_seconds();
  BENCH_OK(rn_jobs_run(t->n / SLICE, 0, run_slice, t));
  return bench_seconds() - start;
}

/* What the host gives to code that shares nothing: virtual cores are often halves of real ones. */
static void compare_scalar_scaling(const cpu *device, size_t scale) {
  const kernel *collatz = kernels;
  while (collatz->scalar != scalar_collatz)
    collatz++;
  trial t = prepare(device, collatz, size_of(device, collatz, scale));
  bench_compare(device->on, &(bench_row){"scalar C collatz, all cores", "1 thread", BENCH_SPEEDUP,
                                         .rein = in_scalar_c_on_every_core, .baseline = in_scalar_c,
                                         .state = &t, .rounds = 3});
  check(&t, on_every_core, in_scalar_c_on_every_core);
  check(&t, on_every_core, in_scalar_c);
  release_trial(&t);
}

typedef struct loading {
  const cpu *device;
  rn_text small, large;
} loading;

static void write_long_kernel(rn_text *text, unsigned steps) {
  rn_text_printf(
      text,
      ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 p) {\n"
      ".reg .b64 %%a; .reg .b32 %%r<%u>; .reg .pred %%p<%u>;\nld.param.u64 %%a, [p];\n",
      steps + 1, steps);
  for (unsigned i = 0; i < steps; i++)
    rn_text_printf(text,
                   "L%u: ld.global.u32 %%r%u, [%%a+%u];\nmad.lo.u32 %%r%u, %%r%u, %u, %%r%u;\n"
                   "setp.eq.u32 %%p%u, %%r%u, 0;\n@%%p%u bra L%u;\n",
                   i, i, 4 * i, i + 1, i, i % 1000, i / 2, i, i + 1, i, i / 2);
  rn_text_printf(text, "}\n");
  BENCH_CHECK(!text->failed);
}

static double load_each_byte(const cpu *device, const rn_text *text) {
  REIN_SCOPED(rein_module, module);
  double start = bench_seconds();
  BENCH_OK(rein_module_load_ptx(device->context, text->data, &module));
  return (bench_seconds() - start) / (double)text->size;
}

static double load_large(void *state) {
  const loading *l = state;
  return load_each_byte(l->device, &l->large);
}

static double load_small(void *state) {
  const loading *l = state;
  return load_each_byte(l->device, &l->small);
}

/* The kernel stores nothing, so this adds a store of its last register, and runs it. */
static void check_long_kernel(const cpu *device, const rn_text *text, unsigned steps) {
  RN_AT_EXIT(rn_text_free) rn_text storing = {0};
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, function);
  REIN_SCOPED(rein_buffer, buffer);
  rn_text_append(&storing, text->data, text->size - strlen("}\n"));
  rn_text_printf(&storing, "st.global.u32 [%%a], %%r%u;\n}\n", steps);
  BENCH_CHECK(!storing.failed);
  uint32_t *words = bench_alloc(steps * sizeof *words), last = steps - 1, got;
  for (uint32_t i = 0; i < steps; i++)
    words[i] = i + 1;
  BENCH_OK(rein_module_load_ptx(device->context, storing.data, &module));
  BENCH_OK(rein_module_function(module, "k", &function));
  BENCH_OK(rein_buffer_create_from(device->stream, words, steps * sizeof *words, NULL, &buffer));
  BENCH_OK(rein_launch(device->stream, function,
                       REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(1)), REIN_ARGS(buffer)));
  BENCH_OK(rein_download(device->stream, &got, buffer, 0, sizeof got));
  BENCH_CHECK(got == words[last] * (last % 1000) + words[last / 2]);
  free(words);
}

static void compare_loading(const cpu *device) {
  loading l = {.device = device};
  unsigned steps = device->on->quick ? 100 : 4000;
  write_long_kernel(&l.small, steps);
  write_long_kernel(&l.large, 16 * steps);
  bench_compare(device->on, &(bench_row){"cpu load, each byte of PTX", "a kernel 16 times shorter",
                                         BENCH_COST, 2, 0, load_large, load_small, &l, 3});
  check_long_kernel(device, &l.small, steps);
  check_long_kernel(device, &l.large, 16 * steps);
  rn_text_free(&l.small);
  rn_text_free(&l.large);
}

/* The process's peak of resident memory while a grid runs, or 0 if the system does not say. */
static double peak_bytes(const cpu *device, rein_function function, uint64_t blocks) {
  FILE *reset = fopen("/proc/self/clear_refs", "w");
  if (!reset || (fputs("5", reset) < 0) + fclose(reset) != 0) return 0;
  BENCH_OK(rein_launch(device->stream, function,
                       REIN_LAUNCH(.grid = REIN_DIM(blocks), .block = REIN_DIM(1024)),
                       REIN_NO_ARGS));
  BENCH_OK(rein_stream_synchronize(device->stream));
  FILE *status = fopen("/proc/self/status", "r");
  double kib = 0;
  for (char line[256]; status && fgets(line, sizeof line, status);)
    if (strncmp(line, "VmHWM:", 6) == 0) kib = strtod(line + 6, NULL);
  if (status) fclose(status);
  return 1024 * kib;
}

static void compare_memory(const cpu *device) {
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, function);
  BENCH_OK(
      rein_module_load_ptx(device->context,
                           ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() {\n"
                           ".shared .b32 s[8192]; .reg .b32 %r; mov.u32 %r, %ctaid.x;\n"
                           "st.shared.u32 [s], %r; bar.sync 0; }",
                           &module));
  BENCH_OK(rein_module_function(module, "k", &function));
  uint64_t blocks = device->on->quick ? 16 : 1000;
  peak_bytes(device, function, 100 * blocks); /* so that every thread has had a block */
  double small = peak_bytes(device, function, blocks),
         large = peak_bytes(device, function, 1000 * blocks);
  if (small > 0)
    bench_report(&(bench_row){"cpu peak memory of a grid", "1,000 times fewer blocks", BENCH_COST,
                              .target = 1.05},
                 BENCH_BYTES, (bench_figure){large, 0}, (bench_figure){small, 0}, large / small);
}

static bool has_fma(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

void bench_cpu(const bench *on) {
  cpu device = {.on = on};
  rein_device found;
  BENCH_OK(rein_device_find("cpu", &found));
  BENCH_OK(rein_context_create(found, REIN_CONTEXT_SCHEDULE_BLOCKING_SYNC, &device.context));
  BENCH_OK(rein_stream_create(device.context, NULL, &device.stream));
  unsigned cores = rn_cpu_allowance();
  compare_memory(&device);
  if (has_fma()) {
    compare_kernels(&device, "1 thread", 1,
                    (bench_row){.against = "scalar C",
                                .goal = BENCH_COST,
                                .target = 1.7,
                                .rein = on_one_thread,
                                .baseline = in_scalar_c,
                                .rounds = ROUNDS});
    compare_tensor_product(&device);
    compare_kernels(&device, "all cores", RN_MIN(cores, 8),
                    (bench_row){.against = "1 thread",
                                .goal = BENCH_SPEEDUP,
                                .target = cores >= 16 ? 10 : 0,
                                .rein = on_every_core,
                                .baseline = on_one_thread,
                                .rounds = 3});
    compare_scalar_scaling(&device, RN_MIN(cores, 8));
  }
  if (!on->quick) bench_thrust_sort(thrust_sort_cu); /* which is slow to compile */
  compare_loading(&device);
  rein_stream_release(&device.stream);
  rein_context_release(&device.context);
}
