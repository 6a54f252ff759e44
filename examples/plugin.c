/* plugin KERNEL: links a function written at run time into a kernel that was compiled without it.
 * KERNEL is kernel.ptx, or the same as a cubin, a fatbin or an object from `nvcc -rdc=true`. */
#include <stdio.h>

#include <rein/rein.h>

static const rein_source users_function = {
    .name = "user.cu",
    .text = "extern \"C\" __device__ float axpy(float a, float x, float y) {\n"
            "  return fmaxf(a * x + y, 0);\n"
            "}\n"};

static rein_status link_kernel(rein_context context, const char *path, rein_function *kernel) {
  REIN_SCOPED(rein_linker, linker);
  REIN_SCOPED(rein_image, image);
  REIN_SCOPED(rein_module, module);
  REIN_TRY(rein_linker_create(context, NULL, &linker));
  REIN_TRY(rein_linker_add_file(linker, path, NULL));
  REIN_TRY(rein_linker_add_source(linker, &users_function, NULL));
  REIN_TRY(rein_linker_complete(&linker, &image));
  REIN_TRY(rein_module_load_image(context, image, &module));
  return rein_module_function(module, "saxpy", kernel);
}

static rein_status run(const char *path, float *values, size_t n) {
  REIN_SCOPED(rein_context, context);
  REIN_SCOPED(rein_stream, stream);
  REIN_SCOPED(rein_function, kernel);
  REIN_SCOPED(rein_buffer, buffer);
  rein_device device;
  REIN_TRY(rein_device_find(NULL, &device));
  REIN_TRY(rein_primary_retain(device, &context));
  REIN_TRY(rein_stream_create(context, NULL, &stream));
  REIN_TRY(link_kernel(context, path, &kernel));
  REIN_TRY(rein_buffer_create_from(stream, values, n * sizeof *values, NULL, &buffer));
  REIN_TRY(rein_launch(stream, kernel, REIN_LAUNCH(.grid = REIN_DIM(1), .block = REIN_DIM(n)),
                       REIN_ARGS(2.0F, buffer, buffer, n)));
  return rein_download(stream, values, buffer, 0, n * sizeof *values);
}

int main(int argc, char **argv) {
  float values[] = {-1, 2};
  if (argc != 2) {
    fputs("usage: plugin KERNEL\n", stderr);
    return 2;
  }
  if (run(argv[1], values, 2) != REIN_OK) {
    fprintf(stderr, "%s\n%s", rein_last_error()->message, rein_last_error_log());
    return 1;
  }
  printf("%g %g\n", values[0], values[1]);
  return !(values[0] == 0 && values[1] == 6);
}
