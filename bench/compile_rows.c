/* Compiling and linking a program whose time goes on its code. Every build runs in a new process.
 */
#include "base/file.h"
#include "child.h"
#include "compile/common/jobs.h"
#include "compile_work.h"
#include "plain_nvrtc.h"

#define BLOCK 128

enum {
  OUR_LINK,
  OUR_DRIVER_LINK,
  RAW_LINK,
  OUR_COMPILE,
  RAW_COMPILE,
  THREADED_COMPILE,
  BUILDER_COUNT
};
static const struct {
  bench_builder *build;
  const char *reads;
} builders[] = {[OUR_LINK] = {bench_link_with_rein, "ptx"},
                [OUR_DRIVER_LINK] = {bench_link_with_rein_and_driver, "ptx"},
                [RAW_LINK] = {bench_link_with_driver, "ptx"},
                [OUR_COMPILE] = {bench_compile_with_rein, "cu"},
                [RAW_COMPILE] = {bench_compile_with_nvrtc, "cu"},
                [THREADED_COMPILE] = {bench_compile_with_nvrtc_on_threads, "cu"}};

typedef struct path {
  char text[PATH_MAX];
} path;

static path file_in(const char *folder, size_t number, const char *extension) {
  path file;
  rn_format(file.text, sizeof file.text, "%s/%zu.%s", folder, number, extension);
  return file;
}

/* Runs what a builder made, checks its results, and returns the kernel's seconds. */
static double time_kernel(const bench *on, const char *folder, size_t builder) {
  REIN_SCOPED(rein_module, module);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, buffer);
  size_t blocks = on->driver->capabilities.runs_machine_code ? 4096 : 1;
  uint32_t x[BLOCK];
  for (uint32_t i = 0; i < BLOCK; i++)
    x[i] = i;
  BENCH_OK(
      rein_module_load_file(on->context, file_in(folder, builder, "image").text, NULL, &module));
  BENCH_OK(rein_module_function(module, "mix", &kernel));
  BENCH_OK(rein_buffer_create(on->stream, blocks * sizeof x, NULL, &buffer));
  double start = 0;
  for (int pass = 0; pass < 2; pass++) {
    BENCH_OK(rein_upload(on->stream, buffer, 0, x, sizeof x));
    BENCH_OK(rein_stream_synchronize(on->stream));
    start = bench_seconds();
    BENCH_OK(rein_launch(on->stream, kernel,
                         REIN_LAUNCH(.grid = REIN_DIM(blocks), .block = REIN_DIM(BLOCK)),
                         REIN_ARGS(buffer)));
    BENCH_OK(rein_stream_synchronize(on->stream));
  }
  double seconds = bench_seconds() - start;
  BENCH_OK(rein_download(on->stream, x, buffer, 0, sizeof x));
  for (uint32_t i = 0; i < BLOCK; i++)
    BENCH_CHECK(x[i] == bench_mix_expected(on, i));
  return seconds;
}

static double build_as_child(const bench *on, const char *folder, size_t builder) {
  bench_units units;
  BENCH_CHECK(builder < BUILDER_COUNT);
  for (size_t i = 0; i < BENCH_UNITS; i++) {
    rn_format(units.names[i], sizeof units.names[i], "unit%zu.%s", i, builders[builder].reads);
    BENCH_OK(
        rn_file_read(file_in(folder, i, builders[builder].reads).text, RN_GIB, &units.texts[i]));
  }
  double seconds = builders[builder].build(on, &units, file_in(folder, builder, "image").text);
  for (size_t i = 0; i < BENCH_UNITS; i++)
    rn_bytes_free(&units.texts[i]);
  time_kernel(on, folder, builder); /* only to check this build */
  return seconds;
}

typedef struct builds {
  const bench *on;
  bench_folder folder;
  bool caches;
  size_t ours, theirs;
} builds;

static double time_build(const builds *self, size_t builder) {
  return bench_time_in_child(self->on,
                             (bench_task){"compile", &self->folder, builder, self->caches});
}

static double time_parallel_build(const builds *self, size_t builder) {
  return bench_time_in_children(self->on,
                                (bench_task){"compile", &self->folder, builder, self->caches});
}

static double build_ours(void *state) {
  return time_build(state, ((builds *)state)->ours);
}

static double build_theirs(void *state) {
  return time_build(state, ((builds *)state)->theirs);
}

static rein_status write_unit(void *state, size_t unit) {
  const builds *self = state;
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  REIN_SCOPED(rein_image, ptx);
  bench_unit_source(self->on, (unsigned)unit, &text);
  path source = file_in(self->folder.path, unit, "cu");
  REIN_TRY(rn_file_write(source.text, text.data, text.size));
  REIN_TRY(rein_compile_ptx(self->on->context, &(rein_source){source.text, text.data, text.size},
                            REIN_COMPILE(.relocatable = 1), REIN_JIT(.no_cache = 1), &ptx));
  return rein_image_write(ptx, file_in(self->folder.path, unit, "ptx").text);
}

static double run_ours(void *state) {
  const builds *self = state;
  return time_kernel(self->on, self->folder.path, OUR_LINK);
}

static double run_theirs(void *state) {
  const builds *self = state;
  return time_kernel(self->on, self->folder.path, RAW_LINK);
}

static void measure_links(builds *self) {
  double serial = time_build(self, RAW_LINK);
  bench_report_speedup("cold link, 16 inputs", "one cuLink state", 10,
                       time_parallel_build(self, OUR_LINK), serial);
  self->caches = true; /* both are empty, but the driver links in parallel only through its own */
  bench_report_speedup("cold link, without nvJitLink", "one cuLink state", 0,
                       time_build(self, OUR_DRIVER_LINK), serial);

  self->ours = OUR_LINK;
  self->theirs = RAW_LINK;
  bench_compare(self->on, &(bench_row){"warm link, new process", "cuLink, the driver's cache warm",
                                       BENCH_SPEEDUP, 4, .rein = build_ours,
                                       .baseline = build_theirs, .state = self, .rounds = 5});
  bench_compare(self->on, &(bench_row){"the linked kernel", "a serial link's", BENCH_COST, 1.02,
                                       .rein = run_ours, .baseline = run_theirs, .state = self,
                                       .rounds = 15});
}

/* Without machine code to make, a link takes no time worth measuring. */
static void measure(builds *self) {
  bool machine_code = self->on->driver->capabilities.runs_machine_code;
  const char *name = "cold NVRTC build, 16 units";
  double serial = time_build(self, RAW_COMPILE), ours = time_parallel_build(self, OUR_COMPILE);
  bench_report_speedup(name, "one unit after another", machine_code ? 10 : 0, ours, serial);
  bench_report_speedup(name, "NVRTC on plain threads", 0, ours,
                       time_parallel_build(self, THREADED_COMPILE));
  if (machine_code) measure_links(self);
}

void bench_compile(const bench *on) {
  if (bench_serve_parent(on, build_as_child) || !bench_has_nvrtc()) return;
  builds self = {.on = on, .folder = bench_folder_make()};
  BENCH_OK(rn_jobs_run(BENCH_UNITS, 0, write_unit, &self));
  measure(&self);
  bench_folder_remove(&self.folder);
}
