/* rein bundle */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bundle/choices.h"
#include "bundle/names.h"
#include "bundle/write.h"
#include "input.h"
#include "link.h"
#include "output.h"

enum { HEADER, SOURCE, RULE };

typedef struct job {
  const cli_arguments *arguments;
  bundle_pool pool;
  cli_build build;
  cli_output outputs[3];
  size_t output_count;
  bundle_list inputs; /* a rein_image for each FILE */
  rein_image image;
  bundle_model model;
  bundle_files files;
} job;

static void job_free(job *self) {
  BUNDLE_EACH(rein_image, input, self->inputs) {
    rein_scope_exit(input);
  }
  rein_scope_exit(&self->image);
  cli_build_free(&self->build);
  bundle_pool_free(&self->pool);
}

static void add_all(bundle_list *list, const char *const *items) {
  for (; *items; items++)
    BUNDLE_ADD(list, const char *, *items);
}

static const char *const *end_list(bundle_list *list) {
  bundle_append(list, &(const char *){NULL}, sizeof(const char *));
  return (const char *const *)list->data;
}

/* `rein bundle sum.cu -o sum` must not cost its user a sum.c of their own. */
static cli_status check_replaceable(const char *path) {
  char start[sizeof BUNDLE_MARK] = "";
  FILE *file = fopen(path, "rb");
  if (!file) return CLI_DONE;
  size_t size = fread(start, 1, sizeof start - 1, file);
  fclose(file);
  if (size == 0 || strcmp(start, BUNDLE_MARK) == 0) return CLI_DONE;
  return cli_fail("\"%s\" exists, and rein bundle did not write it; choose another --output", path);
}

static cli_status choose_outputs(job *self) {
  bundle_pool *pool = &self->pool;
  char *stem = bundle_format(pool, "%s", cli_value(self->arguments, "output")),
       *dot = strrchr(stem, '.');
  if (dot && bundle_is_any(dot, ".c .h")) *dot = '\0';
  const char *name = bundle_file_name(stem), *prefix = bundle_identifier(pool, name);
  if (!*prefix || strpbrk(name, "\"\\\r\n") || strstr(name, "??"))
    return cli_usage("--output %s: C cannot name or include that; give a name such as kernels",
                     stem);
  prefix = bundle_safe_name(pool, prefix, "");
  if (bundle_is_any(prefix, "rein_ self context status"))
    return cli_usage("--output %s: the bundle's own code uses that name; choose another", stem);
  self->model = bundle_model_begin(pool, prefix);
  self->files.header_name = bundle_format(pool, "%s.h", name);
  self->outputs[HEADER].path = bundle_format(pool, "%s.h", stem);
  self->outputs[SOURCE].path = bundle_format(pool, "%s.c", stem);
  self->outputs[RULE].path = cli_value(self->arguments, "depfile");
  self->output_count = self->outputs[RULE].path ? 3 : 2;
  CLI_TRY(cli_check_outputs(self->outputs, self->output_count));
  CLI_TRY(check_replaceable(self->outputs[HEADER].path));
  return check_replaceable(self->outputs[SOURCE].path);
}

static cli_status read_choices(job *self) {
  const char *key = cli_value(self->arguments, "key");
  self->files.choices = BUNDLE_LIST(&self->pool);
  if (key && !cli_count(self->arguments, "tuned")) return cli_usage("--key needs --tuned");
  for (size_t i = 0; i < cli_count(self->arguments, "tuned"); i++) {
    const char *path = cli_value_at(self->arguments, "tuned", i);
    char *data = NULL;
    size_t size = 0;
    bundle_list text = BUNDLE_LIST(&self->pool);
    cli_status status = cli_read_input(path, REIN_IMAGE_SIZE_LIMIT, &data, &size);
    if (status == CLI_DONE && size) bundle_append(&text, data, size);
    free(data);
    CLI_TRY(status);
    CLI_TRY(bundle_read_choices(text.data, path, key, &self->files.choices));
  }
  return CLI_DONE;
}

/* As in the tuner, a parameter is a macro unless a name has it as a template argument. */
static void apply_choices(job *self) {
  rein_compile_desc *desc = &self->build.source;
  bundle_list names = BUNDLE_LIST(&self->pool), used = names, defines = names, skipped = names;
  for (const char *const *name = self->model.names = desc->names; *name; name++)
    BUNDLE_ADD(&names, const char *, bundle_apply_choices(*name, &self->files.choices, &used));
  add_all(&defines, desc->defines);
  BUNDLE_EACH(const char *, choice, self->files.choices) {
    if (!bundle_is_taken(&used, *choice)) BUNDLE_ADD(&defines, const char *, *choice);
  }
  for (size_t i = 0; i < cli_count(self->arguments, "skip"); i++)
    BUNDLE_ADD(&skipped, const char *, cli_value_at(self->arguments, "skip", i));
  self->model.compiled = desc->names = end_list(&names);
  self->model.skipped = end_list(&skipped);
  desc->defines = end_list(&defines);
}

static bool mentions(rein_image input, const char *word) {
  const void *text;
  size_t size;
  if (rein_image_bytes(input, &text, &size) != REIN_OK || !*word) return false;
  for (const char *at = text; (at = strstr(at, word)); at++)
    if (!bundle_is_word_character(at[strlen(word)]) &&
        (at == text || !bundle_is_word_character(at[-1])))
      return true;
  return false;
}

/* A source must declare each name that it is given. So of several, a name goes to those that
 * mention it, or to all if only a header does. */
static rein_compile_desc desc_for(job *self, rein_image input) {
  rein_compile_desc desc = self->build.source;
  bundle_list names = BUNDLE_LIST(&self->pool);
  for (const char *const *name = desc.names; *name; name++) {
    char *word = bundle_format(&self->pool, "%.*s", (int)strcspn(*name, "<"), *name);
    if (strrchr(word, ':')) word = strrchr(word, ':') + 1;
    bool is_mentioned = false;
    BUNDLE_EACH(rein_image, other, self->inputs) {
      is_mentioned |= mentions(*other, word);
    }
    if (!is_mentioned || mentions(input, word)) BUNDLE_ADD(&names, const char *, *name);
  }
  desc.names = end_list(&names);
  return desc;
}

static cli_status build_code(job *self) {
  REIN_SCOPED(rein_linker, linker);
  for (const char **path = self->arguments->operands; *path; path++) {
    rein_image input;
    CLI_TRY_REIN(rein_image_read(*path, &input));
    bundle_append(&self->inputs, &input, sizeof input);
  }
  self->build.wants_fatbin = true;
  CLI_TRY(cli_begin_link(&self->build, &linker));
  BUNDLE_EACH(rein_image, input, self->inputs) {
    rein_compile_desc desc = desc_for(self, *input);
    CLI_TRY_REIN(rein_linker_add_image(linker, *input, &desc));
  }
  CLI_TRY(cli_complete_link(&self->build, &linker, self->arguments->operand_count, &self->image));
  self->model.image = self->image;
  return cli_print_logs(&self->build, self->image);
}

/* Compiles a source once more, for its debug information alone. */
static cli_status read_types(job *self, rein_image input, const char *path) {
  REIN_SCOPED(rein_image, ptx);
  rein_image_kind kind;
  rein_image_code code;
  const void *text;
  size_t size;
  CLI_TRY_REIN(rein_image_get_kind(input, &kind));
  if (kind != REIN_IMAGE_SOURCE) return CLI_DONE;
  CLI_TRY_REIN(rein_image_get_code(self->image, 0, &code));
  CLI_TRY_REIN(rein_image_bytes(input, &text, &size));
  rein_compile_desc desc = desc_for(self, input);
  /* The compiler leaves out a __grid_constant__ parameter that the kernel does not use. That macro
   * expands to an attribute, which this turns into a harmless one. */
  bundle_list defines = BUNDLE_LIST(&self->pool);
  BUNDLE_ADD(&defines, const char *, "grid_constant=unused");
  add_all(&defines, desc.defines);
  desc.defines = end_list(&defines);
  desc.relocatable = self->arguments->operand_count > 1;
  CLI_TRY_REIN(rein_compile_ptx(
      (rein_context){0}, &(rein_source){path, text, size}, &desc,
      REIN_JIT(.target = code.target, .debug_info = 1, .no_cache = self->build.jit.no_cache),
      &ptx));
  CLI_TRY_REIN(rein_image_bytes(ptx, &text, &size));
  if (dwarf_read(text, &self->model.entries)) return CLI_DONE;
  return cli_fail("rein cannot read the types that this compiler gives for \"%s\"", path);
}

/* It has no folders, so that the output is the same wherever it is made. */
static cli_status describe_origin(job *self) {
  bundle_list text = BUNDLE_LIST(&self->pool);
  size_t count;
  for (const char **path = self->arguments->operands; *path; path++)
    bundle_print(&text, "%s%s", text.size ? ", " : "", bundle_file_name(*path));
  for (char *at = text.data; *at; at++)
    if ((unsigned char)*at < ' ' || *at == '\\') *at = '_';
  CLI_TRY_REIN(rein_image_code_count(self->image, &count));
  for (size_t i = 0; i < count; i++) {
    rein_image_code code;
    char target[16];
    CLI_TRY_REIN(rein_image_get_code(self->image, i, &code));
    CLI_TRY_REIN(rein_target_name(code.target, target, sizeof target, NULL));
    if (code.kind == REIN_IMAGE_CUBIN) bundle_print(&text, "%s %s", i ? "," : ";", target);
  }
  self->files.origin = text.data;
  return CLI_DONE;
}

static void write_make_word(bundle_list *rule, const char *path, const char *after) {
  for (; *path; path++)
    bundle_print(rule, "%s%c", strchr(" \t#", *path) ? "\\" : *path == '$' ? "$" : "", *path);
  bundle_print(rule, "%s", after);
}

/* Each header is also a target, so that Make goes on when one is deleted. */
static cli_status write_rule(job *self, bundle_list *rule) {
  bundle_list headers = BUNDLE_LIST(&self->pool);
  size_t count;
  write_make_word(rule, self->outputs[SOURCE].path, " ");
  write_make_word(rule, self->outputs[HEADER].path, ":");
  CLI_TRY_REIN(rein_image_header_count(self->image, &count));
  for (size_t i = 0; i < count + self->arguments->operand_count; i++) {
    const char *path = i < count ? NULL : self->arguments->operands[i - count];
    if (!path) CLI_TRY_REIN(rein_image_header_path(self->image, i, &path));
    bundle_print(rule, " \\\n  ");
    write_make_word(rule, path, "");
    if (i < count) write_make_word(&headers, path, ":\n");
  }
  bundle_print(rule, "\n%s", headers.data);
  return CLI_DONE;
}

static cli_status write_files(job *self) {
  const void *code;
  CLI_TRY(describe_origin(self));
  CLI_TRY_REIN(rein_image_bytes(self->image, &code, &self->files.code_size));
  self->files.code = code;
  bundle_list texts[] = {bundle_write_header(&self->model, &self->files),
                         bundle_write_source(&self->model, &self->files), BUNDLE_LIST(&self->pool)};
  CLI_TRY(write_rule(self, &texts[RULE]));
  for (size_t i = 0; i <= RULE; i++) {
    self->outputs[i].data = texts[i].data;
    self->outputs[i].size = texts[i].size;
  }
  return cli_write_outputs(self->outputs, self->output_count);
}

static cli_status run(const cli_arguments *arguments) {
  __attribute__((cleanup(job_free))) job self = {.arguments = arguments};
  self.inputs = BUNDLE_LIST(&self.pool);
  CLI_TRY(cli_read_code_options(arguments, &self.build));
  CLI_TRY(choose_outputs(&self));
  CLI_TRY(read_choices(&self));
  apply_choices(&self);
  CLI_TRY(cli_read_build_device(arguments, &self.build));
  CLI_TRY(build_code(&self));
  const char **path = arguments->operands;
  BUNDLE_EACH(rein_image, input, self.inputs) {
    CLI_TRY(read_types(&self, *input, *path++));
  }
  CLI_TRY(bundle_model_read(&self.model));
  return write_files(&self);
}

static const cli_option options[] = {
    {"output", "NAME", "write NAME.h and NAME.c", 'o', .required = true},
    CLI_ARCH_OPTION,
    CLI_DEVICE_OPTION,
    {"skip", "NAME", "give a kernel no function, or a variable no member", .repeats = true},
    {"tuned", "FILE", "compile with the choices in a file from rein tune --export",
     .repeats = true},
    {"key", "PROBLEM", .help = "which problem's choices, if there are several"},
    {"depfile", "FILE", .help = "write a rule for Make or Ninja that lists the headers"},
    CLI_CODE_OPTIONS,
    {0}};

const cli_command cli_bundle_command = {
    .name = "bundle",
    .summary = "embed kernels in C, with a typed function for each",
    .details =
        "The FILEs are linked into a fatbin, with a cubin for each --arch and PTX for other\n"
        "devices. The program then needs a driver or the CPU device, and no compiler.\n",
    .operands = "FILE.cu...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = options,
    .example = "rein bundle k.cu --arch sm_80 --arch sm_90 --name 'scale<float>' -o kernels",
    .run = run};
