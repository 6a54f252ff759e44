/* rein inspect */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "link.h"

/* What CUDA C is compiled for by default. Both NVRTC 12 and 13 know it. */
#define SOURCE_TARGET 80

/* Text is printed as it is found. JSON is gathered in `object`, and printed at the end. */
typedef struct report {
  rein_image image;
  bool json;
  json_t *object, *list;
  const char *title; /* of the current list */
  size_t listed;     /* how many items it has so far */
} report;

static const char *const type_names[] = {[REIN_PARAM_UNTYPED] = "untyped",
                                         [REIN_PARAM_INTEGER] = "integer",
                                         [REIN_PARAM_FLOAT] = "float"};

static void report_free(report *self) {
  json_decref(self->object);
  json_decref(self->list);
}

static void add_field(report *self, const char *key, const char *value) {
  if (self->json)
    cli_json_set(&self->object, key, json_string(value));
  else
    printf("%s: %s\n", key, value);
}

static void begin_list(report *self, const char *title) {
  self->title = title;
  self->listed = 0;
  if (self->json)
    self->list = json_array();
  else
    printf("%s:", title);
}

static void begin_item(report *self) {
  if (!self->json) fputs("\n  ", stdout);
  self->listed++;
}

static void end_list(report *self) {
  if (self->json)
    cli_json_set(&self->object, self->title, self->list);
  else
    puts(self->listed ? "" : " none");
  self->list = NULL;
}

static void add_code(report *self, const rein_image_code *code) {
  char target[16], version[32];
  bool has_target = code->target && !rein_target_name(code->target, target, sizeof target, NULL);
  snprintf(version, sizeof version, "%d.%d", code->ptx_version / 10, code->ptx_version % 10);
  const char *kind = rein_image_kind_name(code->kind);
  if (self->json)
    cli_json_append(&self->list,
                    json_pack("{ss? ss ss? sb}", "target", has_target ? target : NULL, "kind", kind,
                              "ptx_version", code->ptx_version ? version : NULL, "compressed",
                              code->compressed != 0));
  else
    printf("%s %s%s%s%s", has_target ? target : "any", kind, code->ptx_version ? " " : "",
           code->ptx_version ? version : "", code->compressed ? ", compressed" : "");
}

static cli_status add_targets(report *self) {
  size_t count;
  CLI_TRY_REIN(rein_image_code_count(self->image, &count));
  begin_list(self, "targets");
  for (size_t i = 0; i < count; i++) {
    rein_image_code code;
    CLI_TRY_REIN(rein_image_get_code(self->image, i, &code));
    begin_item(self);
    add_code(self, &code);
  }
  end_list(self);
  return CLI_DONE;
}

static cli_status print_params(rein_image image, size_t kernel, size_t count) {
  putchar('(');
  for (size_t i = 0; i < count; i++) {
    size_t offset, size;
    rein_param_type type;
    CLI_TRY_REIN(rein_image_param(image, kernel, i, &offset, &size, &type));
    printf("%s", i ? ", " : "");
    if (type == REIN_PARAM_UNTYPED)
      printf("%zu byte%s", size, size == 1 ? "" : "s");
    else
      printf("%c%zu", *type_names[type], 8 * size);
  }
  putchar(')');
  return CLI_DONE;
}

static cli_status describe_params(rein_image image, size_t kernel, size_t count, json_t **object) {
  json_auto_t *params = json_array();
  for (size_t i = 0; i < count; i++) {
    size_t offset, size;
    rein_param_type type;
    CLI_TRY_REIN(rein_image_param(image, kernel, i, &offset, &size, &type));
    cli_json_append(&params, json_pack("{so so ss}", "offset", cli_json_count(offset), "size",
                                       cli_json_count(size), "type", type_names[type]));
  }
  cli_json_set(object, "parameters", json_incref(params));
  return CLI_DONE;
}

/* A name comes from the file, so it could hold a terminal's control codes. */
static void print_harmless(const char *text) {
  for (const char *at = text; *at; at++)
    putchar(*at >= ' ' && *at <= '~' ? *at : '?');
}

/* A C++ name has a line of its own, above the symbol. */
static cli_status print_symbol(report *self, size_t index, const rein_image_symbol *symbol,
                               const char *readable) {
  if (strcmp(readable, symbol->name) != 0) {
    print_harmless(readable);
    fputs("\n    ", stdout);
  }
  print_harmless(symbol->name);
  if (symbol->defined && symbol->kind == REIN_SYMBOL_KERNEL)
    CLI_TRY(print_params(self->image, index, symbol->param_count));
  if (symbol->defined && symbol->kind == REIN_SYMBOL_VARIABLE)
    printf(", %" PRIu64 " bytes", symbol->size);
  return CLI_DONE;
}

static cli_status describe_symbol(report *self, size_t index, const rein_image_symbol *symbol,
                                  const char *readable) {
  json_auto_t *object = json_pack("{so}", "name", cli_json_text(symbol->name));
  if (strcmp(readable, symbol->name) != 0)
    cli_json_set(&object, "readable_name", cli_json_text(readable));
  if (symbol->defined && symbol->kind == REIN_SYMBOL_KERNEL)
    CLI_TRY(describe_params(self->image, index, symbol->param_count, &object));
  if (symbol->defined && symbol->kind == REIN_SYMBOL_VARIABLE)
    cli_json_set(&object, "size", cli_json_count(symbol->size));
  cli_json_append(&self->list, json_incref(object));
  return CLI_DONE;
}

static cli_status add_symbol(report *self, size_t index, const rein_image_symbol *symbol) {
  size_t length;
  CLI_TRY_REIN(rein_symbol_readable_name(symbol->name, NULL, 0, &length));
  char *readable = malloc(length + 1);
  if (!readable) return cli_fail_memory();
  cli_status status;
  if (rein_symbol_readable_name(symbol->name, readable, length + 1, NULL) != REIN_OK)
    status = cli_fail_rein();
  else
    status = (self->json ? describe_symbol : print_symbol)(self, index, symbol, readable);
  free(readable);
  return status;
}

static cli_status add_symbols(report *self) {
  static const struct {
    const char *title;
    bool defined;
    rein_symbol_kind kind;
  } lists[] = {{"kernels", true, REIN_SYMBOL_KERNEL},
               {"functions", true, REIN_SYMBOL_FUNCTION},
               {"globals", true, REIN_SYMBOL_VARIABLE},
               {"undefined", false, 0}};
  size_t count;
  CLI_TRY_REIN(rein_image_symbol_count(self->image, &count));
  for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
    begin_list(self, lists[list].title);
    for (size_t i = 0; i < count; i++) {
      rein_image_symbol symbol;
      CLI_TRY_REIN(rein_image_get_symbol(self->image, i, &symbol));
      if (!symbol.defined != !lists[list].defined) continue;
      if (symbol.defined && symbol.kind != lists[list].kind) continue;
      begin_item(self);
      CLI_TRY(add_symbol(self, i, &symbol));
    }
    end_list(self);
  }
  return CLI_DONE;
}

static cli_status run(const cli_arguments *arguments) {
  CLI_SCOPED_BUILD(build);
  REIN_SCOPED(rein_image, file);
  REIN_SCOPED(rein_image, compiled);
  rein_source source;
  rein_image_kind kind;
  CLI_TRY(cli_read_code_options(arguments, &build));
  CLI_TRY(cli_read_source(*arguments->operands, &file, &source));
  CLI_TRY_REIN(rein_image_get_kind(file, &kind));
  if (kind == REIN_IMAGE_SOURCE) {
    build.source.relocatable = true;
    if (!build.jit.target) build.jit.target = SOURCE_TARGET;
    CLI_TRY_REIN(rein_compile_ptx(build.context, &source, &build.source, &build.jit, &compiled));
  }

  __attribute__((cleanup(report_free)))
  report self = {compiled.id ? compiled : file, .json = cli_count(arguments, "json") > 0};
  if (self.json) self.object = json_object();
  add_field(&self, "kind", rein_image_kind_name(kind));
  rein_compiler compiler;
  CLI_TRY_REIN(rein_image_compiler(self.image, &compiler));
  if (compiler) add_field(&self, "compiler", rein_compiler_name(compiler));
  CLI_TRY(add_targets(&self));
  CLI_TRY(add_symbols(&self));
  return self.json ? cli_report_json(json_incref(self.object)) : CLI_DONE;
}

static const cli_option options[] = {
    CLI_JSON_OPTION,
    {"arch", "ARCH", .help = "the GPU to compile CUDA C for (default: sm_80)"},
    CLI_SOURCE_OPTIONS,
    {0}};

const cli_command cli_inspect_command = {
    .name = "inspect",
    .summary = "list a file's targets, kernels, globals and undefined symbols",
    .details =
        "A C++ name is followed by its symbol.\n"
        "A parameter is i32 (an integer or pointer of 32 bits), f32 (a float), or a size in\n"
        "bytes if the file does not give its type. No device is needed.\n",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .example = "rein inspect libkernels.a --json",
    .run = run};
