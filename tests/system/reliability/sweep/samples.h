/* The objects of samples.def, in three worlds. */
#ifndef TEST_SAMPLES_H
#define TEST_SAMPLES_H

#include "graph/words.h"
#include "support/pretended_gl.h"
#include "system/reliability/sweep/faults.h"

/* add(word, amount), and a variable `total`. */
#define PTX                                                                                        \
  TEST_PTX_HEADER                                                                                  \
  ".visible .entry add(.param .u64 word, .param .u32 amount) {\n"                                  \
  "  .reg .b64 %p; .reg .b32 %a;\n"                                                                \
  "  ld.param.u64 %p, [word]; ld.param.u32 %a, [amount]; red.global.add.u32 [%p], %a; ret;\n"      \
  "}\n"                                                                                            \
  ".visible .global .u32 total;\n"
#define PTX_SIZE (sizeof PTX - 1)

#define SAMPLE_BYTES 4096 /* of each buffer */
#define ARRAY_SHAPE                                                                                \
  REIN_ARRAY(.flags = REIN_ARRAY_SURFACE, .format = REIN_FORMAT_F32, .size = REIN_DIM(8, 8))
#define MIPMAP_SHAPE REIN_ARRAY(.format = REIN_FORMAT_F32, .size = REIN_DIM(8, 8), .levels = 3)
#define TILING REIN_TENSOR_MAP(.format = REIN_FORMAT_F32, .rank = 2, .shape = {8, 8}, .box = {4, 4})
#define MEMORY_FILE REIN_EXTERNAL(.fd = memory_file(), .size = SAMPLE_BYTES)
#define COUNTER_FILE REIN_EXTERNAL(.flags = REIN_EXTERNAL_TIMELINE, .fd = memory_file())
#define TUNING                                                                                     \
  REIN_TUNER(.source = &(rein_source){"add.ptx", PTX, 0}, .kernel = "add",                         \
             .params = REIN_STRINGS("BLOCK=1"), .grid = "1", .block = "BLOCK")
#define BRIEFLY REIN_TIMING(.samples = 1, .warm_up_ms = 1e-9)

#define HANDLE(name, kind, call) VALUE(name, rein_##kind, call)
#define VALUE(name, type, call) typedef type type_of_##name;
#include "system/reliability/sweep/samples.def"
#undef VALUE

typedef enum sample_id {
#define VALUE(name, type, call) SAMPLE_##name,
#include "system/reliability/sweep/samples.def"
#undef VALUE
#undef HANDLE
  SAMPLE_COUNT
} sample_id;

typedef enum world {
  WORLD_HOME,  /* the primary context */
  WORLD_OTHER, /* a private context */
  WORLD_PAST,  /* the primary context, for the caller to reset */
  WORLD_COUNT
} world;

/* Where the sample is kept, once this has made it. */
void *sample_in(world where, sample_id id);
bool sample_exists(sample_id id);

/* The sample in the home world, or in that of the sample being made. */
#define THE(name) (*(type_of_##name *)sample(SAMPLE_##name))
void *sample(sample_id id);

/* A file of REIN_MAPPING_GRANULARITY bytes, which stays open. */
int memory_file(void);

void samples_release(void);

#endif
