/* Sources whose time goes on their headers, and one that has none. Each row is against plain NVRTC
 * on one thread, and the code of both sides is run. */
#include <stdlib.h>

#include "child.h"
#include "compile/common/jobs.h"
#include "plain_nvrtc.h"

#define MOST_VARIANTS 128
#define BLOCK_SIZES 16

/* Plain NVRTC takes minutes for all the variants, so it is timed on one in this many. */
#define SAMPLE_STEP 8

/* A block scans BLOCK * ITEMS ones, and sums the result. */
static const char heavy[] =
    "#include <cub/block/block_reduce.cuh>\n#include <cub/block/block_scan.cuh>\n"
    "#include <cooperative_groups.h>\n#include <cuda_fp16.h>\n"
    "template <int BLOCK, int ITEMS> __global__ void scan(float *total, float one) {\n"
    "  using Scan = cub::BlockScan<float, BLOCK>;\n  using Reduce = cub::BlockReduce<float, "
    "BLOCK>;\n"
    "  __shared__ typename Scan::TempStorage for_scan;\n"
    "  __shared__ typename Reduce::TempStorage for_reduce;\n"
    "  float items[ITEMS];\n  for (float &item : items) item = __half2float(__float2half(one));\n"
    "  Scan(for_scan).InclusiveSum(items, items);\n  "
    "cooperative_groups::this_thread_block().sync();\n"
    "  float sum = Reduce(for_reduce).Sum(items);\n  if (threadIdx.x == 0) *total = sum;\n}\n";
static const char small[] =
    "template <int BLOCK, int ITEMS> __global__ void scan(float *total, float one) {\n"
    "  for (int i = 1; i <= ITEMS; i++) atomicAdd(total, one * (threadIdx.x * ITEMS + i));\n}\n";

typedef struct variant {
  int block, items;
  char name[32], file[32];
  rn_text text; /* if it has a source of its own */
  rein_image image;
} variant;

static variant variant_at(size_t index) {
  variant made = {.block = 32 * (int)(1 + index % BLOCK_SIZES),
                  .items =
                      1 + (int)((index + index / BLOCK_SIZES) % (MOST_VARIANTS / BLOCK_SIZES))};
  rn_format(made.name, sizeof made.name, "scan<%d, %d>", made.block, made.items);
  rn_format(made.file, sizeof made.file, "scan%zu.cu", index);
  return made;
}

static rein_source own_source(variant *self, const char *common) {
  rn_text_printf(&self->text, "%stemplate __global__ void %s(float *, float);\n", common,
                 self->name);
  return (rein_source){self->file, self->text.data, 0};
}

/* Releases what the variant holds. */
static void check(const bench *on, variant *self) {
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, buffer);
  float total = 0;
  int count = self->block * self->items, expected = count * (count + 1) / 2;
  BENCH_OK(rein_module_load_image(on->context, self->image, &module));
  BENCH_OK(rein_module_function(module, self->name, &kernel));
  BENCH_OK(rein_buffer_create_from(on->stream, &total, sizeof total, NULL, &buffer));
  BENCH_OK(rein_launch(on->stream, kernel,
                       REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(self->block)),
                       REIN_ARGS(buffer, 1.0F)));
  BENCH_OK(rein_download(on->stream, &total, buffer, 0, sizeof total));
  BENCH_CHECK(total == (float)expected);
  BENCH_OK(rein_image_release(&self->image));
  rn_text_free(&self->text);
}

static const char *heavy_text(const bench *on) {
  return on->quick ? small : heavy;
}

static double compile_with_rein(const bench *on, size_t index, const char *text) {
  variant one = variant_at(index);
  rein_source source = own_source(&one, text);
  double start = bench_seconds();
  BENCH_OK(rein_compile(on->context, &source, 1, NULL, NULL, &one.image));
  double seconds = bench_seconds() - start;
  check(on, &one);
  return seconds;
}

static double compile_with_nvrtc(const bench *on, const bench_nvrtc *nvrtc, size_t index,
                                 const char *text) {
  variant one = variant_at(index);
  rein_source source = own_source(&one, text);
  double start = bench_seconds();
  RN_AT_EXIT(rn_bytes_free) rn_bytes code = bench_nvrtc_compile(nvrtc, &source);
  double seconds = bench_seconds() - start;
  BENCH_OK(rein_image_create(code.data, code.size, one.file, &one.image));
  check(on, &one);
  return seconds;
}

static size_t source_count(const bench *on) {
  return on->quick ? 2 : BLOCK_SIZES;
}

/* One call compiles and links them. */
static double build_sources(const bench *on) {
  REIN_SCOPED(rein_image, image);
  variant all[BLOCK_SIZES];
  rein_source sources[BLOCK_SIZES];
  size_t count = source_count(on);
  for (size_t i = 0; i < count; i++) {
    all[i] = variant_at(i);
    sources[i] = own_source(&all[i], heavy_text(on));
  }
  double start = bench_seconds();
  BENCH_OK(rein_compile(on->context, sources, count, NULL, NULL, &image));
  double seconds = bench_seconds() - start;
  for (size_t i = 0; i < count; i++) {
    BENCH_OK(rein_image_clone(image, &all[i].image));
    check(on, &all[i]);
  }
  return seconds;
}

typedef struct variants {
  const bench *on;
  variant all[MOST_VARIANTS];
} variants;

static rein_status build_variant(void *state, size_t index) {
  variants *self = state;
  variant *one = &self->all[index];
  *one = variant_at(index);
  return rein_compile(self->on->context, &(rein_source){"scan.cu", heavy_text(self->on), 0}, 1,
                      REIN_COMPILE(.names = REIN_STRINGS(one->name)), NULL, &one->image);
}

/* A thread for each core asks for one image after another, as a tuner would. */
static double build_variants(const bench *on) {
  static variants self;
  size_t count = source_count(on) * SAMPLE_STEP;
  self.on = on;
  double start = bench_seconds();
  BENCH_OK(rn_jobs_run(count, 0, build_variant, &self));
  double seconds = bench_seconds() - start;
  for (size_t i = 0; i < count; i++)
    check(on, &self.all[i]);
  return seconds;
}

/* The first variants have each block size once, and each number of items twice. */
static double build_serially(const bench *on, size_t count, const char *text) {
  bench_nvrtc nvrtc;
  bench_nvrtc_find(on, &nvrtc);
  double start = bench_seconds();
  bench_nvrtc_open(on, &nvrtc);
  double seconds = bench_seconds() - start;
  for (size_t i = 0; i < count; i++)
    seconds += compile_with_nvrtc(on, &nvrtc, i, text);
  rn_strings_free(&nvrtc.options);
  return seconds;
}

enum { OUR_SOURCES, OUR_VARIANTS, THEIR_SOURCES, OUR_SMALL, THEIR_SMALL };

static double build_as_child(const bench *on, const char *folder, size_t task) {
  (void)folder;
  switch (task) {
  case OUR_SOURCES: return build_sources(on);
  case OUR_VARIANTS: return build_variants(on);
  case THEIR_SOURCES: return build_serially(on, source_count(on), heavy_text(on));
  case OUR_SMALL: return compile_with_rein(on, 0, small);
  default: return build_serially(on, 1, small);
  }
}

typedef struct rounds {
  const bench *on;
  bench_folder folder;
  bench_nvrtc nvrtc;
  const char *text;
  size_t ours, theirs; /* each round has a new source, and both sides have the same ones */
} rounds;

static bench_task task_of(const rounds *self, size_t number) {
  return (bench_task){"headers", &self->folder, number, false};
}

static double first_of_ours(void *state) {
  return bench_time_in_child(((rounds *)state)->on, task_of(state, OUR_SMALL));
}

static double first_of_theirs(void *state) {
  return bench_time_in_child(((rounds *)state)->on, task_of(state, THEIR_SMALL));
}

static double next_of_ours(void *state) {
  rounds *self = state;
  return compile_with_rein(self->on, self->ours++, self->text);
}

static double next_of_theirs(void *state) {
  rounds *self = state;
  return compile_with_nvrtc(self->on, &self->nvrtc, self->theirs++, self->text);
}

/* Here rein's cache is on, as it is for users, and each source misses it. */
static void measure_in_one_process(rounds *self) {
  const char *given = getenv("REIN_CACHE_DIR");
  char *before = given ? strdup(given) : NULL;
  setenv("REIN_CACHE_DIR", self->folder.path, 1);
  bench_nvrtc_find(self->on, &self->nvrtc);
  bench_nvrtc_open(self->on, &self->nvrtc);
  self->text = small;
  bench_compare(self->on, &(bench_row){"one small source", "plain NVRTC", BENCH_COST, 1.05,
                                       .rein = next_of_ours, .baseline = next_of_theirs,
                                       .state = self, .rounds = 61});
  self->text = heavy_text(self->on);
  bench_compare(self->on, &(bench_row){"a later source, same headers", "plain NVRTC", BENCH_SPEEDUP,
                                       3.5, .rein = next_of_ours, .baseline = next_of_theirs,
                                       .state = self, .rounds = 7});
  rn_strings_free(&self->nvrtc.options);
  setenv("REIN_CACHE_DIR", before ? before : "", 1);
  free(before);
}

void bench_headers(const bench *on) {
  if (bench_serve_parent(on, build_as_child) || !bench_has_nvrtc()) return;
  rounds self = {.on = on, .folder = bench_folder_make()};
  double serial = bench_time_in_child(on, task_of(&self, THEIR_SOURCES));
  bench_report_speedup("16 header-heavy sources", "plain NVRTC, one after another", 9,
                       bench_time_in_children(on, task_of(&self, OUR_SOURCES)), serial);
  bench_report_speedup("128 variants of one", "the same, from 16 of them", 25,
                       bench_time_in_children(on, task_of(&self, OUR_VARIANTS)),
                       SAMPLE_STEP * serial);
  bench_compare(on, &(bench_row){"one small source, new process", "plain NVRTC", BENCH_COST, 1.05,
                                 .rein = first_of_ours, .baseline = first_of_theirs, .state = &self,
                                 .rounds = 9});
  measure_in_one_process(&self);
  bench_folder_remove(&self.folder);
}
