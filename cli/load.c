#include "load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A build's source options, with the kernel among the names if it is an instance of a template. */
typedef struct instance {
  rein_compile_desc source;
  const char **names;
  char *name;
} instance;

/* Where the parameters start in a name such as "k<(int)1>(float *)", or its end. */
static int name_size(const char *kernel) {
  int size = 0;
  for (int depth = 0; kernel[size] && (kernel[size] != '(' || depth); size++)
    depth += (kernel[size] == '<') - (kernel[size] == '>');
  return size;
}

/* A name with parameters is given to the compiler as a cast, which is how C++ picks an overload. */
static cli_status ask_for_instance(const cli_build *build, const char *kernel, instance *self) {
  int size = name_size(kernel);
  size_t count = 0, capacity = strlen(kernel) + sizeof "(void (*))";
  self->source = build->source;
  if (!memchr(kernel, '<', (size_t)size)) return CLI_DONE;
  while (build->source.names[count])
    count++;
  self->source.names = self->names = calloc(count + 2, sizeof *self->names);
  self->name = malloc(capacity);
  if (!self->name || !self->names) return cli_fail_memory();
  if (kernel[size])
    snprintf(self->name, capacity, "(void (*)%s)%.*s", kernel + size, size, kernel);
  else
    snprintf(self->name, capacity, "%s", kernel);
  memcpy(self->names, build->source.names, count * sizeof *self->names);
  self->names[count] = self->name;
  return CLI_DONE;
}

static bool shapes_machine_code(const rein_jit_desc *jit) {
  return jit->max_registers || jit->optimization != REIN_OPTIMIZE_O4 || jit->debug_info ||
         jit->line_info || jit->verbose || jit->prefer || jit->lto || jit->overlap_starts;
}

/* Compiled code loads as it is unless an option says otherwise, which is how it runs fastest. */
static cli_status build_one(const cli_build *build, const char *path, const instance *wanted,
                            rein_image *image) {
  REIN_SCOPED(rein_image, file);
  REIN_SCOPED(rein_linker, linker);
  rein_source source;
  rein_image_kind kind;
  CLI_TRY(cli_read_source(path, &file, &source));
  CLI_TRY_REIN(rein_image_get_kind(file, &kind));
  if (kind == REIN_IMAGE_SOURCE) {
    CLI_TRY_REIN(rein_compile(build->context, &source, 1, &wanted->source, &build->jit, image));
  } else if (shapes_machine_code(&build->jit)) {
    CLI_TRY_REIN(rein_linker_create(build->context, &build->jit, &linker));
    CLI_TRY_REIN(rein_linker_add_image(linker, file, NULL));
    CLI_TRY_REIN(rein_linker_complete(&linker, image));
  } else {
    CLI_TRY_REIN(rein_image_clone(file, image));
  }
  return CLI_DONE;
}

static bool has_kernel(rein_module module, const char *name) {
  REIN_SCOPED(rein_function, kernel);
  return rein_module_function(module, name, &kernel) != REIN_ERROR_NOT_FOUND;
}

static rein_status link_with_instance(const cli_build *build, const char *const *paths,
                                      size_t count, const instance *wanted, size_t holder,
                                      rein_module *module) {
  REIN_SCOPED(rein_linker, linker);
  REIN_SCOPED(rein_image, image);
  REIN_TRY(rein_linker_create(build->context, &build->jit, &linker));
  for (size_t i = 0; i < count; i++)
    REIN_TRY(
        rein_linker_add_file(linker, paths[i], i == holder ? &wanted->source : &build->source));
  REIN_TRY(rein_linker_complete(&linker, &image));
  return rein_module_load_image(build->context, image, module);
}

/* Only a compiler can tell which of several files knows the template. The others come from the
 * cache each time. If none does, the first module stays, and says what it has instead. */
static void seek_instance(const cli_build *build, const char *const *paths, size_t count,
                          const char *kernel, const instance *wanted, rein_module *module) {
  for (size_t holder = 0; holder < count && !has_kernel(*module, kernel); holder++) {
    rein_module other;
    if (link_with_instance(build, paths, count, wanted, holder, &other) != REIN_OK) continue;
    rein_scope_exit(module);
    *module = other;
  }
}

static cli_status load(const cli_build *build, const char *const *paths, size_t count,
                       const char *kernel, instance *wanted, rein_module *module) {
  REIN_SCOPED(rein_image, image);
  CLI_TRY(ask_for_instance(build, kernel, wanted));
  CLI_TRY(count == 1 ? build_one(build, *paths, wanted, &image)
                     : cli_link_files(build, paths, count, &image));
  CLI_TRY(cli_print_logs(build, image));
  CLI_TRY_REIN(rein_module_load_image(build->context, image, module));
  if (count == 1) CLI_TRY_REIN(rein_module_set_label(*module, *paths));
  if (count > 1 && wanted->name) seek_instance(build, paths, count, kernel, wanted, module);
  return CLI_DONE;
}

cli_status cli_load_files(const cli_build *build, const char *const *paths, size_t count,
                          const char *kernel, rein_module *module) {
  instance wanted = {0};
  cli_status status = load(build, paths, count, kernel, &wanted, module);
  free(wanted.names);
  free(wanted.name);
  return status;
}
