#include "runner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/command.h"

/* As PTX for compute_80, whatever the device, so that both devices run the same code. */
static rein_status compile_with_nvrtc(const char *path, rein_image *image) {
  rein_target target;
  REIN_TRY(rein_target_parse("compute_80", &target));
  char *text = test_read_file(path, NULL);
  rein_status status = rein_compile_ptx((rein_context){0}, &(rein_source){path, text, 0},
                                        REIN_COMPILE(.options = REIN_STRINGS("-default-device")),
                                        REIN_JIT(.target = target), image);
  free(text);
  return status;
}

static rein_status compile_with_command(const char *source, const char *build, rein_image *image) {
  static const char script[] = CORPUS_FOLDER "/compile.sh";
  char path[CORPUS_PATH];
  snprintf(path, sizeof path, TEST_BUILD_DIR "/system/corpus/built/%.*s.%s.ptx",
           (int)strcspn(source, "."), source, build);
  const test_result *result = RUN("sh", script, source, build, path);
  if (result->status == TEST_SKIPPED) return REIN_ERROR_NO_COMPILER;
  assert_exits(result, 0, "");
  return rein_image_read(path, image);
}

static rein_status read_image(const char *file, const char *build, rein_image *image) {
  char path[CORPUS_PATH];
  snprintf(path, sizeof path, CORPUS_FOLDER "/%s", file);
  if (strcmp(build, "nvrtc") == 0) return compile_with_nvrtc(path, image);
  if (strncmp(file, "cuda/", strlen("cuda/")) != 0) return rein_image_read(path, image);
  return compile_with_command(file + strlen("cuda/"), build, image);
}

static rein_status load(corpus_runner *runner, const char *file, const char *build) {
  char wanted[sizeof runner->loaded];
  snprintf(wanted, sizeof wanted, "%s %s", file, build);
  if (strcmp(wanted, runner->loaded) == 0) return REIN_OK;
  REIN_SCOPED(rein_image, image);
  REIN_TRY(read_image(file, build, &image));
  if (!runner->context.id) REIN_TRY(rein_context_create(runner->device, 0, &runner->context));
  rein_module_release(&runner->module);
  REIN_TRY(rein_module_load_image(runner->context, image, &runner->module));
  memcpy(runner->loaded, wanted, sizeof wanted);
  return REIN_OK;
}

static rein_status upload_input(rein_stream stream, rein_buffer *buffer) {
  REIN_TRY(rein_buffer_create(stream, sizeof(corpus_output), NULL, buffer));
  char *words = test_read_file(TEST_SOURCE_DIR "/system/reference/input.bin", NULL);
  rein_status status = rein_upload(stream, *buffer, 0, words, sizeof(corpus_output));
  free(words);
  return status;
}

static rein_status launch(const corpus_runner *runner, const corpus_kernel *kernel,
                          const char *build, corpus_output *output) {
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_function, function);
  REIN_SCOPED(rein_buffer, in);
  REIN_SCOPED(rein_buffer, out);
  REIN_TRY(rein_module_function(runner->module, kernel->name, &function));
  REIN_TRY(rein_stream_create(runner->context, NULL, &stream));
  REIN_TRY(upload_input(stream, &in));
  REIN_TRY(rein_buffer_create(stream, sizeof *output, NULL, &out));
  REIN_TRY(rein_fill(stream, out, 0, "", 1, sizeof *output));

  /* Triton adds two pointers to scratch memory, which these kernels do not use. */
  const uint64_t unused = 0;
  const rein_arg args[] = {REIN_ARG(in), REIN_ARG(out), REIN_ARG((int)CORPUS_WORDS),
                           REIN_ARG(unused), REIN_ARG(unused)};
  REIN_TRY(rein_launch(stream, function,
                       REIN_LAUNCH(.grid = REIN_DIM(kernel->grid), .block = REIN_DIM(kernel->block),
                                   .shared_bytes = kernel->shared_bytes,
                                   .cooperative = kernel->cooperative),
                       args, strcmp(build, "triton") == 0 ? 5 : 3));
  return rein_download(stream, output, out, 0, sizeof *output);
}

rein_status corpus_run(corpus_runner *runner, const corpus_kernel *kernel, const char *build,
                       corpus_output *output) {
  rein_status status = load(runner, kernel->file, build);
  if (status == REIN_OK) status = launch(runner, kernel, build, output);
  if (status != REIN_OK) corpus_runner_close(runner);
  return status;
}

void corpus_runner_close(corpus_runner *runner) {
  rein_module_release(&runner->module);
  rein_context_release(&runner->context);
  runner->loaded[0] = '\0';
}
