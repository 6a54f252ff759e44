/* NVRTC as a program without rein calls it. */
#ifndef BENCH_PLAIN_NVRTC_H
#define BENCH_PLAIN_NVRTC_H

#include "bench.h"
#include "toolkit/tool_load.h"

typedef struct bench_nvrtc {
  rn_tool tool;
  rn_strings options; /* the target, and CUDA's headers */
  int (*create)(void **program, const char *text, const char *name, int header_count,
                const char *const *headers, const char *const *header_names);
  int (*compile)(void *program, int count, const char *const *options);
  int (*destroy)(void **program);
  rn_tool_output code;
} bench_nvrtc;

/* If there is none, it says on stderr that the rows are skipped. */
bool bench_has_nvrtc(void);

/* Finding it is rein's work, and is left out of the time. Opening it is not. */
void bench_nvrtc_find(const bench *on, bench_nvrtc *nvrtc);
void bench_nvrtc_open(const bench *on, bench_nvrtc *nvrtc);

rn_bytes bench_nvrtc_compile(const bench_nvrtc *nvrtc, const rein_source *source);

#endif
