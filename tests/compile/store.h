/* Sources whose kernel stores one int, which shows what the compiler made of them. */
#ifndef TEST_STORE_H
#define TEST_STORE_H

#include "compile/apply.h"

/* The kernel `k`. */
#define STORES(value) "extern \"C\" __global__ void k(int *out) { *out = " value "; }\n"

#define BY_NVRTC .compiler = REIN_COMPILER_NVRTC
#define BY_NVCC .compiler = REIN_COMPILER_NVCC

/* Launches the module's kernel on one thread, with a buffer as its only argument. */
int32_t stored_by(rein_module module, const char *kernel);

/* Compiles on the device that $REIN_DEVICE names. */
rein_status try_source(const char *name, const char *text, const rein_compile_desc *desc,
                       rein_image *image);

/* What `k` of that source stores. If it does not compile, the test fails with the log. */
int32_t stored_by_source(const char *name, const char *text, const rein_compile_desc *desc);

/* Of the last call to that. */
extern rein_compiler last_compiler;
extern bool last_was_cached;

/* Leaves rein only NVRTC's own folder to search, until REIN_CUDA_PATH is unset. */
void hide_nvcc(void);

/* Writes a file, and makes its folders first. */
void put_file(const char *path, const char *text);

/* A test in an empty folder, with a cache of its own and none of the variables that tests set. */
#define SOURCE_TEST(test)                                                                          \
  cmocka_unit_test_setup_teardown(test, source_test_setup, test_scratch_leave)
int source_test_setup(void **state);

/* Holds the device's context throughout. Without NVRTC, the program is skipped. */
#define RUN_SOURCE_TESTS(tests) run_source_tests(tests, sizeof(tests) / sizeof *(tests))
int run_source_tests(const struct CMUnitTest *tests, size_t count);

extern rein_context source_context;

#endif
