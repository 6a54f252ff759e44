/* Building the program of the compile rows, through rein and by hand. */
#include <stdlib.h>

#include "base/file.h"
#include "compile/common/jobs.h"
#include "compile_work.h"
#include "plain_nvrtc.h"

static double save(rein_image *image, const char *output, double start) {
  double seconds = bench_seconds() - start;
  BENCH_OK(rein_image_write(*image, output));
  BENCH_OK(rein_image_release(image));
  return seconds;
}

static double link_by(rein_link_route route, const bench *on, const bench_units *units,
                      const char *output) {
  rein_linker linker;
  rein_image image;
  double start = bench_seconds();
  BENCH_OK(rein_linker_create(on->context, REIN_LINKER(.route = route), &linker));
  for (size_t i = 0; i < BENCH_UNITS; i++)
    BENCH_OK(
        rein_linker_add_ptx(linker, units->texts[i].data, units->texts[i].size, units->names[i]));
  BENCH_OK(rein_linker_complete(&linker, &image));
  return save(&image, output, start);
}

double bench_link_with_rein(const bench *on, const bench_units *units, const char *output) {
  return link_by(REIN_ROUTE_DEFAULT, on, units, output);
}

double bench_link_with_rein_and_driver(const bench *on, const bench_units *units,
                                       const char *output) {
  return link_by(REIN_ROUTE_DRIVER, on, units, output);
}

double bench_compile_with_rein(const bench *on, const bench_units *units, const char *output) {
  rein_source sources[BENCH_UNITS];
  rein_image image;
  for (size_t i = 0; i < BENCH_UNITS; i++)
    sources[i] = (rein_source){units->names[i], units->texts[i].data, units->texts[i].size};
  double start = bench_seconds();
  BENCH_OK(rein_compile(on->context, sources, BENCH_UNITS, NULL, NULL, &image));
  return save(&image, output, start);
}

static double link_raw(const bench *on, const bench_units *units, int type, const char *output) {
  rn_cu_link link;
  void *image;
  size_t size;
  bench_push_context(on);
  double start = bench_seconds();
  BENCH_RAW(on, cuLinkCreate, 0, NULL, NULL, &link);
  for (size_t i = 0; i < BENCH_UNITS; i++)
    BENCH_RAW(on, cuLinkAddData, link, type, units->texts[i].data,
              units->texts[i].size + (type == RN_CU_JIT_INPUT_PTX), units->names[i], 0, NULL, NULL);
  BENCH_RAW(on, cuLinkComplete, link, &image, &size);
  double seconds = bench_seconds() - start;
  BENCH_OK(rn_file_write(output, image, size));
  BENCH_RAW(on, cuLinkDestroy, link);
  bench_pop_context(on);
  return seconds;
}

double bench_link_with_driver(const bench *on, const bench_units *units, const char *output) {
  return link_raw(on, units, RN_CU_JIT_INPUT_PTX, output);
}

typedef struct raw_build {
  bench_nvrtc nvrtc;
  const bench_units *sources;
  bench_units compiled;
} raw_build;

static rein_status compile_raw_unit(void *state, size_t i) {
  raw_build *self = state;
  const rein_source source = {self->sources->names[i], self->sources->texts[i].data, 0};
  self->compiled.texts[i] = bench_nvrtc_compile(&self->nvrtc, &source);
  return REIN_OK;
}

static double compile_raw(unsigned threads, const bench *on, const bench_units *units,
                          const char *output) {
  bool machine_code = on->driver->capabilities.runs_machine_code;
  raw_build build = {.sources = units, .compiled = *units};
  bench_nvrtc_find(on, &build.nvrtc);
  rn_strings_add(&build.nvrtc.options, "-rdc=true");

  double start = bench_seconds();
  bench_nvrtc_open(on, &build.nvrtc);
  BENCH_OK(rn_jobs_run(BENCH_UNITS, threads, compile_raw_unit, &build));
  double seconds = bench_seconds() - start;
  seconds += link_raw(on, &build.compiled,
                      machine_code ? RN_CU_JIT_INPUT_CUBIN : RN_CU_JIT_INPUT_PTX, output);
  for (size_t i = 0; i < BENCH_UNITS; i++)
    rn_bytes_free(&build.compiled.texts[i]);
  rn_strings_free(&build.nvrtc.options);
  return seconds;
}

double bench_compile_with_nvrtc(const bench *on, const bench_units *units, const char *output) {
  return compile_raw(1, on, units, output);
}

double bench_compile_with_nvrtc_on_threads(const bench *on, const bench_units *units,
                                           const char *output) {
  return compile_raw(0, on, units, output);
}
